//! The named pieces of evidence that a candidate is a field's value.

use serde::{Deserialize, Serialize};

macro_rules! features {
    ($($name:ident)*) => {
        /// A number for each feature: a candidate's evidence, or a profile's weights.
        #[derive(Clone, Debug, Default, Deserialize, Serialize)]
        #[serde(deny_unknown_fields)]
        pub struct Features {
            $(pub $name: f32,)*
        }

        impl Features {
            pub fn dot(&self, other: &Self) -> f32 {
                0.0 $(+ self.$name * other.$name)*
            }

            pub fn named(&mut self) -> impl Iterator<Item = (&'static str, &mut f32)> {
                [$((stringify!($name), &mut self.$name)),*].into_iter()
            }
        }
    };
}

features! {
    any_candidate in_a_row key_like_name key_like_description key_like_parent names_words_in_key
    keys_words_in_field key_is_name marked_key no_key key_suits_a_rival better_key_elsewhere
    value_like_field answer touches_answer log_answer log_touches_answer of_the_kind not_of_the_kind
    name_of_the_kind name_of_another_kind name_for_a_text number_for_a_number first_of_its_kind
    whole_value legal_form company_on_top name_on_top company_with_digits address_block
    ends_in_a_comma ends_its_line holds_a_separator lines_of_a_text lines_of_an_address long
    list_for_a_list list_for_a_text repeated_amount someone_for_a_party a_contact a_date_or_time
    only_one_of_its_kind plain_field_first_value largest_amount follows_a_key_of_the_field
    part_of_a_value count_in_a_text zero same_term same_plain_term same_loose_term near_term
    other_term other_plain_term term_elsewhere no_term term_for_a_field_without final_total
    largest_total last_total claimed_elsewhere own_key_is_blank sibling_key foreign_key
    end_of_a_range total_is_a_sum total_is_a_part total_is_settled total_is_tendered
    total_is_unrounded subtotal_is_a_base tax_is_an_extra extra_is_a_sum same_side other_side
    side_elsewhere letterhead_for_another_side likeliest_address writers_first_address
    title_for_a_name figure_for_a_name writer_in_letterhead writer_first writer_above_address
    writer_on_several_lines writer_with_legal_form writer_with_trade_word writer_like_a_domain
    writer_cut_short party_in_letterhead hidden called_new called_old newer_elsewhere older_quote
    signature_beside_a_message quote_beside_a_message corrects_a_quote contact_of_no_side
    bills_first_date figure_without_digits date_or_sum_for_a_code holds_a_key tax_at_its_rate
    one_of_a_column unlike_sibling_key bills_first_number after_its_preposition
    own_end_of_a_range evident
}
