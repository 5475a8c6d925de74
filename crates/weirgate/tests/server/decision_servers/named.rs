//! Calls that name a decision server's model.

use serde_json::{Value, json};

use super::fake::{FakeServer, Fault, QUESTION_TOKENS};
use super::{Front, engine_config, noul};

fn about_a_leak() -> Value {
    let trade =
        json!({ "type": "choice", "criteria": { "lock": null, "leak": { "of": "water" } } });
    json!({ "model": "judge", "state": "a leak", "questions": { "wet": noul("a leak"), "trade": trade } })
}

#[tokio::test]
async fn a_call_is_forwarded_in_a_form_that_the_server_takes_and_billed_at_its_prices() {
    for (kind, output, cost) in [("ollama", 2, "0.000208"), ("llama.cpp", 0, "0.0002")] {
        let front = Front::start(kind, "").await;
        let mut body = about_a_leak();
        // In a chat these keys would be files, a cache's id and a hosted tool.
        body["state"] = json!({ "file": "a/leak.pdf", "uuid": 7, "tools": [{ "type": "mcp" }] });
        body["keep_alive"] = json!(0);
        let mut reply = front.post("systemone", &body).await.ok();
        assert_eq!(reply["answers"].take()["trade"]["choice"], "leak");
        let usage = json!({ "input_tokens": 2 * QUESTION_TOKENS, "output_tokens": output });
        assert_eq!(reply, json!({ "model": "judge", "answers": null, "usage": usage }));
        let [sent] = &front.fake.take_requests()[..] else { panic!("not one call") };
        assert_eq!((&sent["model"], &sent["state"]), (&json!("nimble"), &body["state"]));
        assert_eq!(sent.get("keep_alive"), None);
        let call = &front.calls().await[0];
        assert_eq!((&call["model"], &call["estimated"]), (&json!("judge"), &json!(false)));
        assert_eq!(call["cost_usd"].as_str().unwrap().trim_end_matches('0'), cost);

        body["model"] = json!("jev-latest");
        assert_eq!(front.post("systemone", &body).await.ok()["model"], "decision-machine-1");
        assert!(front.question_counts().is_empty());
    }
}

#[tokio::test]
async fn decisions_are_translated_and_split_at_the_servers_limit() {
    let front = Front::start("ollama", "").await;
    let choices = json!([{ "value": true }, { "value": "true" }, { "value": "leak" }]);
    let levels = json!([{ "label": "low" }, { "label": "high", "description": "a leak" }]);
    let mut questions = vec![
        json!({ "type": "choice", "name": "same", "instructions": "Which?", "choices": choices }),
        json!({ "type": "score", "name": "same", "instructions": "How bad?", "levels": levels }),
    ];
    questions.resize(70, json!({ "type": "predicate", "instructions": "a fire" }));
    let body = json!({ "model": "judge", "input": "a leak", "questions": questions });
    let reply = front.post("decisions", &body).await.ok();
    let answers = &reply["answers"];
    assert_eq!(answers[0]["probabilities"][0], json!({ "value": true, "probability": 0.1 }));
    assert_eq!((&answers[0]["choice"], &answers[1]["score"]), (&json!("leak"), &json!(0.8)));
    assert_eq!(answers[69], json!({ "type": "predicate", "name": null, "probability": 0.1 }));
    assert_eq!(
        (&reply["model"], &reply["usage"]["total_tokens"]),
        (&json!("judge"), &json!(7_070))
    );
    assert_eq!(front.question_counts(), [64, 6]);
    assert_eq!(front.calls().await[0]["input_tokens"], 7_000);
}

#[tokio::test]
async fn questions_that_pass_a_body_or_a_context_together_are_asked_apart() {
    let front = Front::start("ollama", "").await;
    let long: Value = (0..20).map(|at| (at.to_string(), noul(&"word ".repeat(700)))).collect();
    front
        .post("systemone", &json!({ "model": "judge", "state": "a", "questions": long }))
        .await
        .ok();
    assert_eq!(front.question_counts(), [18, 2]);
    front.fake.spoil(|status, reply| {
        if reply["answers"].as_object().unwrap().len() > 1 {
            let error = "prompt 0 has 2400 tokens; expected 1–2048 (input is never truncated)";
            (*status, *reply) = (400, json!({ "error": error }));
        }
    });
    let reply = front.post("systemone", &about_a_leak()).await.ok();
    assert_eq!(
        (front.question_counts(), &reply["usage"]["input_tokens"]),
        (vec![2, 1, 1], &json!(200))
    );
}

