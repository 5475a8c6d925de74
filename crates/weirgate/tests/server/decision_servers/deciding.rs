//! A decision server as `[decisions] engine`.

use serde_json::{Value, json};

use super::fake::FakeServer;
use super::{Front, engine_config, noul};
use crate::harness::Reply;

const ALONE: &str = "[decisions]\nengine = 'judge'\n";

impl Front {
    async fn decide(&self, capability: &str, body: Value) -> Reply {
        self.server.decide(&self.key, capability, body).await
    }
}

#[tokio::test]
async fn it_takes_four_capabilities_with_a_call_for_each_text() {
    let front = Front::start("llama.cpp", ALONE).await;
    let body = json!({ "text": "a leak", "statements": ["a fire", "a leak"], "when_true": "wet" });
    let reply = front.decide("yes-no", body).await;
    assert_eq!(reply.header("x-decided-by"), Some("engine"));
    let results = &reply.ok()["results"];
    assert_eq!([&results[0]["probability"], &results[1]["probability"]], [0.1, 0.9]);
    let [sent] = &front.fake.take_requests()[..] else { panic!("not one call") };
    assert_eq!(sent["questions"]["statement"]["criteria"], json!({ "true": "wet" }));

    let body = json!({ "texts": ["a leak", "a fire"], "labels": ["fire", "leak"] });
    let results = &front.decide("classify", body).await.ok()["results"];
    assert_eq!([&results[0]["label"], &results[1]["label"]], ["leak", "fire"]);
    let body = json!({ "text": "a leak", "scale": ["dry", "leak"] });
    assert_eq!(front.decide("rate", body).await.ok()["score"], 0.8);
    assert_eq!(front.question_counts(), [1, 1, 1]);

    let rooms = json!({ "roof": "", "pipes": { "labels": { "drain": "", "leak": "" } } });
    let tree = json!({ "car": "", "home": { "labels": rooms } });
    let walked =
        front.decide("classify-tree", json!({ "text": "home pipes leak", "tree": tree })).await;
    assert_eq!(walked.ok()["path"], json!(["home", "pipes", "leak"]));
    let answered = front.decide("answer", json!({ "text": "a leak", "question": "What?" })).await;
    assert_eq!(answered.header("x-decided-by"), Some("builtin"));
    assert_eq!(front.question_counts(), [1, 1, 1]);
    assert_eq!(front.calls().await[1]["model"], "decision-machine-1");
}

#[tokio::test]
async fn more_labels_than_the_server_takes_meet_in_groups() {
    // In groups of ten, the last label stands alone, and goes straight to the second round.
    let servers = [("ollama", "", 4), ("llama.cpp", "", 2), ("ollama", "max_options = 10", 9)];
    for (kind, limit, group_count) in servers {
        let front = Front::start(kind, &format!("{limit}\n{ALONE}")).await;
        let name = |number| if number == 47 { "zebra".into() } else { format!("kind{number}") };
        let labels: Value = (0..91).map(|number| (name(number), "")).collect();
        let result = front.decide("classify", json!({ "text": "a zebra", "labels": labels })).await;
        let result = result.ok();
        assert_eq!(result["label"], "zebra");
        assert_eq!(result["scores"].as_object().unwrap().len(), 91);
        assert_eq!(front.question_counts(), [group_count, 1]);
    }
}

#[tokio::test]
async fn a_questionnaire_goes_in_one_call_and_in_its_callers_words() {
    let front = Front::start("llama.cpp", ALONE).await;
    let state = json!({ "report": { "says": "yes, a leak", "floor": 3 } });
    let questions = json!({
        "wet": noul("a leak"),
        "sure": { "type": "choice", "instructions": "Is it?", "criteria": { "no": null, "yes": null } },
        "how": { "type": "score", "instructions": { "ask": "How bad?" }, "criteria": ["dry", "leak"] },
    });
    let reply = front.post("systemone", &json!({ "state": state, "questions": questions })).await;
    let answers = &reply.ok()["answers"];
    assert_eq!(answers["sure"]["probabilities"], json!({ "no": 0.2, "yes": 0.8 }));
    assert_eq!([&answers["wet"]["noul"], &answers["how"]["score"]], [0.9, 0.8]);
    let expected = json!({ "model": "nimble", "state": state, "questions": questions });
    assert_eq!(front.fake.take_requests(), [expected]);
}

#[tokio::test]
async fn only_unsure_questions_escalate_and_a_failure_leaves_the_built_in_answers() {
    let front = Front::start("ollama", &format!("{ALONE}escalate_below = 0.3")).await;
    // The fake networks cannot tell options apart of which the text has none.
    let unsure = json!({ "type": "choice", "criteria": { "cats": null, "dogs": null } });
    let questions = json!({ "first": unsure, "sure": noul("leak"), "second": unsure });
    let body = json!({ "state": "a leak", "questions": questions });
    let reply = front.post("systemone", &body).await;
    assert_eq!(reply.header("x-decided-by"), Some("builtin, engine"));
    assert_eq!(reply.ok()["answers"]["second"]["probabilities"]["cats"], 0.8);
    let [sent] = &front.fake.take_requests()[..] else { panic!("not one call") };
    assert!(sent["questions"].as_object().unwrap().keys().eq(["first", "second"]));

    front.fake.spoil(|status, _| *status = 500);
    let reply = front.post("systemone", &body).await;
    assert_eq!((reply.status, reply.header("x-decided-by")), (200, Some("builtin")));
}

#[tokio::test]
async fn without_the_built_in_models_the_other_capabilities_are_refused() {
    let fake = FakeServer::start("ollama").await;
    let engine = engine_config("ollama", &[&fake.url]);
    let front = Front::of(&format!("models.builtin = false\n{engine}{ALONE}"), fake).await;
    assert_eq!(front.server.ask(&front.key).await.ok()["probability"], 0.9);
    let answered = front.decide("answer", json!({ "text": "a leak", "question": "What?" })).await;
    assert_eq!(answered.error(), (400, "unsupported_request"));
    front.fake.spoil(|status, _| *status = 500);
    assert_eq!(front.server.ask(&front.key).await.error(), (502, "runner_error"));
}
