//! Tries a capability with one of the organization's keys. The call is metered like any other.

mod snippets;

use std::collections::HashMap;

use axum::extract::{Query, Request};
use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{Markup, html};
use serde::Deserialize;
use serde_json::Value;
use weirgate_accounts::Key;
use weirgate_api::{
    AUDIO_MODEL, ApiError, CAPABILITIES, Capability, Decision, Form, Limits, MODEL, SampleInput,
    Transcribe, TranscriptFormat,
};
use weirgate_media::pdf::PdfFile;

use super::key_choice::{key_field, usual_key};
use super::layout::tab;
use super::visit::Member;
use super::{Failure, Page, results};
use crate::app::App;
use crate::http::body::Incoming;

const TRANSCRIBE: &str = "transcribe";

/// What the form holds.
struct Trial {
    /// `None` for a transcription.
    capability: Option<&'static Capability>,
    fields: HashMap<String, Vec<u8>>,
}

impl Trial {
    fn new(Member(visit, _): &Member, fields: HashMap<String, Vec<u8>>) -> Result<Self, Failure> {
        let capability = match visit.path["task"].as_str() {
            TRANSCRIBE => None,
            name => Some(Capability::named(name).ok_or(Failure::not_found())?),
        };
        Ok(Self { capability, fields })
    }

    /// A browser sends line ends as CRLF.
    fn typed(&self, field: &str, example: &str) -> String {
        self.fields.get(field).map_or(example.to_owned(), |bytes| {
            String::from_utf8_lossy(bytes).replace("\r\n", "\n")
        })
    }

    fn name(&self) -> &'static str {
        self.capability.map_or(TRANSCRIBE, |capability| capability.name)
    }

    fn path(&self) -> String {
        self.capability.map_or(format!("/v1/{AUDIO_MODEL}/{TRANSCRIBE}"), Capability::path)
    }

    /// Without its file, and `None` for a transcription.
    fn body(&self) -> Result<Option<Value>, ApiError> {
        let typed = |field: &str, example: &str| self.typed(field, example);
        self.capability.map(|capability| capability.sample.body(typed)).transpose()
    }

    async fn parse(
        &self,
        app: &App,
        tenant: u64,
        body: Option<Value>,
        file: Vec<u8>,
    ) -> Result<Decision, ApiError> {
        let form_bytes = file.len() + self.fields.values().map(Vec::len).sum::<usize>();
        let Some((capability, mut body)) = self.capability.zip(body) else {
            let parse = |_: &Limits| Transcribe::parse(file, None, "", TranscriptFormat::Rakeaudio);
            return app.service_for(AUDIO_MODEL)?.parse(tenant, form_bytes, parse).await;
        };
        let parse = move |limits: &Limits| {
            if !file.is_empty() {
                let field = if PdfFile::has_header(&file) { "document" } else { "image" };
                body[field] = BASE64_STANDARD.encode(file).into();
            }
            capability.parse(body, limits)
        };
        app.service_for(MODEL)?.parse(tenant, form_bytes, parse).await
    }

    fn field(&self, input: &SampleInput) -> Markup {
        let typed = self.typed(input.field, input.example);
        let rows = typed.lines().count().clamp(2, 12);
        html! { @if input.form != Form::Flag { label { (input.label)
            @if input.form == Form::Line { input name=(input.field) value=(typed); } @else {
                textarea.code[input.form == Form::Json] name=(input.field) rows=(rows) { (typed) }
            }
        } } }
    }

    fn inputs(&self) -> Markup {
        html! { @if let Some(Capability { sample, .. }) = self.capability {
            // A text area drops its first line end.
            label {
                "Text" textarea name="text" rows="5" { "\n" (self.typed("text", sample.text)) }
            }
            @for input in sample.inputs { (self.field(input)) }
            label {
                "Image or PDF (optional)"
                input type="file" name="file" accept="image/jpeg,image/png,image/webp,.pdf";
            }
        } @else {
            label { "Recording" input type="file" name="file" accept="audio/*,.webm" required; }
        } }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Choice {
    /// The key that was chosen on another tab.
    key: Option<String>,
}

pub async fn show(member: Member, Query(Choice { key }): Query<Choice>) -> Page {
    let fields = key.map(|key| ("key".to_owned(), key.into_bytes())).into_iter().collect();
    let outcome = html! { p.quiet { "Run it to see the result." } };
    page(&member, &Trial::new(&member, fields)?, outcome).await
}

pub async fn run(mut member: Member, request: Request) -> Page {
    let (fields, _memory) =
        Incoming::new(request, Some(member.1.id)).read_form(&member.0.app).await?;
    let mut trial = Trial::new(&member, fields)?;
    if !member.0.is_first_sending(&mut trial.fields, "Press Run for a new call.").await? {
        return page(&member, &trial, html! { p.quiet { "Nothing was charged." } }).await;
    }
    let outcome = call(&member, &mut trial).await.unwrap_or_else(|failure| {
        member.0.note(failure);
        html! { p.quiet { "The call was refused." } }
    });
    page(&member, &trial, outcome).await
}

async fn call(member: &Member, trial: &mut Trial) -> Result<Markup, Failure> {
    let app = &member.0.app;
    let file = trial.fields.remove("file").unwrap_or_default();
    let caller = member.caller(&trial.typed("key", "")).await?;
    let body = trial.body()?;
    let parsed = trial.parse(app, member.1.id.0.cast_unsigned(), body.clone(), file).await;
    let answer = app.gate.serve(&caller, parsed.map_err(Into::into)).await.result?;
    let result: Value = serde_json::from_slice(&answer.body).map_err(|_| ApiError::Internal)?;
    let tokens = answer.input_tokens.unwrap_or(0);
    Ok(html! {
        (results::of(&body.unwrap_or_default(), &result))
        p.quiet { (tokens) " tokens, " (answer.inference_time.as_millis()) " ms of inference" }
        details { summary { "JSON" } pre tabindex="0" { (format!("{result:#}")) } }
    })
}

async fn page(member: &Member, trial: &Trial, outcome: Markup) -> Page {
    let all_keys = member.keys().await?;
    let now = member.0.app.accounts.now();
    let keys: Vec<&Key> = all_keys.iter().filter(|key| key.is_valid_at(now)).collect();
    let chosen_key = match trial.fields.contains_key("key") {
        true => trial.typed("key", "").parse().ok(),
        false => usual_key(&all_keys, &keys),
    };
    let query = chosen_key.map(|id| format!("?key={id}")).unwrap_or_default();
    let url = member.0.client.origin.clone() + &trial.path();
    let snippets = trial.body().ok().map(|body| snippets::of(&url, body.as_ref()));
    let tabs = CAPABILITIES.iter().map(|capability| capability.name).chain([TRANSCRIBE]);
    let content = html! {
        nav.pills aria-label="Capability" { @for name in tabs {
            (tab(name, &format!("{name}{query}"), name == trial.name()))
        } }
        div.halves {
            section { form.stack method="post" enctype="multipart/form-data" action="#result" {
                (trial.inputs())
                @if keys.is_empty() {
                    p { a href=(member.url("keys")) { "Create a key" } " to run this." }
                } @else {
                    div.row { (key_field(&keys, chosen_key)) (member.0.stamp()) button { "Run" } }
                }
            } }
            section #result { h2 { "Result" } (outcome) }
        }
        section {
            h2 { "The same call in code" }
            @for (language, code) in snippets.iter().flatten() {
                details name="language" open[*language == "curl"] {
                    summary { (language) } pre tabindex="0" { (code) }
                }
            }
        }
    };
    member.page("Playground", content)
}