#[tokio::test]
async fn a_failed_or_malformed_reply_is_free_and_missing_usage_is_estimated() {
    let front = Front::start("llama.cpp", "").await;
    let faults: [(Fault, _); 7] = [
        (|status, _| *status = 500, (502, "runner_error")),
        (|status, _| *status = 501, (400, "unsupported_request")),
        (|_, reply| reply["answers"] = json!("none"), (502, "runner_error")),
        (|_, reply| reply["answers"]["wet"]["noul"] = json!(7), (502, "runner_error")),
        (|_, reply| reply["answers"]["trade"]["choice"] = json!("roof"), (502, "runner_error")),
        (|_, reply| reply["answers"]["trade"]["probabilities"] = json!({}), (502, "runner_error")),
        (
            |status, reply| (*status, *reply) = (422, json!({ "code": "STATE_TRUNCATED" })),
            (400, "context_length_exceeded"),
        ),
    ];
    for (fault, expected) in faults {
        front.fake.spoil(fault);
        assert_eq!(front.post("systemone", &about_a_leak()).await.error(), expected);
    }
    assert!(front.calls().await.as_array().unwrap().iter().all(|call| call["input_tokens"] == 0));

    front.fake.spoil(|_, reply| reply["usage"] = Value::Null);
    let tokens =
        front.post("systemone", &about_a_leak()).await.ok()["usage"]["input_tokens"].take();
    let call = &front.calls().await[0];
    assert_eq!((&call["input_tokens"], &call["estimated"]), (&tokens, &json!(true)));
    assert!((15..60).contains(&tokens.as_u64().unwrap()), "{tokens}");
}

#[tokio::test]
async fn refusals_come_in_the_clients_shape() {
    let front = Front::start("ollama", "").await;
    let mut body = about_a_leak();
    body["questions"]["trade"]["criteria"] = (0..27).map(|at| (at.to_string(), "")).collect();
    let refused = front.post("systemone", &body).await;
    assert_eq!(refused.error(), (400, "invalid_request"));
    assert_eq!(refused.body["detail"][0]["msg"], "criteria must contain 2–26 candidates");
    assert_eq!(front.question_counts(), [2]);

    let part = json!({ "type": "image_url", "image_url": { "url": front.fake.url } });
    let with_address = json!([{ "role": "user", "content": [part] }]);
    for (field, value) in [("state", with_address), ("state", json!(7)), ("questions", json!({}))] {
        let mut body = about_a_leak();
        body[field] = value;
        assert_eq!(front.post("systemone", &body).await.body["detail"][0]["loc"][1], field);
    }
    let settings = json!({ "kind": "production", "models": ["decision-machine-1"] });
    let key = front.server.key_with(&front.organization, settings).await;
    let front = Front { key, ..front };
    assert_eq!(front.post("systemone", &about_a_leak()).await.error(), (404, "model_not_found"));
    assert!(front.question_counts().is_empty());
}

#[tokio::test]
async fn a_replica_that_answers_nonsense_is_passed_over() {
    let (good, bad) = (FakeServer::start("ollama").await, FakeServer::start("ollama").await);
    bad.spoil(|_, reply| reply["answers"] = json!({}));
    let engine = engine_config("ollama", &[&good.url, &bad.url]);
    let front = Front::of(&format!("models.builtin = false\n{engine}"), good).await;
    for number in 0..24 {
        let mut body = about_a_leak();
        body["state"] = json!(format!("leak {number}"));
        assert_eq!(front.post("systemone", &body).await.ok()["usage"]["input_tokens"], 200);
    }
    assert!(!bad.take_requests().is_empty());
}
