//! A chat completion or a response as a decision: a JSON schema is extracted, or a tool is called.

mod arguments;
mod calling;
mod completion;
mod conversation;
mod optional;
mod reply;
mod response;
mod tools;
mod wire;
mod wishes;

use jiff::Timestamp;
use serde_json::Value;
use weirgate_decide::{Field, Inquiry};

use self::calling::{MAX_TURNS, ToolCall, Toolbox};
use self::completion::Completion;
use self::conversation::{Conversation, Turn, is_pdf};
use self::reply::{Reply, Said};
use self::response::Response;
use self::wire::Wire;
use crate::attachment::{Attachment, Reading};
use crate::checker::{Checker, Path};
use crate::effort::Effort;
use crate::image::{self, SentImage};
use crate::json::{billed_tokens, compact_length};
use crate::pdf::SentPdf;
use crate::request::{Bill, EVENTS, Written};
use crate::{ApiError, Limits, Request, json_schema};

const STORING_FIELDS: [&str; 3] = ["previous_response_id", "conversation", "background"];

pub struct Chat {
    /// Never empty, and only one for a schema.
    turns: Vec<Turn>,
    file: Option<Attachment>,
    goal: Goal,
    form: Form,
    is_stream: bool,
    /// Without the text of the file.
    effort: Effort,
    /// Of the request without its file.
    body_tokens: u64,
}

enum Goal {
    Data(Vec<Field>),
    Call(Toolbox),
}

enum Form {
    Completion { wants_usage: bool },
    Response { settings: Value },
}

fn attach(part: &Value, wire: Wire, goal: &Goal) -> Result<Attachment, ApiError> {
    if is_pdf(part) {
        let no_data = match wire {
            Wire::Completions => {
                "send it as file.file_data; files are not stored, so no file_id is known"
            }
            Wire::Responses => "send it as file_data; files are neither stored nor fetched",
        };
        let data = wire.inside(part, "file").get("file_data").filter(|data| !data.is_null());
        let data = data.ok_or_else(|| ApiError::InvalidDocument(no_data.to_owned()))?;
        return SentPdf::parse(data, image::EXTRACTION_TOKENS).map(Attachment::Pdf);
    }
    match goal {
        Goal::Data(fields) => image::check_field_count(fields)?,
        Goal::Call(Toolbox { tools, .. }) => {
            tools.iter().try_for_each(|tool| image::check_field_count(&tool.fields))?;
        }
    }
    let detail = &wire.inside(part, "image_url")["detail"];
    let detail = image::DETAILS.iter().position(|known| detail == known);
    let url = &part["image_url"];
    SentImage::parse(url.get("url").unwrap_or(url), detail, image::EXTRACTION_TOKENS)
        .map(Attachment::Image)
}

impl Chat {
    pub const MAX_TOOLS: usize = tools::MAX_TOOLS;

    /// A body of `/chat/completions`.
    pub fn parse(body: &Value, limits: &Limits) -> Result<Box<dyn Request>, ApiError> {
        Self::parse_in(Wire::Completions, body, limits)
    }

    /// A body of `/responses`.
    pub fn parse_response(body: &Value, limits: &Limits) -> Result<Box<dyn Request>, ApiError> {
        Self::parse_in(Wire::Responses, body, limits)
    }

