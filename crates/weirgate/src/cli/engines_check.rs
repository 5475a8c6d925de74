//! `weirgate engines check`: calls each replica, and says what works and which flag is missing.

use std::fmt::Write;
use std::sync::Arc;

use axum::http::HeaderMap;
use serde_json::{Map, Value, json};
use weirgate_engines::{
    CHAT, COMPLETIONS, Call, Counts, Dialect, EMBEDDINGS, Engine, EngineError, EngineSettings,
    Kind, MESSAGES, RESPONSES, Request, SYSTEM_ONE,
};

use super::CliError;
use crate::config::Config;

/// Engines cache whole blocks of a prompt, so a short one would show no cached tokens.
const PROMPT_SENTENCES: usize = 30;

struct Replica {
    engine: Arc<Engine>,
    kind: Kind,
    report: String,
    is_working: bool,
}

/// Fails if some replica can neither chat nor embed, or is a decision server and does not decide.
pub async fn run(config: &Config) -> Result<String, CliError> {
    if config.engines.is_empty() {
        return Err(CliError::Refused(
            "the config has no [[engines]]; name it with --config".to_owned(),
        ));
    }
    let mut report = String::new();
    let mut are_all_working = true;
    for configured in &config.engines {
        let settings =
            configured.settings(crate::config::secret_from_environment, config.slots.wait)?;
        for url in &settings.urls {
            let engine =
                Engine::new(EngineSettings { urls: vec![url.clone()], ..settings.clone() })?;
            let heading = format!("{} at {}\n", settings.model, url.as_str());
            let mut replica =
                Replica { engine, kind: settings.kind, report: heading, is_working: false };
            match settings.systemone {
                true => replica.check_decisions().await,
                false => replica.check().await,
            }
            are_all_working &= replica.is_working;
            report += &replica.report;
        }
    }
    if are_all_working {
        Ok(report)
    } else {
        Err(CliError::Refused(format!("some replicas do not work\n{}", report.trim_end())))
    }
}

fn explain(error: &EngineError) -> String {
    match error {
        EngineError::NoReplica => {
            "it cannot be reached. Is it running, and is its URL (and certificate) right?"
                .to_owned()
        }
        EngineError::Status(401 | 403) => "it wants another key. Set api_key_env.".to_owned(),
        EngineError::NoRoute | EngineError::Status(404) => {
            "not served. If it should be, check the URL, upstream_model and the engine's flags."
                .to_owned()
        }
        EngineError::Refused(message) | EngineError::ContextFull(message) => {
            format!("refused: {message:?}")
        }
        other => format!("{other}."),
    }
}

impl Replica {
    fn say(&mut self, is_fine: bool, subject: &str, finding: &str) {
        let _ =
            writeln!(self.report, "  {:<4}{subject}: {finding}", if is_fine { "ok" } else { "no" });
    }

    fn call(&self, dialect: &'static dyn Dialect, mut body: Value) -> Result<Call, EngineError> {
        body["model"] = json!("check");
        let request = Request::parse(dialect, body.to_string().into_bytes());
        request
            .and_then(|request| self.engine.prepare(request, 0, &HeaderMap::new()))
            .map_err(|error| EngineError::Refused(error.0))
    }

    async fn try_route(
        &mut self,
        dialect: &'static dyn Dialect,
        body: Value,
    ) -> Result<Counts, EngineError> {
        let counts = async { Ok(self.call(dialect, body)?.whole(|_| {}).await?.counts) }.await;
        self.say_of_route(dialect, &counts);
        counts
    }

    fn say_of_route(&mut self, dialect: &dyn Dialect, counts: &Result<Counts, EngineError>) {
        let finding =
            counts.as_ref().map_or_else(explain, |counts| match counts.is_input_estimated {
                true => "works, but reports no usage, so its bills are estimates.".to_owned(),
                false => "works, and reports its usage.".to_owned(),
            });
        self.say(counts.is_ok(), &format!("/v1{}", dialect.path()), &finding);
    }

    async fn decide(&self, questions: Value) -> Result<Counts, EngineError> {
        let state = json!("The tide came in over the sand.");
        let questions: Map<String, Value> = serde_json::from_value(questions).unwrap_or_default();
        let call = Request::of_questions(&state, &questions)
            .and_then(|request| self.engine.prepare_decision(request, 0))
            .map_err(|error| EngineError::Refused(error.0))?;
        Ok(call.decide(|_| {}).await?.counts)
    }

