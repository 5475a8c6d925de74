//! TypeSafe's `/v1/systemone`, which decision servers speak. It has no streams.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Dialect, Part, Reading, parsed};
use crate::tally::Tally;

pub struct SystemOne;
pub static SYSTEM_ONE: SystemOne = SystemOne;

#[derive(Deserialize)]
struct Reply<'a> {
    #[serde(borrow)]
    answers: Option<&'a RawValue>,
    #[serde(borrow)]
    usage: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
struct Usage {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
}

impl Dialect for SystemOne {
    fn path(&self) -> &'static str {
        "/systemone"
    }

    fn cap_fields(&self) -> &'static [&'static str] {
        &[]
    }

    fn prompt_fields(&self) -> (Option<&'static str>, &'static str) {
        (None, "state")
    }

    fn judged_fields(&self) -> &'static [&'static str] {
        &["state", "questions"]
    }

    fn read<'data>(
        &self,
        data: &'data str,
        _: Part,
        tally: &mut Tally,
    ) -> serde_json::Result<Reading<'data>> {
        let Reply { answers, usage, error } = serde_json::from_str(data)?;
        let usage: Usage = parsed(usage).unwrap_or_default();
        tally.has_answer = answers.is_some();
        tally.report_input(usage.input_tokens.unwrap_or(0), None);
        tally.report_total(usage.output_tokens.unwrap_or(0));
        Ok(Reading { error, ..Reading::default() })
    }

    fn cut_off(&self, _: &str, _: Part, _: &Tally, _: crate::Counts) -> Vec<u8> {
        Vec::new()
    }

    fn error_event(&self, _: &str, _: &str) -> Vec<u8> {
        Vec::new()
    }
}
