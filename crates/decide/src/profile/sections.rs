//! The values of a profile. The files in `profiles/` say what each means.

use std::sync::Arc;

use serde::Deserialize;
use weirgate_document::dates::Certainty;

use super::languages::Languages;
use super::{Features, Prompt};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    pub passages: Passages,
    pub mail: Mail,
    pub yes_no: YesNo,
    pub classify: Classify,
    pub rate: Rate,
    pub questions: Questions,
    pub hardness: Hardness,
    pub learning: Learning,
    pub answer: Answer,
    pub entities: Entities,
    pub extract: Extract,
    pub choice: Choice,
    pub shapes: Shapes,
    pub rows: Rows,
    pub calling: Calling,
    pub languages: Arc<Languages>,
    pub calling_prompts: CallingPrompts,
    pub prompts: Prompts,
    pub engine: EnginePrompts,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Passages {
    pub stronger_view_weight: f32,
    pub commonplace_penalty: f32,
    pub shared_words_weight: f32,
    pub familiar_share: [f32; 2],
    pub least_legibility: f32,
    pub assumed_familiar_letters: f32,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mail {
    pub set_aside_probability: f64,
    pub open_odds: f32,
    pub concern_similarity_weight: f32,
    pub least_concern_scores: [f32; 4],
    pub least_finding_probability: f64,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct YesNo {
    pub statement_temperature: f32,
    pub question_temperature: f32,
    pub doubtful_odds: [f32; 2],
    pub refuted_odds: [f32; 2],
    pub opposite_weight: f32,
    pub close_call_probability: f64,
    pub bias: f32,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Classify {
    pub temperature: f32,
    pub shortlist_margin: f32,
    pub close_call_margin: f32,
    pub similarity_weight: f32,
    pub crowd_labels: usize,
    pub crowded_entailment_weight: f32,
    pub branch_weight: f32,
    pub unjudged_odds: f32,
    pub catch_all_score: f32,
    pub last_turn_weight: f64,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rate {
    pub temperature: f32,
    pub blur_per_level: f32,
    pub max_blur: f32,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Questions {
    pub least_busy_similarity: f32,
    pub support_temperature: f32,
    pub even_denial_odds: f32,
    pub relevant_similarity: f32,
    pub responsive_similarity: f32,
    pub same_similarity: f32,
    pub applied_rule_odds: f32,
    pub unrelated_similarity: f32,
    pub similarity_odds: f32,
    pub rule_alone_probability: f64,
    pub rule_and_facts_probability: f64,
    pub rule_bias: f32,
    pub checked_rule_probability: f64,
    pub guessed_rule_share: f64,
    pub even_breach_odds: f32,
    pub unmet_bound_odds: f32,
    pub met_bound_odds: f32,
    pub enquiry_weight: f32,
    pub least_enquiry_odds: f32,
    pub defining_hint_share: f32,
    pub place_temperature: f32,
    pub place_spread: f32,
    pub asked_catch_all_score: f32,
    pub no_tool_score: f32,
    pub given_inputs_score: f32,
    pub missing_input_penalty: f32,
    pub input_odds: [f32; 2],
    pub disclaimed_odds: f32,
    pub excluded_penalty: f32,
    pub even_abuse_odds: f32,
    pub most_abuse_doubt: f32,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hardness {
    pub choice: f32,
    pub rule: f32,
    pub comparison: f32,
    pub length: f32,
    pub disagreement: f32,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Learning {
    pub middle_layer_share: f32,
    pub precise_encoder_share: f32,
    pub shrinkage: f32,
    pub sure_probability: f64,
    pub blended_sure_probability: f64,
    pub scale_per_log_label: f32,
    pub quality_scale: f32,
    pub scale_deviation_share: f32,
    pub least_scale: f32,
    pub honesty_deviation: f32,
    pub untaught_score: f32,
    pub usual_nearness: [f32; 2],
    pub strange_shares_of_nearness: [f32; 2],
    pub strange_share: f64,
    pub blended_strange_share: f64,
    pub catch_all_probability: f64,
    pub known_probability: f64,
    pub crowded_zero_shot_share: f32,
    pub halving_examples: f32,
    pub enough_examples: f32,
    pub overlap_share: f32,
    pub least_zero_shot_share: f32,
    pub zero_shot_deviation: f32,
    pub blend_deviation: f32,
    pub bias_deviation: f32,
    pub close_nearness: [f32; 2],
    pub distant_freedom_share: f32,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Answer {
    pub kept_shares: Arc<[f32]>,
    pub even_odds: f32,
    pub temperature: f32,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entities {
    pub min_phrase_similarity: f32,
    pub everyday_similarity_per_log_type: f32,
    pub min_number_similarity: f32,
    pub closeness_weight: f32,
    pub class_temperature: f32,
    pub most_entailment_odds: f32,
    pub broad_type_penalty: f32,
    pub length_weight_per_byte: f32,
    pub pattern_score: f32,
    pub pattern_probability: f64,
    pub likely_probability: f64,
    pub doubtful_probability: f64,
    pub entailment_weight: f32,
    pub name_bias: f32,
    pub name_class_fit: f32,
    pub name_better_class: f32,
    pub other_bias: f32,
    pub other_best_class: f32,
    pub phrase_bias: f32,
    pub phrase_best_class: f32,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Extract {
    pub entailment_weight: f32,
    pub entailment_bias: f32,
    pub check_lead: f32,
    pub evident_score: f32,
    pub evident_lead: f32,
    pub found_odds: f32,
    pub candidate_relevance: f32,
    pub least_candidate_score: f32,
    pub most_check_gain: f32,
    pub certain_score: f32,
    pub taken_penalty: f32,
    pub most_doubted_probability: f32,
    pub synonym_similarity: f32,
    pub key_words_weight: f32,
    pub usual_value_similarity: f32,
    pub min_found_probability: f32,
    pub unread_null_probability: f32,
    pub weights: Features,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Choice {
    pub temperature: f32,
    pub own_key_strength: f32,
    pub stated_probability: f32,
    pub silent_boolean_odds: f32,
    pub silent_enum_odds: f32,
    pub mention_odds: f32,
    pub named_probability: f32,
    pub likely_probability: f32,
    pub doubtful_probability: f32,
    pub implied_share: f32,
    pub unspoken_share: f32,
    pub own_label_likeness: f32,
    pub label_words_weight: f32,
    pub label_margin: f32,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Shapes {
    pub hinted_share: f32,
    pub ambiguous_share: f32,
    pub broken_rule_share: f64,
    pub absent_share: f32,
    pub found_field_odds: f32,
    pub missing_field_odds: f32,
    pub tag_weight: f32,
    pub min_entries_fit: f32,
    pub any_entries_fit: f32,
    pub entries_temperature: f32,
    pub keys_weight: f32,
    pub named_entries_fit: f32,
    pub old_entries_penalty: f32,
}

impl Shapes {
    /// What a value keeps of its probability.
    pub fn share(&self, certainty: Certainty) -> f32 {
        match certainty {
            Certainty::Settled => 1.0,
            Certainty::Hinted => self.hinted_share,
            Certainty::Ambiguous => self.ambiguous_share,
        }
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rows {
    pub min_fit: f32,
    pub bias: f32,
    pub full_rows_weight: f32,
    pub table_weight: f32,
    pub several_rows_weight: f32,
    pub form_weight: f32,
    pub named_columns_weight: f32,
    pub quoted_weight: f32,
    pub fit_scale: f32,
    pub own_caption_similarity: f32,
    pub caption_lead: f32,
    pub named_probability: f32,
    pub synonym_probability: f32,
    pub unchecked_probability: f32,
    pub guess_probability: f32,
    pub missed_probability: f32,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Prompts {
    pub one_of_few_labels: Prompt,
    pub one_of_many_labels: Prompt,
    pub answering: Prompt,
    pub adjective_ends: [Prompt; 2],
    pub noun_ends: [Prompt; 2],
    pub enquiry: Prompt,
    pub abuse: Prompt,
    pub breach: Prompt,
    pub level: Prompt,
    pub degree: Prompt,
    pub grades: [String; 5],
    pub concerns: [String; 4],
    pub mention: Prompt,
    pub any_mention: Prompt,
    pub type_alone: Prompt,
    pub classes: [String; 3],
    pub field_question: Prompt,
    pub list_question: Prompt,
    pub field_value: Prompt,
    pub list_member: Prompt,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CallingPrompts {
    pub wanted: Prompt,
    pub corrects: Prompt,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Calling {
    pub certain_probability: f64,
    pub least_rival_probability: f64,
    pub least_wanted_probability: f64,
    pub sure_probability: f64,
    pub least_stated_probability: f64,
    pub least_implied_probability: f64,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EnginePrompts {
    pub system: Prompt,
    pub with_text: Prompt,
    pub with_image: Prompt,
    pub question: Prompt,
    pub options: Prompt,
    pub classify: Prompt,
    pub rate: Prompt,
    pub yes_no: Prompt,
    pub hint: Prompt,
    pub copy: Prompt,
    pub verify: Prompt,
    pub entities: Prompt,
    pub extract: Prompt,
    pub members: Prompt,
    pub list: Prompt,
    pub dictionary: Prompt,
}