    /// A question of each type, and then a choice as large as it will be sent.
    async fn check_decisions(&mut self) {
        let choice = |count: usize| {
            let hours: Value = (1..=count).map(|hour| (hour.to_string(), Value::Null)).collect();
            json!({ "type": "choice", "instructions": "At which hour?", "criteria": hours })
        };
        let sea = json!({ "type": "noul", "instructions": "Is it about the sea?" });
        let mood = json!({ "type": "score", "instructions": "How?", "criteria": ["calm", "wild"] });
        let counts = self.decide(json!({ "sea": sea, "hour": choice(2), "mood": mood })).await;
        self.say_of_route(&SYSTEM_ONE, &counts);
        self.is_working = counts.is_ok();
        if counts == Err(EngineError::NoRoute) {
            let advice = "It needs a decision model, on Ollama 0.35 or later, a llama.cpp that has \
                          the route, or ollaya.";
            self.say(false, "decisions", advice);
        } else if self.is_working {
            let most = self.engine.settings().max_options;
            match self.decide(json!({ "hour": choice(most) })).await {
                Ok(_) => self.say(true, "options", &format!("a choice of {most} works.")),
                Err(error) => {
                    let cause = explain(&error);
                    self.say(false, "options", &format!("{cause} Set max_options below {most}."));
                }
            }
        }
    }

    async fn check(&mut self) {
        let messages = json!([{
            "role": "user",
                "content": "The tide came in over the sand. ".repeat(PROMPT_SENTENCES) + "Go on."
        }]);
        match self.try_route(&CHAT, json!({ "messages": messages, "max_tokens": 4 })).await {
            Ok(_) => {
                self.is_working = true;
                self.check_stream(json!({ "messages": messages, "max_tokens": 4, "stream": true }))
                    .await;
            }
            Err(EngineError::NoReplica | EngineError::Timeout) => return,
            Err(_) => {}
        }
        let greeting = json!([{ "role": "user", "content": "Hello" }]);
        let _ = self.try_route(&COMPLETIONS, json!({ "prompt": "Hello", "max_tokens": 1 })).await;
        let _ =
            self.try_route(&RESPONSES, json!({ "input": "Hello", "max_output_tokens": 16 })).await;
        let _ = self.try_route(&MESSAGES, json!({ "messages": greeting, "max_tokens": 1 })).await;
        self.is_working |= self.try_route(&EMBEDDINGS, json!({ "input": "Hello" })).await.is_ok();
    }

    /// It repeats the first call's prompt, which should now be cached.
    async fn check_stream(&mut self, body: Value) {
        let read = async {
            let mut events = self.call(&CHAT, body)?.stream(|_| {}).await?;
            let mut counts = Vec::new();
            // The gateway cuts a stream off at its cap, so this ends.
            loop {
                let event = events.next().await?;
                counts.push(event.counts);
                if event.is_last {
                    return Ok((event.counts, counts));
                }
            }
        };
        let (last, all) = match read.await {
            Ok(read) => read,
            Err(error) => return self.say(false, "streams", &explain(&error)),
        };
        let has_running_counts = all
            .iter()
            .find(|counts| counts.output > 0)
            .is_some_and(|counts| !counts.is_output_estimated);
        match (last.is_input_estimated, has_running_counts) {
            (true, _) => {
                self.say(false, "streams", "they report no usage, so their bills are estimates.")
            }
            (false, false) => self.say(
                true,
                "streams",
                "they report usage at the end; one that is cut short is estimated.",
            ),
            (false, true) => self.say(
                true,
                "streams",
                "they report usage as they go, so one that is cut short is exact too.",
            ),
        }
        let advice = match self.kind {
            _ if last.cached > 0 => {
                return self.say(
                    true,
                    "cached tokens",
                    "reported, and charged at the cached price.",
                );
            }
            Kind::Vllm => {
                "Start vLLM with --enable-prompt-tokens-details, and with prefix caching on."
            }
            Kind::Sglang => "Start SGLang with --enable-cache-report.",
            Kind::LlamaCpp => "Use a newer llama.cpp, and do not start it with --no-cache-prompt.",
            Kind::Ollama => "Older releases of Ollama never report them.",
            Kind::OpenAi => "It must fill usage.prompt_tokens_details.cached_tokens.",
        };
        self.say(
            false,
            "cached tokens",
            &format!(
                "none reported for a repeated prompt, so prompts are charged in full. {advice}"
            ),
        );
    }
}
