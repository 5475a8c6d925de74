//! Puts one request to many rows: in groups, a few of them at once, and with the results in order.

use std::cell::Cell;

use futures_util::{Stream, StreamExt, stream};
use serde_json::{Map, Value};

use super::template::Template;
use crate::calls::{Client, Fault, Refusal, Route};

const MOST_TEXTS: usize = 32;

#[derive(clap::Args, Clone, Copy)]
pub struct CallsAtOnce {
    /// How many calls may be in flight
    #[arg(long, value_name = "COUNT", default_value = "4")]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=64))]
    concurrency: u8,
}

/// The fields that a row adds to the request, or why it has none.
pub type Subject = Result<Map<String, Value>, String>;
/// A row's result, or why it has none.
pub type Outcome = Result<Value, String>;

pub struct Asker<'a> {
    client: &'a Client,
    template: &'a Template,
    /// A row that any working server answers.
    probe: Map<String, Value>,
    is_probe_answered: Cell<bool>,
    /// It shrinks to what the server's limits allow.
    group_size: Cell<usize>,
}

impl<'a> Asker<'a> {
    /// `probe` has the fields that the rows have. If that is more than a text, each goes alone.
    pub fn new(client: &'a Client, template: &'a Template, probe: Map<String, Value>) -> Self {
        let is_grouped = matches!(template.route, Route::Capability(_)) && probe.len() == 1;
        Self {
            client,
            template,
            probe,
            is_probe_answered: Cell::new(false),
            group_size: Cell::new(if is_grouped { MOST_TEXTS } else { 1 }),
        }
    }

    pub fn one_at_a_time(self) -> Self {
        Self { group_size: Cell::new(1), ..self }
    }

    /// Each row comes back with its outcome. An error is one that every later row would meet.
    pub fn ask<Row>(
        &self,
        mut rows: impl Iterator<Item = (Row, Subject)>,
        calls: CallsAtOnce,
    ) -> impl Stream<Item = Result<Vec<(Row, Outcome)>, Refusal>> {
        let groups = std::iter::from_fn(move || {
            let group: (Vec<Row>, Vec<Subject>) = rows.by_ref().take(self.group_size.get()).unzip();
            (!group.0.is_empty()).then_some(group)
        });
        let ask = move |(rows, subjects): (Vec<Row>, Vec<Subject>)| async move {
            let sendable: Vec<_> = subjects.iter().flatten().collect();
            let mut outcomes = self.ask_group(&sendable).await?.into_iter();
            let outcome =
                |subject: Subject| subject.and_then(|_| outcomes.next().unwrap_or(Ok(Value::Null)));
            Ok(rows.into_iter().zip(subjects.into_iter().map(outcome)).collect())
        };
        stream::iter(groups).map(ask).buffered(calls.concurrency.into())
    }

    /// A group that is refused is halved, until the row that caused it stands alone.
    async fn ask_group(&self, subjects: &[&Map<String, Value>]) -> Result<Vec<Outcome>, Refusal> {
        let (mut outcomes, mut size) = (Vec::new(), subjects.len());
        while let rest @ [_, ..] = &subjects[outcomes.len()..] {
            let part = &rest[..size.min(rest.len()).min(self.group_size.get())];
            match self.send(part).await {
                Ok(results) => {
                    outcomes.extend(results.into_iter().map(Ok));
                    size = part.len() * 2;
                }
                Err(refusal) if !refusal.is_about_input() => return Err(refusal),
                Err(refusal) if part.len() > 1 => {
                    size = part.len() / 2;
                    if refusal.fault == Fault::TooLarge {
                        self.group_size.set(size.min(self.group_size.get()));
                    }
                }
                Err(refusal) => {
                    // Without the probe, an outage or a request that this server refuses would be
                    // written down as the fault of each row.
                    if refusal.fault != Fault::Invalid || !self.is_probe_answered.get() {
                        self.send(&[&self.probe]).await?;
                        self.is_probe_answered.set(true);
                    }
                    outcomes.push(Err(refusal.message));
                }
            }
        }
        Ok(outcomes)
    }

    /// Returns a result for each subject.
    async fn send(&self, subjects: &[&Map<String, Value>]) -> Result<Vec<Value>, Refusal> {
        let body = || {
            self.template.body(match subjects {
                [only] => (*only).clone(),
                _ => {
                    let texts = subjects.iter().flat_map(|subject| subject.values().cloned());
                    Map::from_iter([("texts".to_owned(), texts.collect())])
                }
            })
        };
        let mut reply = self.client.decide(self.template.route, body).await?.result;
        if subjects.len() == 1 {
            return Ok(vec![reply]);
        }
        match reply.get_mut("results").map(Value::take) {
            Some(Value::Array(results)) if results.len() == subjects.len() => Ok(results),
            _ => Err(Refusal::new(Fault::Denied, "the reply does not hold a result for each text")),
        }
    }
}

/// A row whose fields all hold a harmless word.
pub fn probe<'a>(fields: impl IntoIterator<Item = &'a str>) -> Map<String, Value> {
    fields.into_iter().map(|name| (name.to_owned(), "Hello".into())).collect()
}
