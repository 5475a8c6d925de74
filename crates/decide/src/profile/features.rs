//! The named pieces of evidence that a candidate is a field's value.

use serde::{Deserialize, Serialize};

macro_rules! features {
    ($($name:ident)*) => {
        /// A number for each feature: a candidate's evidence, or a profile's weights.
        #[derive(Clone, Debug, Deserialize, Serialize)]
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
    part_of_a_value count_in_a_text zero
}