    fn parse_in(wire: Wire, body: &Value, limits: &Limits) -> Result<Box<dyn Request>, ApiError> {
        let mut checker = Checker::new(body)?;
        for name in STORING_FIELDS.into_iter().filter(|_| wire == Wire::Responses) {
            if checker.field(name).is_some_and(|value| *value != false) {
                let advice = "Responses are not stored. Send the whole conversation in input.";
                checker.problem(Path::Field(name), advice);
            }
        }
        let conversation = Conversation::parse(&mut checker, wire);
        let is_stream = checker.flag("stream");
        let tools = tools::parse(&mut checker, wire, limits)?;
        let tools = checker.finish(tools)?;
        let format = wire.format(body);
        let (goal, most_turns) = if !tools.is_empty() {
            (Goal::Call(Toolbox { tools, may_decline: body["tool_choice"] == "auto" }), MAX_TURNS)
        } else if format["type"] == "json_schema" {
            let schema = &wire.inside(format, "json_schema")["schema"];
            (Goal::Data(json_schema::fields(schema, limits)?), 1)
        } else {
            return Err(ApiError::UnsupportedRequest(wire.does_not_chat()));
        };
        let instructions = [format, &body["tools"]].into_iter().filter(|it| !it.is_null());
        let length = conversation.length() + instructions.map(compact_length).sum::<usize>();
        let mut chat = Self {
            file: conversation.file_part().map(|part| attach(part, wire, &goal)).transpose()?,
            turns: conversation.into_turns(most_turns),
            goal,
            form: match wire {
                Wire::Completions => Form::Completion {
                    wants_usage: body["stream_options"]["include_usage"] == true,
                },
                Wire::Responses => Form::Response { settings: response::settings(body) },
            },
            is_stream,
            effort: Effort::default(),
            body_tokens: billed_tokens(length),
        };
        chat.effort = chat.effort_of(&chat.turns)?;
        Ok(Box::new(chat))
    }

    fn effort_of(&self, turns: &[Turn]) -> Result<Effort, ApiError> {
        let effort = match &self.goal {
            Goal::Data(fields) => {
                Effort::extract(std::slice::from_ref(&turns[0].text), &[fields], false)
            }
            Goal::Call(toolbox) => toolbox.effort(turns),
        };
        // The data are sent inside a string, and so are escaped and copied. A response's stream
        // holds them five times, and its settings three times.
        let sent_bytes = |bytes| match &self.form {
            Form::Completion { .. } => 2 * bytes,
            Form::Response { settings } if self.is_stream => {
                5 * 2 * bytes + 3 * compact_length(settings)
            }
            Form::Response { settings } => 2 * bytes + compact_length(settings),
        };
        effort.with_reply(sent_bytes).checked()
    }

    fn write(&self, reply: Reply) -> Written {
        match (&self.form, self.is_stream) {
            (Form::Completion { wants_usage }, true) => {
                Written::new(EVENTS, Completion::new(reply).events(*wants_usage))
            }
            (Form::Completion { .. }, false) => Written::json(&Completion::new(reply).whole()),
            (Form::Response { settings }, true) => {
                Written::new(EVENTS, Response::new(reply, settings).events())
            }
            (Form::Response { settings }, false) => {
                Written::json(Response::new(reply, settings).whole())
            }
        }
    }
}

#[async_trait::async_trait]
impl Request for Chat {
    async fn open(&self, inquiry: &Inquiry<'_>) -> Result<Option<Effort>, ApiError> {
        let Some(file) = &self.file else { return Ok(None) };
        let Some(text) = file.open(inquiry).await? else { return Ok(None) };
        let mut turns = self.turns.clone();
        turns.iter_mut().filter(|turn| turn.has_file).for_each(|turn| turn.text = text.clone());
        self.effort_of(&turns).map(Some)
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
        let (mut turns, mut effort) = (self.turns.clone(), self.effort.clone());
        let mut input_tokens = self.body_tokens;
        if let Some((file, turn)) = self.file.as_ref().zip(turns.iter_mut().find(|it| it.has_file))
        {
            let Reading { text, tokens, .. } = file.read(inquiry, &turn.text).await?;
            turn.text = text;
            input_tokens += tokens;
            effort = self.effort_of(&turns)?;
        }
        let said = match &self.goal {
            Goal::Data(fields) => {
                effort.begin_part(0, inquiry);
                Said::Data(inquiry.extract(&turns[0].text, fields).await?.data.to_string())
            }
            Goal::Call(toolbox) => match toolbox.call(inquiry, &turns, &effort).await? {
                Some(ToolCall { name, arguments }) => {
                    Said::Call { name: name.to_owned(), arguments: arguments.to_string() }
                }
                None => Said::Nothing,
            },
        };
        let written = self.write(Reply { said, input_tokens, created_second: now.as_second() });
        Ok(Written { input_tokens: Some(input_tokens), ..written })
    }
}
