//! A chat completion as a decision: a JSON schema is extracted, and tools are classified first.

mod completion;

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;
use weirgate_decide::{Field, Framing, Inquiry, Label};

use self::completion::Completion;
use crate::attachment::{Attachment, Reading};
use crate::checker::{Checker, Path};
use crate::effort::Effort;
use crate::image::{self, SentImage};
use crate::json::{billed_tokens, compact_length, utf16_length};
use crate::limits::{NOT_EMPTY, PHRASE, TEXT_OR_EMPTY};
use crate::pdf::SentPdf;
use crate::request::{Bill, EVENTS, Written};
use crate::{ApiError, Limits, Request, json_schema};

const DOES_NOT_CHAT: &str = "decision-machine-1 decides, it does not chat. Send \
    response_format.json_schema for structured extraction, tools for function calling, or use the \
    capability endpoints under /v1/decision-machine-1/.";

pub struct Chat {
    text: Arc<str>,
    file: Option<Attachment>,
    /// The tools to choose from, or one nameless schema.
    options: Vec<(Label, Vec<Field>)>,
    calls_a_tool: bool,
    /// Without the text of the file.
    effort: Effort,
    /// Of the request without its file.
    body_tokens: u64,
    is_stream: bool,
    wants_usage: bool,
}

/// The user's messages, joined, and their image or file part. Other roles are not read.
fn user_content<'body>(checker: &mut Checker<'body>) -> (String, Option<&'body Value>) {
    let path = Path::Field("messages");
    let mut texts = Vec::new();
    let mut files = Vec::new();
    for message in checker
        .array(path, checker.field("messages"), NOT_EMPTY)
        .iter()
        .filter(|message| message["role"] == "user")
    {
        texts.extend(message["content"].as_str());
        for part in message["content"].as_array().into_iter().flatten() {
            if part["type"] == "image_url" || part["type"] == "file" {
                files.push(part);
            }
            texts.extend(part["text"].as_str());
        }
    }
    let text = texts.join("\n");
    let has_pdf = files.iter().any(|part| part["type"] == "file");
    let kind = if has_pdf { "file or image" } else { "image" };
    checker.size(path, ("user content", kind), files.len(), 0..=1);
    if text.trim().is_empty() && files.is_empty() {
        checker.problem(path, "no user message holds text");
    }
    checker.size(path, ("user text", "characters"), utf16_length(&text), TEXT_OR_EMPTY);
    (text, files.pop())
}

fn attach(part: &Value, options: &[(Label, Vec<Field>)]) -> Result<Attachment, ApiError> {
    if part["type"] == "file" {
        let no_data = "send it as file.file_data; files are not stored, so no file_id is known";
        let data = part["file"].get("file_data").filter(|data| !data.is_null());
        let data = data.ok_or_else(|| ApiError::InvalidDocument(no_data.to_owned()))?;
        return SentPdf::parse(data, image::EXTRACTION_TOKENS).map(Attachment::Pdf);
    }
    let part = &part["image_url"];
    options.iter().try_for_each(|(_, fields)| image::check_field_count(fields))?;
    let detail = image::DETAILS.iter().position(|detail| part["detail"] == *detail);
    SentImage::parse(part.get("url").unwrap_or(part), detail, image::EXTRACTION_TOKENS)
        .map(Attachment::Image)
}

fn tools(checker: &mut Checker, limits: &Limits) -> Result<Vec<(Label, Vec<Field>)>, ApiError> {
    let path = Path::Field("tools");
    let mut options = Vec::new();
    let mut resolved = json_schema::Resolved::default();
    let chosen =
        checker.field("tool_choice").and_then(|choice| choice["function"]["name"].as_str());
    let listed = checker
        .field("tools")
        .map_or(&[][..], |tools| checker.array(path, Some(tools), 0..=Chat::MAX_TOOLS));
    for (index, function) in listed.iter().map(|tool| &tool["function"]).enumerate() {
        let name = checker.string(
            path.index(index).key("function").key("name"),
            function.get("name"),
            PHRASE,
        );
        if chosen.is_none_or(|chosen| chosen == name) {
            let has_parameters = function["parameters"]
                .as_object()
                .is_some_and(|schema| schema.keys().any(|key| key != "type"));
            let fields = if has_parameters {
                json_schema::fields_among_others(&function["parameters"], limits, &mut resolved)?
            } else {
                Vec::new()
            };
            let description = function["description"].as_str().unwrap_or_default();
            checker.phrase(path.index(index).key("function").key("description"), description);
            options.push((
                Label { name: name.to_owned(), description: description.to_owned() },
                fields,
            ));
        }
    }
    if chosen.is_some() && options.is_empty() {
        checker.problem(Path::Field("tool_choice"), "it names a tool that is not in tools");
    }
    Ok(options)
}

