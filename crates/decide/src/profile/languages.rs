//! The values for telling and reading other languages. `multilingual/languages.toml` explains each.

use std::collections::BTreeMap;

use serde::Deserialize;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Languages {
    pub closest_part_share: f32,
    pub titles: String,
    pub english_title: String,
    pub detection: Detection,
    pub gloss: Gloss,
    pub answer: Answer,
    pub question_words: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Detection {
    pub other_script_shares: [f32; 2],
    pub least_odds: f32,
    pub least_odds_of_few_words: f32,
    pub bias: f32,
    pub trigram_weight: f32,
    pub accented_word: f32,
    pub function_word: f32,
    pub short_function_word: f32,
    pub common_word: f32,
    pub other_short_word: f32,
    pub rare_word: f32,
    pub mistyped_word: f32,
    pub unknown_word: f32,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Gloss {
    pub rarity_penalty: f32,
    pub least_similarity: f32,
    pub least_capitalized_similarity: f32,
    pub least_stem_similarity: f32,
    pub similarity_share: f32,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Answer {
    pub shared_letters_weight: f32,
    pub history_penalty: f32,
    pub least_relevance: f32,
    pub least_odds: f32,
    pub plain_odds: f32,
    pub furthest_behind_odds: f32,
    pub glossed_weight: f32,
    pub written_weight: f32,
    pub relevance_weight: f32,
    pub asked_weight: f32,
    pub broken_weight: f32,
    pub lone_letter_weight: f32,
    pub clause_end_weight: f32,
    pub log_bytes_weight: f32,
    pub bias: f32,
    pub log_share_weight: f32,
    pub odds_weight: f32,
}
