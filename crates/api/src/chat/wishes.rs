//! Which tool a turn asks for, when it is read alone.
//!
//! A choice always has a winner, however poor, so its best few are each put to a yes or no.

use std::slice::from_ref;
use std::sync::Arc;

use weirgate_decide::{Distribution, Hints, Inquiry, Label};
use weirgate_document::english::intents::refuses;
use weirgate_document::{one_line, words_of_name};

use super::tools::Tool;
use crate::ApiError;
use crate::effort::Effort;

const MAX_RIVALS: usize = 3;
const MAX_PURPOSE_BYTES: usize = 300;

#[derive(Clone, Copy)]
pub struct Wish {
    pub likeliest_tool: usize,
    /// That tool is likelier than none.
    pub fits: bool,
    /// The turn plainly wants what the tool does.
    pub is_plain: bool,
    /// No other tool comes near, either.
    pub is_sure: bool,
}

/// The first sentence of its description, or else its name.
fn purpose(Label { name, description }: &Label) -> String {
    let words =
        if description.trim().is_empty() { words_of_name(name) } else { one_line(description) };
    let first = words.split(". ").next().unwrap_or_default().trim_end_matches('.');
    first[..first.floor_char_boundary(MAX_PURPOSE_BYTES)].to_owned()
}

pub async fn probabilities(
    inquiry: &Inquiry<'_>,
    text: &str,
    statements: &[String],
) -> Result<Vec<f64>, ApiError> {
    // To yes-no a question is no request, but a question is how one asks a tool for something.
    let text: Arc<str> = text.replace('?', ".").into();
    Ok(inquiry.yes_no(from_ref(&text), statements, &Hints::default()).await?.concat())
}

impl Wish {
    /// Of the checks that follow the choice, and one more for a correction.
    pub fn effort(texts: &[Arc<str>], tools: &[Tool]) -> Effort {
        let purposes = tools.iter().map(|tool| purpose(&tool.label));
        let longest = purposes.max_by_key(String::len).unwrap_or_default();
        Effort::yes_no(texts, &vec![longest; tools.len().min(MAX_RIVALS) + 1], &Hints::default())
    }

    /// `choice` is among `tools`, and then a catch-all if the turn may want none of them.
    pub async fn of(
        inquiry: &Inquiry<'_>,
        text: &str,
        tools: &[Tool],
        choice: &Distribution,
    ) -> Result<Self, ApiError> {
        let (profile, shares) = (inquiry.calling_profile(), choice.probabilities());
        let mut rivals: Vec<usize> = (0..tools.len()).collect();
        rivals.sort_by(|&left, &right| shares[right].total_cmp(&shares[left]));
        let best = rivals[0];
        let is_refused = |tool: usize| refuses(text, &tools[tool].label.name);
        let fits = choice.winner() == best && !is_refused(best);
        // The check would miss a request that leans on an earlier turn for its object.
        let is_certain = shares[best] >= profile.certain_probability;
        if !fits || is_certain || shares.len() == tools.len() {
            return Ok(Self { likeliest_tool: best, fits, is_plain: fits, is_sure: fits });
        }
        rivals.retain(|&tool| !is_refused(tool));
        rivals.truncate(MAX_RIVALS);
        rivals.retain(|&tool| tool == best || shares[tool] >= profile.least_rival_probability);
        let statement = |&tool: &usize| {
            inquiry.calling_prompts().wanted.fill(&[("purpose", &purpose(&tools[tool].label))])
        };
        let statements: Vec<String> = rivals.iter().map(statement).collect();
        let judged = rivals.into_iter().zip(probabilities(inquiry, text, &statements).await?);
        let weight = |(tool, wanted): &(usize, f64)| shares[*tool] * wanted;
        let confirmed = judged
            .filter(|(_, wanted)| *wanted >= profile.least_wanted_probability)
            .max_by(|left, right| weight(left).total_cmp(&weight(right)));
        let (likeliest_tool, wanted) = confirmed.unwrap_or((best, 0.0));
        let fits = confirmed.is_some();
        Ok(Self {
            likeliest_tool,
            fits,
            is_plain: wanted >= profile.sure_probability,
            is_sure: fits && shares[likeliest_tool] >= profile.sure_probability,
        })
    }
}
