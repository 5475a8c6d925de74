//! Which tool a conversation asks for now, if any, and with which arguments.
//!
//! The turns are followed in order. Each one asks for a tool, amends the request that stands, or
//! does neither.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;
use weirgate_decide::{Distribution, Field, Framing, Inquiry, Label};
use weirgate_document::english::answers::answer_in;

use super::arguments::{amend, given};
use super::conversation::Turn;
use super::optional::{is_blank, leave_out_blanks};
use super::tools::Tool;
use crate::ApiError;
use crate::effort::Effort;

/// Older turns are read as one.
pub const MAX_TURNS: usize = 8;

pub struct Toolbox {
    pub tools: Vec<Tool>,
    /// `tool_choice` is `"auto"`.
    pub may_decline: bool,
}

pub struct ToolCall<'a> {
    pub name: &'a str,
    pub arguments: Value,
}

/// What a turn asks for, when it is read alone.
#[derive(Clone, Copy)]
struct Wish {
    likeliest_tool: usize,
    /// That tool is likelier than none.
    fits: bool,
    is_sure: bool,
}

/// The request that stands.
struct Standing {
    tool: usize,
    /// It was sure or it had arguments, so that a vague turn does not displace it.
    is_firm: bool,
    is_served: bool,
}

struct Reader<'a> {
    inquiry: &'a Inquiry<'a>,
    effort: &'a Effort,
    tools: &'a [Tool],
    turns: &'a [Turn],
    parts_begun: usize,
    /// By tool and turn.
    found: HashMap<(usize, usize), Value>,
}

fn texts(turns: &[Turn]) -> Vec<Arc<str>> {
    turns.iter().map(|turn| Arc::clone(&turn.text)).collect()
}

impl Toolbox {
    /// `None` if there is nothing to choose. The catch-all comes last.
    fn labels(&self, turn_count: usize) -> Option<Vec<Label>> {
        let mut labels: Vec<Label> = self.tools.iter().map(|tool| tool.label.clone()).collect();
        if self.may_decline || (turn_count > 1 && labels.len() > 1) {
            let is_taken = labels.iter().any(|label| label.name == "none");
            let name = if is_taken { "none of these" } else { "none" };
            labels.push(Label { name: name.to_owned(), description: String::new() });
        }
        (labels.len() > 1).then_some(labels)
    }

    /// Its parts are the choice of a tool, if there is one to make, and each reading of a turn.
    pub fn effort(&self, turns: &[Turn]) -> Effort {
        let texts = texts(turns);
        let schemas: Vec<&[Field]> = self.tools.iter().map(|tool| &tool.fields[..]).collect();
        let choice = self.labels(turns.len()).map(|labels| Effort::classify(&texts, &labels));
        // A turn is read for each tool that the conversation may come to ask for.
        let readings =
            vec![Effort::extract(&texts, &schemas, false); turns.len().min(schemas.len())];
        choice.into_iter().chain(readings).collect()
    }

    pub async fn call(
        &self,
        inquiry: &Inquiry<'_>,
        turns: &[Turn],
        effort: &Effort,
    ) -> Result<Option<ToolCall<'_>>, ApiError> {
        if self.may_decline && turns.last().is_some_and(|turn| turn.is_served) {
            return Ok(None);
        }
        let tools = &self.tools;
        let mut reader =
            Reader { inquiry, effort, tools, turns, parts_begun: 0, found: HashMap::new() };
        let mut chosen = 0;
        if let Some(labels) = self.labels(turns.len()) {
            let wishes = reader.wishes(&labels).await?;
            let is_due;
            (chosen, is_due) = reader.follow(&wishes).await?;
            if self.may_decline && !is_due {
                return Ok(None);
            }
        }
        let (mut arguments, _) = reader.arguments(chosen, turns.len() - 1).await?;
        leave_out_blanks(&mut arguments, &tools[chosen].parameters);
        Ok(Some(ToolCall { name: &tools[chosen].label.name, arguments }))
    }
}

impl Reader<'_> {
    fn begin_part(&mut self) {
        self.effort.begin_part(self.parts_begun, self.inquiry);
        self.parts_begun += 1;
    }

    async fn wishes(&mut self, labels: &[Label]) -> Result<Vec<Wish>, ApiError> {
        self.begin_part();
        let choices =
            self.inquiry.classify(&texts(self.turns), labels, &Framing::default()).await?;
        let wish = |choice: &Distribution| {
            let shares = &choice.probabilities()[..self.tools.len()];
            let likelier =
                |best: usize, tool| if shares[tool] > shares[best] { tool } else { best };
            let likeliest_tool = (0..shares.len()).fold(0, likelier);
            let is_sure = shares[likeliest_tool] >= self.inquiry.calling_profile().sure_probability;
            Wish { likeliest_tool, fits: choice.winner() == likeliest_tool, is_sure }
        };
        Ok(choices.iter().map(wish).collect())
    }

    /// What one turn gives of a tool's arguments.
    async fn found_in(&mut self, tool: usize, turn: usize) -> Result<Value, ApiError> {
        if !self.found.contains_key(&(tool, turn)) {
            self.begin_part();
            let text = &self.turns[turn].text;
            let extraction = self.inquiry.extract(text, &self.tools[tool].fields).await?;
            self.found
                .insert((tool, turn), given(extraction, text, self.inquiry.calling_profile()));
        }
        Ok(self.found[&(tool, turn)].clone())
    }

    /// A tool's arguments after the turn `last`, and whether that turn changed them.
    async fn arguments(&mut self, tool: usize, last: usize) -> Result<(Value, bool), ApiError> {
        let (mut arguments, mut has_changed) = (Value::Null, false);
        for turn in 0..=last {
            let found = self.found_in(tool, turn).await?;
            has_changed = amend(&mut arguments, found, &self.turns[turn], &self.tools[tool]);
        }
        Ok((arguments, has_changed))
    }

    /// Whether a turn goes on with the request that stands: it amends it, or agrees to it.
    async fn continues(&mut self, standing: &Standing, turn: usize) -> Result<bool, ApiError> {
        let Turn { text, is_answer, .. } = &self.turns[turn];
        let agrees = *is_answer && !standing.is_served && answer_in(text) == Some(true);
        Ok(agrees || self.arguments(standing.tool, turn).await?.1)
    }

    /// The tool that stands at the end, and whether the last turn calls for it.
    async fn follow(&mut self, wishes: &[Wish]) -> Result<(usize, bool), ApiError> {
        let (mut standing, mut is_due) = (None::<Standing>, false);
        for (turn, &Wish { likeliest_tool: tool, fits, is_sure }) in wishes.iter().enumerate() {
            let continues = match standing.as_ref().filter(|_| !is_sure) {
                Some(standing) => self.continues(standing, turn).await?,
                None => false,
            };
            is_due = continues;
            if fits && !continues {
                let is_firm = is_sure || !is_blank(&self.found_in(tool, turn).await?);
                if is_firm || standing.as_ref().is_none_or(|standing| !standing.is_firm) {
                    (standing, is_due) = (Some(Standing { tool, is_firm, is_served: false }), true);
                }
            }
            if let Some(standing) = &mut standing {
                standing.is_firm |= continues;
                standing.is_served = self.turns[turn].is_served || (standing.is_served && !is_due);
            }
        }
        let likeliest = wishes.last().map(|wish| wish.likeliest_tool);
        Ok((standing.map(|it| it.tool).or(likeliest).unwrap_or_default(), is_due))
    }
}
