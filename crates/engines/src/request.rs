//! A caller's body. Only the fields that the gateway needs are parsed, and every value travels on
//! as the bytes that came.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use bytes::Bytes;
use bytestring::ByteString;
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::json::{folded, range_in};
use crate::{Dialect, RequestError, estimate};

const MAX_DEPTH: usize = 64;
const MAX_FIELDS: usize = 1_024;
const MAX_CHOICES: usize = 2_048;
/// A conversation is recognized by this much of a prompt that has no messages.
const ANCHOR_BYTES: usize = 256;

/// Fields that the gateway writes itself, or that could override the cap, hide the usage, jump the
/// engine's queue, or reach another tenant's state.
const WITHHELD_FIELDS: &[&str] = &[
    "model", "stream", "stream_options", "n", "max_tokens", "max_completion_tokens",
    "max_output_tokens", "n_predict", "n_cmpl", "num_predict", "max_new_tokens", "best_of",
    "options", "sampling_params", "vllm_xargs", "custom_logit_processor", "response_fields",
    "timings_per_token", "keep_alive", "priority", "service_tier", "id_slot", "slot_id",
    "cache_salt", "extra_key", "prompt_cache_key", "session_params", "session_id", "rid",
    "request_id", "data_parallel_rank", "routed_dp_rank", "lora", "lora_path", "store",
    "background", "conversation", "previous_response_id", "return_progress", "verbose",
    "web_search_options", "mcp_servers",
];
/// Families of fields that make an engine talk to other hosts.
const WITHHELD_PREFIXES: [&str; 2] = ["disagg", "bootstrap_"];
const WITHHELD_SUFFIX: &str = "_transfer_params";
/// Fields that are forwarded, and never become part of a prompt.
const UNCOUNTED_FIELDS: &[&str] = &["metadata", "user", "stop", "logit_bias", "encoding_format"];

#[derive(Clone)]
pub struct Request {
    body: ByteString,
    fields: IndexMap<String, Range<usize>>,
    /// The places in `fields` of those that travel on.
    forwarded: Vec<usize>,
    pub model: String,
    pub(crate) dialect: &'static dyn Dialect,
}

/// What a request asks of an engine.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Demand {
    pub is_stream: bool,
    pub wants_usage: bool,
    /// The caller's cap, and the field that named it.
    pub cap: Option<(&'static str, u64)>,
    pub n: u64,
    /// `n` for each prompt.
    pub choice_count: usize,
    pub estimated_input: u64,
}

impl Request {
    pub fn parse(
        dialect: &'static dyn Dialect,
        body: impl Into<Bytes>,
    ) -> Result<Self, RequestError> {
        let invalid = |problem: &str| RequestError(format!("body: {problem}"));
        let body = ByteString::try_from(body.into())
            .map_err(|_| invalid("Invalid JSON: it is not UTF-8"))?;
        let Fields(fields) = serde_json::from_str(body.trim_start_matches('\u{feff}')).map_err(
            |error| match error.is_data() {
                true => invalid(&format!(
                    "Invalid input: expected an object of at most {MAX_FIELDS} fields"
                )),
                false => invalid(&format!("Invalid JSON: {error}")),
            },
        )?;
        let fields: IndexMap<_, _> =
            fields.into_iter().map(|(name, value)| (name, range_in(&body, value))).collect();
        let forwarded = fields.keys().enumerate().filter(|(_, name)| !is_withheld(name));
        let forwarded = forwarded.map(|(index, _)| index).collect();
        let mut request = Self { body, fields, forwarded, model: String::new(), dialect };
        request.model =
            request.typed("model", "string")?.ok_or_else(|| expected("model", "string"))?;
        Ok(request)
    }

    pub fn body(&self) -> &str {
        &self.body
    }

    pub(crate) fn bytes(&self) -> &Bytes {
        self.body.as_bytes()
    }

    /// A field that is `null` counts as absent.
    pub(crate) fn range_of(&self, name: &str) -> Option<Range<usize>> {
        self.fields.get(name).cloned().filter(|range| &self.body[range.clone()] != "null")
    }

    pub(crate) fn raw(&self, name: &str) -> Option<&str> {
        self.range_of(name).map(|range| &self.body[range])
    }

    pub(crate) fn typed<'a, T: Deserialize<'a>>(
        &'a self,
        name: &str,
        kind: &str,
    ) -> Result<Option<T>, RequestError> {
        self.raw(name).map(serde_json::from_str).transpose().map_err(|_| expected(name, kind))
    }

    fn positive(&self, name: &str) -> Result<Option<u64>, RequestError> {
        const KIND: &str = "a whole number above 0";
        match self.typed::<f64>(name, KIND)? {
            Some(number) if number < 1.0 || number.fract() != 0.0 => Err(expected(name, KIND)),
            number => Ok(number.map(|number| number as u64)),
        }
    }

    pub(crate) fn forwarded_fields(&self) -> impl Iterator<Item = (&str, Range<usize>)> {
        let fields = self.forwarded.iter().filter_map(|index| self.fields.get_index(*index));
        fields.map(|(name, range)| (name.as_str(), range.clone()))
    }

