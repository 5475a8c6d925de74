use std::sync::atomic::Ordering;

use serde_json::{Value, json};
use weirgate_api::CAPABILITIES;

use super::{Desk, TICKETS};
use crate::harness::Server;

const CLASSIFY: &str = "batch in.csv --labels cats,dogs --out out.csv";

#[tokio::test]
async fn columns_and_order_are_kept_and_only_a_bad_row_fails() {
    let desk = Desk::new("").await;
    let pets = || ["cats", "dogs", "dogs"].into_iter().cycle().take(70);
    let mut rows: Vec<String> =
        pets().enumerate().map(|(id, it)| format!("{id},{it},old")).collect();
    rows[5] = format!("5,{},old", "x".repeat(20_001));
    rows[40] = "40,,old".to_owned();
    rows[41] = "41,cats, dogs,old".to_owned();
    desk.write("in.csv", format!("id,text,Label\n{}", rows.join("\n")));
    assert_eq!(desk.run(CLASSIFY).await.unwrap(), "out.csv: 70 rows, 3 failed\n");

    assert!(
        desk.read("out.csv")
            .starts_with("id,text,Label,result_label,probability,confidence,error\n")
    );
    let [ids, labels, errors] = [0, 3, 6].map(|index| desk.column("out.csv", index).split_off(1));
    for (id, pet) in pets().enumerate() {
        assert_eq!(ids[id], id.to_string());
        match [(5, "text: Too big"), (40, "no text"), (41, "line 43")].iter().find(|it| it.0 == id)
        {
            Some((_, cause)) => {
                assert!(labels[id].is_empty() && errors[id].contains(cause), "{errors:?}")
            }
            None => assert_eq!((&*labels[id], &*errors[id]), (pet, "")),
        }
    }
}

#[tokio::test]
async fn a_file_as_a_spreadsheet_saves_it_gives_the_same_output() {
    let desk = Desk::new("").await;
    desk.write("in.csv", TICKETS);
    desk.write(
        "saved.csv",
        "\u{feff}Pets;\r\n;\r\nid;text\r\n1;My cats, again\r\n;\r\n2;Two dogs\r\n3;More cats",
    );
    desk.run(CLASSIFY).await.unwrap();
    desk.run("batch saved.csv --labels cats,dogs").await.unwrap();
    assert_eq!(desk.read("saved-results.csv"), desk.read("out.csv"));
}

#[tokio::test]
async fn formulas_stay_text_in_kept_cells_names_and_results() {
    let desk = Desk::new("").await;
    desk.write("in.csv", "=sum,text\n-2.5,@cats\n+cmd|x,dogs\n");
    desk.run("batch in.csv --labels @cats,dogs --out out.csv").await.unwrap();
    assert_eq!(desk.column("out.csv", 0), ["'=sum", "-2.5", "'+cmd|x"]);
    assert_eq!(desk.column("out.csv", 1), ["text", "'@cats", "dogs"]);
    assert!(desk.read("out.csv").contains("'@cats,'@cats,"), "{}", desk.read("out.csv"));
}

