//! `GET /llms.txt`: this server, described for a coding agent.

use std::sync::Arc;

use axum::extract::{Request, State};
use serde_json::Value;
use weirgate_api::CAPABILITIES;

use super::Route;
use crate::app::App;
use crate::http::client::Client;
use crate::http::openapi::{Group, Operation};

pub fn route() -> Route {
    Operation::new(
        Group::Operations,
        "GET /llms.txt",
        "This server, for coding agents",
        Value::Null,
    )
    .only_reply_as("text/plain")
    .served_by(async |State(app): State<Arc<App>>, request: Request| {
        describe(&app, &Client::of(&request.into_parts().0, &app.config.server).origin)
    })
}

fn capabilities() -> String {
    let line = |capability: &weirgate_api::Capability| {
        let example = capability.sample.body(|_, example| example.to_owned()).unwrap_or_default();
        format!("- `POST {}`: {}. Body: `{example}`\n", capability.path(), capability.summary)
    };
    format!(
        "## Decisions\n\nEach answers in milliseconds, with a probability. In place of `text`, send \
         `texts`, or an `image` or a PDF `document` in base64. `/mcp` offers them as MCP tools, \
         with the same key.\n\n{}\n",
        CAPABILITIES.map(line).concat()
    )
}

fn describe(app: &App, origin: &str) -> String {
    let catalog = app.catalog();
    let model = |it: crate::catalog::Listed| {
        let (name, about, price) = (it.name, it.description, it.tariff);
        format!(
            "- `{name}`: {about} ${} in, ${} cached, ${} out.\n",
            price.input, price.cached_input, price.output
        )
    };
    let models: String = app.models(&catalog).map(model).collect();
    let decisions = if app.cascade().is_some() { capabilities() } else { String::new() };
    let keys = match app.config.signup.open {
        true => format!(
            "Sign up at {origin}/console/sign-up, and make one there. Generative models open with \
             the first payment."
        ),
        false => format!("Keys are made at {origin}/console."),
    };
    let contact =
        catalog.contact.as_ref().map(|it| format!("- Contact: {it}\n")).unwrap_or_default();
    format!(
        "# Weirgate at {origin}\n\n\
         > A metered inference API. It is independent of the services whose APIs it speaks.\n\n\
         Send a key as `Authorization: Bearer KEY`. {keys}
             A `test_sk-` key draws on a free monthly \
         allowance, and a `prod_sk-` key on prepaid credit.\n\n\
         The `openai` client takes the base URL `{origin}/v1`, and the `anthropic` client \
         `{origin}`. `GET /v1/account` gives a key's limits and balance.\n\n\
         An error is `{{\"error\": {{\"code\", \"message\"}}}}`. Retry a 429 after its \
         `retry-after`, and a 502, 503 or 529 with backoff. Never retry `insufficient_quota`.\n\n\
         ## Models\n\nPrices are for a million tokens.\n\n{models}\n\
         {decisions}\
         ## More\n\n\
         - [OpenAPI]({origin}/openapi.json): every route, field and limit\n\
         - [Pricing]({origin}/pricing): tiers and plans\n\
         {contact}"
    )
}