    pub(crate) fn demand(&self) -> Result<Demand, RequestError> {
        #[derive(Deserialize)]
        struct StreamOptions {
            include_usage: Option<bool>,
        }
        let is_used = |name: &&&str| self.raw(name).is_some_and(|value| value != "false");
        if let Some(name) = self.dialect.storing_fields().iter().find(is_used) {
            return Err(RequestError(format!(
                "{name}: Responses are not stored. Send the whole conversation in input."
            )));
        }
        let generates = !self.dialect.cap_fields().is_empty();
        let mut cap = None;
        for &name in self.dialect.cap_fields() {
            // To llama.cpp's clients, -1 means no cap.
            if cap.is_none() && self.raw(name) != Some("-1") {
                cap = self.positive(name)?.map(|tokens| (name, tokens));
            }
        }
        let n = self.positive("n")?.unwrap_or(1);
        let most = self.dialect.max_choices();
        if n > 1 && most == 1 {
            return Err(RequestError("n: This route gives one answer. Leave n out.".to_owned()));
        } else if n > most {
            return Err(RequestError(format!("n: Too big: expected number to be <={most}")));
        }
        let choice_count =
            n as usize * self.dialect.prompt_count(self.raw("prompt").unwrap_or_default());
        if choice_count > MAX_CHOICES {
            return Err(RequestError(format!(
                "prompt: Too big: expected at most {MAX_CHOICES} choices in all"
            )));
        }
        let options: Option<StreamOptions> = self.typed("stream_options", "object")?;
        Ok(Demand {
            is_stream: generates && self.typed("stream", "boolean")?.unwrap_or(false),
            wants_usage: options.and_then(|options| options.include_usage).unwrap_or(false),
            cap,
            n,
            choice_count,
            estimated_input: self.estimate_input()?,
        })
    }

    fn estimate_input(&self) -> Result<u64, RequestError> {
        let mut tokens = 0;
        for (name, range) in self.forwarded_fields() {
            let size = estimate::of_json(&self.body[range]);
            if size.depth >= MAX_DEPTH {
                return Err(RequestError(format!(
                    "body: Too deep: expected JSON nested at most {MAX_DEPTH} deep"
                )));
            }
            tokens += if UNCOUNTED_FIELDS.contains(&name) { 0 } else { size.tokens };
        }
        Ok(tokens.max(1))
    }

    /// The same for every turn of a conversation: its first user message, or its prompt's start.
    pub(crate) fn conversation(&self) -> u64 {
        #[derive(Deserialize)]
        struct Message<'a> {
            #[serde(borrow)]
            role: Option<Cow<'a, str>>,
            #[serde(borrow)]
            content: Option<&'a RawValue>,
        }
        #[derive(Deserialize)]
        struct Part<'a> {
            #[serde(borrow)]
            text: Option<&'a RawValue>,
        }
        let prompt = ["messages", "input", "prompt", "state"]
            .iter()
            .find_map(|name| self.raw(name))
            .unwrap_or_default();
        let messages: Vec<Message> = serde_json::from_str(prompt).unwrap_or_default();
        let first = messages.iter().find(|message| message.role.as_deref() == Some("user"));
        let mut hasher = DefaultHasher::new();
        match first.and_then(|message| message.content).map(RawValue::get) {
            Some(content) => match serde_json::from_str::<Vec<Part>>(content) {
                // Clients move their cache markers from turn to turn, so only the text counts.
                Ok(parts) => parts
                    .iter()
                    .filter_map(|part| part.text)
                    .for_each(|text| text.get().hash(&mut hasher)),
                Err(_) => content.hash(&mut hasher),
            },
            None => prompt.as_bytes()[..prompt.len().min(ANCHOR_BYTES)].hash(&mut hasher),
        }
        hasher.finish()
    }
}

/// Ollama matches field names in any letter case, also by Unicode's rules.
fn is_withheld(name: &str) -> bool {
    let plain = folded(name.into());
    !name.is_ascii()
        || WITHHELD_FIELDS.contains(&&*plain)
        || WITHHELD_PREFIXES.iter().any(|prefix| plain.starts_with(prefix))
        || plain.ends_with(WITHHELD_SUFFIX)
}

fn expected(name: &str, kind: &str) -> RequestError {
    RequestError(format!("{name}: Invalid input: expected {kind}"))
}

/// An object's fields, of which a repeated one counts as its last value.
struct Fields<'a>(IndexMap<String, &'a RawValue>);

impl<'de> Deserialize<'de> for Fields<'de> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(IndexMap::new()))
    }
}

impl<'de> serde::de::Visitor<'de> for Fields<'de> {
    type Value = Self;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: serde::de::MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((name, value)) = map.next_entry()? {
            self.0.insert(name, value);
            if self.0.len() > MAX_FIELDS {
                return Err(serde::de::Error::custom("too many fields"));
            }
        }
        Ok(self)
    }
}
