//! An engine's errors reach the caller as what they are, and what is no answer is free.

use serde_json::{Value, json};

use super::{Gateway, Script, events};
use crate::harness::request;

fn body(is_stream: bool) -> Value {
    json!({ "model": "smol", "input": "a", "stream": is_stream })
}

#[tokio::test]
async fn a_200_that_is_no_answer_is_a_free_502() {
    let gateway = Gateway::start("vllm", "", Script::words(0, 0)).await;
    let empty = r#"{"choices":[],"data":[],"usage":{"prompt_tokens":9,"input_tokens":9}}"#;
    for path in ["chat/completions", "completions", "embeddings", "responses", "messages"] {
        for reply in ["{}", r#"{"detail":"Not Found"}"#, r#"{"object":"error"}"#, empty, "[DONE]"] {
            for is_stream in [false, true] {
                let events = format!("data: {reply}\n\ndata: [DONE]\n\n");
                gateway.engine.play(Script::fixed(200, if is_stream { &events } else { reply }));
                let failed = gateway.post(&format!("POST /v1/{path}"), &body(is_stream)).await;
                assert_eq!(failed.error(), (502, "runner_error"), "{path} {reply} {is_stream}");
            }
        }
    }
    assert_eq!(gateway.account().await["balance_usd"], "10.00");
}

#[tokio::test]
async fn each_kind_of_failure_has_its_own_status() {
    let gateway = Gateway::start("llama.cpp", "", Script::words(0, 0)).await;
    let (mistake, full) = ((400, "invalid_request"), (400, "context_length_exceeded"));
    for (status, message, expected) in [
        (500, "Failed to parse messages: Missing 'role' in message: context length", mistake),
        (500, "Error: Jinja Exception: Conversation roles must alternate", mistake),
        (400, "request (9 tokens) exceeds the available context size (8 tokens)", full),
        (400, "The input (9 tokens) is longer than the model's context length (8 tokens).", full),
        (500, "the input length exceeds the context length", full),
        (500, "Compute error.", (502, "runner_error")),
        (404, "model 'smol.gguf' not found", (502, "runner_error")),
        (404, "File Not Found", (400, "unsupported_request")),
        (501, "This server does not support embeddings.", (400, "unsupported_request")),
        (429, "slow down", (429, "rate_limited")),
    ] {
        gateway.engine.play(Script::fixed(status, json!({ "error": { "message": message } })));
        for is_stream in [false, true] {
            let reply = gateway.post("POST /v1/responses", &body(is_stream)).await;
            assert_eq!(reply.error(), expected, "{message}");
            assert_eq!(reply.message() == message, expected == mistake || expected == full);
            assert_eq!(reply.header("retry-after"), (status == 429).then_some("17"));
        }
    }
    assert_eq!(gateway.account().await["balance_usd"], "10.00");
}

#[tokio::test]
async fn codex_hears_of_a_full_context_in_the_event_that_it_reads() {
    let script = Script::fixed(400, "request exceeds the available context size");
    let gateway = Gateway::start("llama.cpp", "", script).await;
    let mut sent = request(&gateway.key, "POST /v1/responses", body(true).to_string());
    sent.headers_mut().insert("originator", "codex_cli_rs".try_into().unwrap());
    let failed = events(&gateway.server.send(sent).await).remove(0);
    assert_eq!(failed["type"], "response.failed");
    assert_eq!(failed["response"]["error"]["code"], "context_length_exceeded");
}
