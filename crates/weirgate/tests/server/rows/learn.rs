use serde_json::{Value, json};

use super::{Desk, TICKETS};

const LABELLED: &str = "text,label\nMy cats,cats\nOld cats,Cats\nTwo dogs,dogs\nBig dogs,dogs\n";

async fn stored(desk: &Desk, name: &str) -> Value {
    desk.server.call(&desk.key, &format!("GET /v1/classifiers/{name}"), "").await.ok()
}

#[tokio::test]
async fn a_file_becomes_a_classifier_that_batch_and_eval_use() {
    let desk = Desk::new("").await;
    desk.write("pets(1).csv", format!("{LABELLED}More cats,\n,dogs\n"));
    let printed = desk.run("learn pets(1).csv").await.unwrap();
    for part in
        ["4 examples of 2 labels", "1 without a label", "line 6", "1 without a text: line 7"]
    {
        assert!(printed.contains(part), "{printed}");
    }
    assert_eq!(stored(&desk, "pets-1").await["examples_by_label"], json!({ "cats": 2, "dogs": 2 }));

    desk.write("in.csv", TICKETS);
    let batch = "batch in.csv --classifier pets-1";
    assert_eq!(desk.json(batch).await["failed"], 0);
    desk.write("more.jsonl", r#"{"words": "Wet dogs", "kind": "dogs"}"#);
    let added = "learn more.jsonl --name pets-1 --add --text-column words --label-column kind";
    assert_eq!(desk.json(added).await["example_count"], 5);
    desk.assert_refuses(batch, "classifier version").await;

    desk.write("cases.csv", "text,label\ncats,CATS\ncats,dogs\ncats,birds\n");
    let report = desk.json("eval cases.csv --classifier pets-1").await;
    assert_eq!(json!([report["accuracy"], report["refused"]]), json!([1.0 / 3.0, 0]));
}

#[tokio::test]
async fn a_file_over_the_body_limit_goes_in_parts_and_a_bad_row_is_named_by_its_line() {
    let desk = Desk::new("limits.body_bytes = 1000").await;
    let rows: String =
        (0..60).map(|number| format!("Pet number {number},{}\n", number / 30)).collect();
    desk.write("pets.csv", format!("text,label\n{rows}"));
    let report = desk.json("learn pets.csv").await;
    assert_eq!(report["examples_by_label"], json!({ "0": 30, "1": 30 }));
    assert!(report["version"].as_u64() > Some(2));

    let desk = Desk::new("").await;
    desk.write("pets.csv", format!("{LABELLED}\n{},cats\n", "x".repeat(20_001)));
    desk.assert_refuses("learn pets.csv", "line 7: text").await;
}

#[tokio::test]
async fn a_teacher_labels_the_rows_that_it_is_sure_of() {
    let desk = Desk::new("").await;
    desk.write("pets.csv", "text\nMy cats\nTwo dogs\nA bird\nMore cats\n");
    desk.assert_refuses("learn pets.csv --teacher", "no column is named \"label\"").await;
    let report = desk.json("learn pets.csv --teacher --labels cats,dogs").await;
    assert_eq!(report["examples_by_label"], json!({ "cats": 2, "dogs": 1 }));
    assert_eq!(json!([report["teacher"]["kept"], report["unlabelled_lines"]]), json!([3, [4]]));
}

#[tokio::test]
async fn an_engine_that_only_takes_escalations_teaches_every_row() {
    let (engine, requests) =
        crate::consultation::scripted_engine(|_| json!({ "answer": "A" })).await;
    let desk = Desk::new("").await;
    desk.write(
        "config.toml",
        format!("{engine}\n[decisions]\nengine = 'big'\nescalate_below = 0.1"),
    );
    desk.write("pets.csv", format!("{LABELLED}More dogs,\nWet dogs,\n"));
    let report =
        desk.json("learn pets.csv --config config.toml --teacher --min-probability 0.7").await;
    assert_eq!(json!([report["teacher"]["tier"], requests.lock().len()]), json!(["engine", 2]));
    assert_eq!(report["examples_by_label"], json!({ "cats": 4, "dogs": 2 }));
}