fn labels(options: &[(Label, Vec<Field>)]) -> Vec<Label> {
    options.iter().map(|(label, _)| label.clone()).collect()
}

/// Its parts are the choice of a tool, if there are several, and the extraction.
fn effort(text: &Arc<str>, options: &[(Label, Vec<Field>)]) -> Result<Effort, ApiError> {
    let texts = std::slice::from_ref(text);
    let schemas: Vec<&[Field]> = options.iter().map(|(_, fields)| &fields[..]).collect();
    let choice = (options.len() > 1).then(|| Effort::classify(texts, &labels(options)));
    // The data are sent inside a string, and so are escaped and copied.
    let extraction = Effort::extract(texts, &schemas, false).with_reply(|bytes| 2 * bytes);
    choice.into_iter().chain([extraction]).collect::<Effort>().checked()
}

impl Chat {
    pub const MAX_TOOLS: usize = 128;

    pub fn parse(body: &Value, limits: &Limits) -> Result<Box<dyn Request>, ApiError> {
        let mut checker = Checker::new(body)?;
        let (text, file_part) = user_content(&mut checker);
        let is_stream = checker.flag("stream");
        let tools =
            if body["tool_choice"] == "none" { Vec::new() } else { tools(&mut checker, limits)? };
        let instructions: usize = ["response_format", "tools"]
            .iter()
            .filter_map(|name| checker.field(name))
            .map(compact_length)
            .sum();
        let mut options = checker.finish(tools)?;
        let calls_a_tool = !options.is_empty();
        let format = &body["response_format"];
        if !calls_a_tool {
            if format["type"] != "json_schema" {
                return Err(ApiError::UnsupportedRequest(DOES_NOT_CHAT));
            }
            options.push((
                Label { name: String::new(), description: String::new() },
                json_schema::fields(&format["json_schema"]["schema"], limits)?,
            ));
        }
        let file = file_part.map(|part| attach(part, &options)).transpose()?;
        let body_tokens = billed_tokens(utf16_length(&text) + instructions);
        let text: Arc<str> = text.into();
        Ok(Box::new(Self {
            effort: effort(&text, &options)?,
            text,
            file,
            options,
            calls_a_tool,
            body_tokens,
            is_stream,
            wants_usage: body["stream_options"]["include_usage"] == true,
        }))
    }
}

#[async_trait::async_trait]
impl Request for Chat {
    async fn open(&self, inquiry: &Inquiry<'_>) -> Result<Option<Effort>, ApiError> {
        let Some(file) = &self.file else { return Ok(None) };
        file.open(inquiry).await?.map(|text| effort(&text, &self.options)).transpose()
    }

    fn bill(&self) -> Bill {
        let (units, file_tokens) = self.file.as_ref().map_or((1, 0), Attachment::texts_and_tokens);
        Bill::of_decision(units, self.body_tokens + file_tokens, None)
    }

    fn effort(&self) -> &Effort {
        &self.effort
    }

    fn has_media(&self) -> bool {
        self.file.is_some()
    }

    fn reads_documents(&self) -> bool {
        true
    }

    async fn answer(&self, inquiry: &mut Inquiry<'_>, now: Timestamp) -> Result<Written, ApiError> {
        let (text, effort, input_tokens) = match &self.file {
            Some(file) => {
                let Reading { text, tokens, .. } = file.read(inquiry, &self.text).await?;
                let effort = effort(&text, &self.options)?;
                (text, effort, self.body_tokens + tokens)
            }
            None => (Arc::clone(&self.text), self.effort.clone(), self.body_tokens),
        };
        effort.begin_part(0, inquiry);
        let mut winner = 0;
        if self.options.len() > 1 {
            let texts = std::slice::from_ref(&text);
            let labels = labels(&self.options);
            winner = inquiry.classify(texts, &labels, &Framing::default()).await?[0].winner();
            effort.begin_part(1, inquiry);
        }
        let (label, fields) = &self.options[winner];
        let json = inquiry.extract(&text, fields).await?.data.to_string();
        let tool = self.calls_a_tool.then_some(label.name.as_str());
        let completion = Completion::new(json, tool, input_tokens, now.as_second());
        let written = match self.is_stream {
            true => Written::new(EVENTS, completion.events(self.wants_usage)),
            false => Written::json(&completion.whole()),
        };
        Ok(Written { input_tokens: Some(input_tokens), ..written })
    }
}