#[tokio::test]
async fn an_output_that_was_cut_anywhere_is_resumed_to_the_same_bytes() {
    let desk = Desk::new("").await;
    desk.write("in.csv", "id,text\n1,\"Two\n\"\"cats\"\"\"\n2,\n3,dogs é\n");
    desk.write("tree.json", r#"{"tree": {"cats": "", "dogs": ""}}"#);
    for out in ["out.csv", "out.jsonl"] {
        let command =
            format!("batch in.csv --capability classify-tree --request tree.json -o {out}");
        desk.run(&command).await.unwrap();
        let whole = desk.read(out);
        assert!(!whole.contains("inference_ms"));
        let line_ends = whole.match_indices('\n').flat_map(|(at, _)| [at, at + 1]);
        for length in line_ends.chain([3, whole.find('é').unwrap() + 1]) {
            desk.write(out, &whole.as_bytes()[..length]);
            assert_eq!(desk.json(&command).await["failed"], 1);
            assert_eq!(desk.read(out), whole, "cut at {length}");
        }
        let calls = desk.server.networks.started_calls.load(Ordering::SeqCst);
        assert_eq!(desk.json(&command).await["resumed"], 3);
        assert_eq!(desk.server.networks.started_calls.load(Ordering::SeqCst), calls);
    }
}

#[tokio::test]
async fn an_output_of_anything_else_is_left_alone() {
    let desk = Desk::new("").await;
    desk.write("in.csv", TICKETS);
    desk.write("out.csv", "precious");
    desk.assert_refuses(CLASSIFY, "not from an earlier run").await;
    desk.assert_refuses("batch in.csv --labels a,b -o ./in.csv --overwrite", "input itself").await;
    assert_eq!(desk.read("out.csv"), "precious");

    desk.run(&format!("{CLASSIFY} --overwrite")).await.unwrap();
    let whole = desk.read("out.csv");
    desk.assert_refuses(&CLASSIFY.replace("dogs", "birds"), "another input, request").await;
    desk.write("in.csv", TICKETS.replace("More", "Less"));
    desk.assert_refuses(CLASSIFY, "another input, request").await;
    assert_eq!(desk.read("out.csv"), whole);
    desk.write("in.csv", TICKETS);
    desk.write("out.csv", whole.replace("2,Two", "2,Ten"));
    desk.assert_refuses(CLASSIFY, "has been changed").await;
}

#[tokio::test]
async fn what_would_fail_every_row_stops_the_run() {
    let mut desk = Desk::new("limits.labels = 2").await;
    desk.write("in.csv", TICKETS);
    for (options, cause) in [
        ("--labels a,b,c", "0 of 3 rows"),
        ("--capability classify", "say what to ask"),
        ("--capability yes-no", "not valid for yes-no"),
        ("--capability rate --labels a,b", "rate takes no labels"),
        (r#"--request {"text":"a"}"#, "each row supplies"),
        ("--labels a,b --text-column body", r#""id" (1), "text" (2)"#),
        ("--classifier absent", "0 of 3 rows"),
    ] {
        desk.assert_refuses(&format!("batch in.csv -o out.csv {options}"), cause).await;
    }
    desk.server.networks.fails.store(true, Ordering::SeqCst);
    desk.assert_refuses(CLASSIFY, "Inference failed").await;
    desk.key = "prod_sk-wrong".to_owned();
    desk.assert_refuses(CLASSIFY, "Incorrect API key").await;
    assert!(!desk.path("out.csv").exists());
}

#[tokio::test]
async fn groups_shrink_to_what_a_rate_limit_can_ever_admit() {
    let server = Server::start("limits.test.requests_per_minute = 10").await;
    let mut desk = Desk::at(server.clone()).await;
    desk.key = server.key(&server.organization(json!({})).await, "test").await;
    desk.write("in.csv", format!("text\n{}", "cats\n".repeat(24)));
    let ticking = async {
        loop {
            server.advance(std::time::Duration::from_mins(1));
            tokio::task::yield_now().await;
        }
    };
    let summary =
        tokio::select! { summary = desk.json(CLASSIFY) => summary, never = ticking => never };
    assert_eq!((&summary["rows"], &summary["failed"]), (&json!(24), &json!(0)));
}

#[tokio::test]
async fn every_capability_and_systemone_fill_their_columns() {
    let desk = Desk::new("").await;
    let samples =
        CAPABILITIES.map(|it| (it.name, it.sample.body(|_, typed| typed.to_owned()).unwrap()));
    let question =
        json!({ "type": "choice", "instructions": "Which?", "criteria": { "a": "", "b": "" } });
    let others = [
        ("systemone", json!({ "text": "a", "questions": { "a/b": question } })),
        ("yes-no", json!({ "text": "a", "statements": ["a", "b"] })),
    ];
    for (name, mut body) in samples.into_iter().chain(others) {
        let row = json!({ "text": body.as_object_mut().unwrap().remove("text") });
        desk.write("in.jsonl", format!("{row}\n{row}\n"));
        desk.write("request.json", body.to_string());
        let command = format!(
            "batch in.jsonl --capability {name} --request request.json -o o.csv --overwrite"
        );
        assert_eq!(desk.json(&command).await["failed"], 0);
        let first_result = desk.column("o.csv", if name == "answer" { 2 } else { 1 });
        let is_filled = !first_result[1].is_empty() && first_result[1] == first_result[2];
        assert!(is_filled, "{name}: {}", desk.read("o.csv"));
    }
}

#[tokio::test]
async fn jsonl_keeps_its_values_and_a_column_can_fill_a_field() {
    let desk = Desk::new("").await;
    desk.write(
        "in.jsonl",
        "{\"result\":[1],\"text\":\"=cats\",\"claim\":\"cats\"}\n{oops\n\
         {\"claim\":\"dogs\",\"text\":\"cats\"}",
    );
    desk.run("batch in.jsonl --capability yes-no --field statement=claim").await.unwrap();
    let rows: Vec<Value> =
        desk.read("in-results.jsonl").lines().map(|it| it.parse().unwrap()).collect();
    assert_eq!((&rows[0]["result"], &rows[0]["text"]), (&json!([1]), &json!("=cats")));
    assert_eq!(
        [0, 2].map(|index| rows[index]["result_result"]["answer"].as_bool()),
        [Some(true), Some(false)]
    );
    assert!(rows[1]["error"].as_str().unwrap().starts_with("line 2"));
}

#[tokio::test]
async fn a_folder_gives_a_row_for_each_document() {
    let desk = Desk::new("").await;
    desk.write("in/b/mail.eml", "From: a@example.com\nSubject: dogs\n\nTwo dogs");
    desk.write(
        "in/a.txt",
        "\u{feff}cats".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    desk.write("in/c.PNG", "no picture");
    desk.write("in/d.bin", b"\xc3\x28");
    desk.write("in/.hidden", "cats");
    for resumed in [0, 4] {
        assert_eq!(
            desk.json("batch in --labels cats,dogs -o in/out.csv").await["resumed"],
            resumed
        );
    }
    assert_eq!(desk.column("in/out.csv", 0), ["file", "a.txt", "b/mail.eml", "c.PNG", "d.bin"]);
    assert_eq!(desk.column("in/out.csv", 1), ["label", "cats", "dogs", "", ""]);
    let errors = desk.column("in/out.csv", 4);
    assert!(errors[3].contains("image is not usable") && errors[4].contains("not UTF-8"));
}
