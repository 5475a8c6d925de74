//! `/mcp`: the capabilities and an organization's classifiers as tools. It keeps no session, so any
//! node takes any request.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::header;
use axum::response::Response;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, JsonObject,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
    ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::Value;
use weirgate_accounts::{Caller, Classifier};
use weirgate_api::schemas::of_type;
use weirgate_api::{ApiError, CAPABILITIES, Capability, Limits, MODEL};
use weirgate_meter::{Arrival, tenant_of};

use super::Route;
use crate::app::App;
use crate::http::auth::authenticate;
use crate::http::body::Incoming;
use crate::http::failure::{HttpError, body_of};
use crate::http::openapi::{Group, Operation};

const CLASSIFIER_PREFIX: &str = "classify_";
/// What a classifier's tool takes of `classify`'s fields.
const CLASSIFIER_FIELDS: [&str; 4] = ["text", "texts", "image", "document"];

/// Serves one request.
#[derive(Clone)]
struct Tools {
    app: Arc<App>,
    caller: Caller,
    arrival: Arrival,
    body_bytes: usize,
}

pub fn route() -> Route {
    let summary = "The capabilities and your classifiers, as MCP tools";
    Operation::new(Group::Compatible, "POST /mcp", summary, of_type("object"))
        .noting("Streamable HTTP, without sessions. A tool's call is metered as its route's is.")
        .body(of_type("object"))
        .served_by(serve)
}

async fn serve(State(app): State<Arc<App>>, request: Request) -> Result<Response, HttpError> {
    let caller = authenticate(&app, request.headers(), false).await?;
    let mut incoming = Incoming::new(request, Some(&caller.organization));
    let (body, _memory) = incoming.read(&app).await?;
    incoming.parts.headers.remove(header::CONTENT_ENCODING);
    let arrival = Arrival::current().ok_or(ApiError::Internal)?;
    let tools = Tools { app, caller, arrival, body_bytes: body.len() };
    // A page that is rebound to this host still lacks a key.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(body.len().max(1))
        .disable_allowed_hosts()
        .disable_allowed_origins();
    // Dropped when the client leaves, which ends the tool's call.
    let _running = config.cancellation_token.clone().drop_guard();
    let sessions = Arc::new(NeverSessionManager::default());
    let service = StreamableHttpService::new(move || Ok(tools.clone()), sessions, config);
    let response = service.handle(Request::from_parts(incoming.parts, Body::from(body))).await;
    let (parts, body) = response.into_parts();
    let body = axum::body::to_bytes(Body::new(body), usize::MAX).await;
    Ok(Response::from_parts(parts, body.map_err(|_| ApiError::Internal)?.into()))
}

fn tool(name: String, description: String, schema: Value) -> Tool {
    let Value::Object(schema) = schema else {
        return Tool::new(name, description, JsonObject::new());
    };
    let annotations = ToolAnnotations::new().read_only(true).open_world(false);
    Tool::new(name, description, schema).with_annotations(annotations)
}

fn of_capability(capability: &Capability, limits: &Limits) -> Tool {
    let example = capability.sample.body(|_, example| example.to_owned()).unwrap_or_default();
    let description = format!("{}\n\nFor example: {example}", capability.summary);
    let mut schema = capability.request_schema(limits);
    if schema.to_string().contains("\"$ref\"") {
        schema["$defs"] = weirgate_api::named_schemas();
        let local = schema.to_string().replace("#/components/schemas/", "#/$defs/");
        schema = serde_json::from_str(&local).unwrap_or(schema);
    }
    tool(capability.name.to_owned(), description, schema)
}

fn of_classifier(classifier: &Classifier, mut schema: Value) -> Tool {
    let Classifier { name, label_count, example_count, .. } = classifier;
    if let Some(fields) = schema["properties"].as_object_mut() {
        fields.retain(|field, _| CLASSIFIER_FIELDS.contains(&field.as_str()));
    }
    let description = format!(
        "Pick one of {label_count} labels with your classifier \"{name}\", which was learnt from \
         {example_count} examples."
    );
    tool(format!("{CLASSIFIER_PREFIX}{name}"), description, schema)
}

impl Tools {
    async fn list(&self) -> Result<Vec<Tool>, ApiError> {
        let Self { app, caller, .. } = self;
        let Some(service) = app.service.as_ref().filter(|_| caller.may_call(MODEL)) else {
            return Ok(Vec::new());
        };
        let mut tools = Vec::from(CAPABILITIES.map(|it| of_capability(it, &service.limits)));
        if let (Ok(_), Some(classify)) = (app.classifiers(), Capability::named("classify")) {
            let classifiers = app.accounts.classifiers(caller.organization.id).await?;
            let schema = classify.request_schema(&service.limits);
            tools.extend(classifiers.iter().map(|it| of_classifier(it, schema.clone())));
        }
        Ok(tools)
    }

    async fn call(&self, capability: &'static Capability, body: Value) -> Result<Value, ApiError> {
        let Self { app, caller, body_bytes, .. } = self;
        let parsing = async {
            let parse = |limits: &Limits| capability.parse(body, limits);
            app.service_for(MODEL)?.parse(tenant_of(&caller.organization), *body_bytes, parse).await
        };
        let answer = app.gate.serve(caller, parsing.await.map_err(Into::into)).await.result?;
        serde_json::from_slice(&answer.body).map_err(|_| ApiError::Internal)
    }
}

impl ServerHandler for Tools {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("weirgate", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let listing = self.app.gate.serve_unpriced(&self.caller, async |_| self.list().await);
        let tools = self.arrival.clone().around(listing).await.result;
        tools
            .map(ListToolsResult::with_all_items)
            .map_err(|error| ErrorData::internal_error(error.to_string(), Some(body_of(&error))))
    }

    /// A refusal is the tool's result, so that the model which called it can read why.
    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let mut body = request.arguments.unwrap_or_default();
        let name = match request.name.strip_prefix(CLASSIFIER_PREFIX) {
            Some(classifier) => {
                body.insert("classifier".to_owned(), classifier.into());
                "classify"
            }
            None => &request.name,
        };
        let unknown = || ErrorData::invalid_params("Unknown tool. tools/list has them all.", None);
        let calling = self.call(Capability::named(name).ok_or_else(unknown)?, body.into());
        let result =
            match context.ct.run_until_cancelled(self.arrival.clone().around(calling)).await {
                Some(Ok(reply)) => CallToolResult::structured(reply),
                Some(Err(error)) => CallToolResult::structured_error(body_of(&error)),
                None => return Err(ErrorData::internal_error("The call was cancelled.", None)),
            };
        Ok(result.into())
    }
}
