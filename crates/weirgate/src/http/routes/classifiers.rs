//! `/v1/classifiers`: teaching, showing and erasing an organization's stored classifiers.

use std::sync::Arc;

use axum::Json;
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, Query, Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, Uri, header};
use axum::response::Response;
use serde::{Deserialize, Serialize};
use serde_json::json;
use weirgate_accounts::Caller;
use weirgate_api::ApiError;
use weirgate_api::classifiers::{Classifiers, LessonBody, LessonKind, Listing, Report, Taught};
use weirgate_api::schemas::{object, of_type, written};
use weirgate_api::sheet::Columns;
use weirgate_meter::Metered;

use super::Route;
use crate::app::App;
use crate::http::auth::authenticate;
use crate::http::body::Incoming;
use crate::http::failure::HttpError;
use crate::http::headers::respond;
use crate::http::openapi::{Group, Operation};
use crate::http::query::check_query;

/// Windows gives a `.csv` file the last of these.
const CSV_TYPES: [&str; 4] =
    ["text/csv", "text/tab-separated-values", "application/csv", "application/vnd.ms-excel"];

type Name = Result<Path<String>, PathRejection>;
type Reply = Result<Response, HttpError>;

#[derive(Deserialize, schemars::JsonSchema)]
struct ColumnChoice {
    /// The CSV column that holds the texts. Found from the header unless given.
    text_column: Option<String>,
    /// The CSV column that holds the labels. Found from the header unless given.
    label_column: Option<String>,
}

pub fn routes() -> [Route; 5] {
    let operation = |line, summary, reply| Operation::new(Group::Classifiers, line, summary, reply);
    let teaching = |line, summary, kind| {
        let examples = json!({ "examples": [
            { "text": "I was charged twice.", "label": "billing" },
            { "text": "Where is my parcel?", "label": "shipping" },
        ] });
        operation(line, summary, written::<Report>())
            .noting("The examples are stored. It costs one request unit and the body's tokens.")
            .body(LessonBody::json_schema())
            .example(examples)
            .or_body_as(CSV_TYPES[0], of_type("string"))
            .query::<ColumnChoice>()
            .served_by(move |State(app), name, request| teach(app, name, kind, request))
    };
    let deleted = object([("name", of_type("string"), ""), ("deleted", of_type("boolean"), "")]);
    [
        teaching("PUT /v1/classifiers/{name}", "Learn a classifier, whole", LessonKind::Replace),
        teaching(
            "POST /v1/classifiers/{name}/examples",
            "Add examples and corrections",
            LessonKind::Add,
        ),
        operation("GET /v1/classifiers", "List the classifiers", written::<Listing>())
            .served_by(list),
        operation("GET /v1/classifiers/{name}", "A classifier's report", written::<Report>())
            .served_by(show),
        operation("DELETE /v1/classifiers/{name}", "Erase a classifier and its examples", deleted)
            .served_by(delete),
    ]
}

/// A name that is not UTF-8 is no classifier's, like the empty one.
fn name_of(name: Name) -> String {
    name.map(|Path(name)| name).unwrap_or_default()
}

fn lesson_body<'a>(parts: &Parts, bytes: &'a [u8]) -> Result<LessonBody<'a>, ApiError> {
    let media_type = parts.headers.get(header::CONTENT_TYPE).and_then(|it| it.to_str().ok());
    let media_type = media_type.unwrap_or_default().to_ascii_lowercase();
    if !CSV_TYPES.iter().any(|known| media_type.starts_with(known)) {
        return check_query(&parts.uri, &[]).map(|()| LessonBody::Json(bytes));
    }
    check_query(&parts.uri, &["text_column", "label_column"])?;
    let Query(ColumnChoice { text_column, label_column }) = Query::try_from_uri(&parts.uri)
        .map_err(|error| ApiError::InvalidRequest(error.body_text()))?;
    Ok(LessonBody::Csv(bytes, Columns { text: text_column, label: label_column }))
}

async fn teach(app: Arc<App>, name: Name, kind: LessonKind, request: Request) -> Reply {
    let caller = &authenticate(&app, request.headers(), false).await?;
    let mut request = Incoming::new(request, Some(&caller.organization));
    // The body's share of memory stands for what was parsed, until that is learnt.
    let mut _memory = None;
    let parsing = async {
        let classifiers = app.classifiers()?;
        let (bytes, memory) = request.read(&app).await?;
        _memory = Some(memory);
        classifiers.lesson(caller, &name_of(name), kind, lesson_body(&request.parts, &bytes)?).await
    };
    let parsed = parsing.await.map_err(Into::into);
    let Metered { result, policy, standing } = app.gate.serve(caller, parsed).await;
    let reply = |Taught { report, input_tokens }| {
        ([("x-input-tokens", input_tokens.to_string())], Json(report))
    };
    Ok(respond(Metered { result: result.map(reply), policy, standing }))
}

/// Serves a call that uses no model.
async fn unpriced<Body: Serialize>(
    app: &App,
    (uri, headers): (Uri, HeaderMap),
    reply: impl AsyncFnOnce(&Classifiers, &Caller) -> Result<Body, ApiError>,
) -> Reply {
    let caller = &authenticate(app, &headers, false).await?;
    let serving = app.gate.serve_unpriced(caller, async |_| {
        check_query(&uri, &[])?;
        reply(app.classifiers()?, caller).await.map(Json)
    });
    Ok(respond(serving.await))
}

async fn list(State(app): State<Arc<App>>, head: (Uri, HeaderMap)) -> Reply {
    unpriced(&app, head, async |classifiers, caller| classifiers.list(caller).await).await
}

async fn show(State(app): State<Arc<App>>, name: Name, head: (Uri, HeaderMap)) -> Reply {
    let name = name_of(name);
    unpriced(&app, head, async move |classifiers, caller| classifiers.show(caller, &name).await)
        .await
}

async fn delete(State(app): State<Arc<App>>, name: Name, head: (Uri, HeaderMap)) -> Reply {
    let name = name_of(name);
    unpriced(&app, head, async move |classifiers, caller| {
        classifiers.delete(caller, &name).await?;
        Ok(json!({ "name": name, "deleted": true }))
    })
    .await
}
