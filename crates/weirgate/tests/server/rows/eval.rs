use serde_json::json;

use super::Desk;

#[tokio::test]
async fn a_table_is_classified_among_its_own_labels_and_a_refused_row_counts() {
    let desk = Desk::new("").await;
    desk.write(
        "in.csv",
        "Pets\n\nText;Label\nMy cats;cats\nTwo dogs;dogs\n;dogs\nMore cats;Cats\nTotal;\n",
    );
    let report = desk.json("eval in.csv").await;
    assert_eq!(
        json!([report["cases"], report["accuracy"], report["refused"]]),
        json!([4, 0.75, 1])
    );
    assert!(desk.run("eval in.csv").await.unwrap().contains("line 6: text: Too small"));
    desk.assert_refuses("eval in.csv --labels cats,birds", "line 5: expected is \"dogs\"").await;

    desk.write("in.csv", "note,is_cat\nMy cats,YES\nTwo dogs,0\n");
    let options = r#"--capability yes-no --request {"statement":"cats"}"#;
    let command = format!("eval in.csv {options} --text-column note --expected-column is_cat");
    assert_eq!(desk.json(&command).await["accuracy"], 1.0);
}

#[tokio::test]
async fn a_refused_case_of_jsonl_is_named_and_the_others_run() {
    let desk = Desk::new("").await;
    let case = |text: &str| {
        let request = json!({ "text": text, "statement": "cats" });
        json!({ "capability": "yes-no", "request": request, "expected": true }).to_string()
    };
    desk.write("in.jsonl", [case("cats"), case(""), case("cats"), case("cats")].join("\n"));
    let report = desk.json("eval in.jsonl").await;
    assert_eq!(json!([report["accuracy"], report["refusals"][0]["line"]]), json!([0.75, 2]));
    desk.write("in.jsonl", case(""));
    desk.assert_refuses("eval in.jsonl", "every case was refused").await;
}
