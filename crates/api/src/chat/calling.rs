//! Which tool a conversation asks for now, if any, and with which arguments.
//!
//! The turns are followed in order. Each one asks for a tool, amends the request that stands, or
//! does neither.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;
use weirgate_decide::{Field, Framing, Inquiry, Label};
use weirgate_document::english::answers::answer_in;
use weirgate_document::english::has_phrase;
use weirgate_document::english::term_phrases::CORRECTIONS;

use super::arguments::{amend, given};
use super::conversation::Turn;
use super::optional::{is_blank, leave_out_blanks};
use super::tools::Tool;
use super::wishes::{Wish, probabilities};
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

/// The request that stands.
struct Standing {
    tool: usize,
    /// It was plain or it had arguments, so that a vague turn does not displace it.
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

    /// Its parts are the choice of a tool and its checks, if any, and each reading of a turn.
    pub fn effort(&self, turns: &[Turn]) -> Effort {
        let texts = texts(turns);
        let schemas: Vec<&[Field]> = self.tools.iter().map(|tool| &tool.fields[..]).collect();
        let choosing = |labels: Vec<Label>| {
            let checks =
                (labels.len() > self.tools.len()).then(|| Wish::effort(&texts, &self.tools));
            [Effort::classify(&texts, &labels)].into_iter().chain(checks)
        };
        let choice = self.labels(turns.len()).into_iter().flat_map(choosing);
        // A turn is read for each tool that the conversation may come to ask for.
        let readings =
            vec![Effort::extract(&texts, &schemas, false); turns.len().min(schemas.len())];
        choice.chain(readings).collect()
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
        if labels.len() > self.tools.len() {
            self.begin_part();
        }
        let mut wishes = Vec::new();
        for (turn, choice) in self.turns.iter().zip(&choices) {
            wishes.push(Wish::of(self.inquiry, &turn.text, self.tools, choice).await?);
        }
        Ok(wishes)
    }

    async fn read(&self, tool: usize, lead: &str, text: &str) -> Result<Value, ApiError> {
        let whole = [lead, text].concat().into();
        let extraction = self.inquiry.extract(&whole, &self.tools[tool].fields).await?;
        Ok(given(extraction, lead, text, self.inquiry.calling_profile()))
    }

    /// What one turn gives of a tool's arguments. A short answer is read after its question.
    async fn found_in(&mut self, tool: usize, turn: usize) -> Result<Value, ApiError> {
        if let Some(found) = self.found.get(&(tool, turn)) {
            return Ok(found.clone());
        }
        self.begin_part();
        let (own, mut found) = (&self.turns[turn], Value::Null);
        if let Some(question) = own.question.as_ref().filter(|_| own.is_fragment()) {
            found = self.read(tool, &format!("{question} "), &own.text).await?;
        }
        if is_blank(&found) {
            found = self.read(tool, "", &own.text).await?;
        }
        self.found.insert((tool, turn), found.clone());
        Ok(found)
    }

    /// A tool's arguments after the turn `last`, and whether that turn changed them.
    async fn arguments(&mut self, tool: usize, last: usize) -> Result<(Value, bool), ApiError> {
        let (mut arguments, mut has_changed) = (Value::Null, false);
        for turn in 0..=last {
            let found = self.found_in(tool, turn).await?;
            has_changed = amend(&mut arguments, found, &self.turns[turn].text);
        }
        Ok((arguments, has_changed))
    }

    /// Whether a turn goes on with the request that stands: it amends it, or agrees to it.
    async fn continues(&mut self, standing: &Standing, turn: usize) -> Result<bool, ApiError> {
        let own = &self.turns[turn];
        let is_answer = own.question.is_some() && !standing.is_served;
        if is_answer && answer_in(&own.text) == Some(true) {
            return Ok(true);
        }
        let (_, has_changed) = self.arguments(standing.tool, turn).await?;
        if !has_changed || is_answer || own.is_fragment() {
            return Ok(has_changed);
        }
        // A sentence about something else may well hold a city or a date. So the model must be
        // sure of a correction, unless the turn has a word for one.
        let profile = self.inquiry.calling_profile();
        let statements = [self.inquiry.calling_prompts().corrects.as_str().to_owned()];
        let corrects = probabilities(self.inquiry, &own.text, &statements).await?;
        let least = match has_phrase(&own.text, CORRECTIONS) {
            true => profile.least_wanted_probability,
            false => profile.sure_probability,
        };
        Ok(corrects.iter().all(|probability| *probability >= least))
    }

    /// The tool that stands at the end, and whether the last turn calls for it.
    async fn follow(&mut self, wishes: &[Wish]) -> Result<(usize, bool), ApiError> {
        let (mut standing, mut is_due) = (None::<Standing>, false);
        for (turn, &Wish { likeliest_tool: tool, fits, is_plain, is_sure }) in
            wishes.iter().enumerate()
        {
            let continues = match standing.as_ref().filter(|_| !is_sure) {
                Some(standing) => self.continues(standing, turn).await?,
                None => false,
            };
            is_due = continues;
            if fits && !continues {
                let is_firm = is_sure || is_plain || !is_blank(&self.found_in(tool, turn).await?);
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
