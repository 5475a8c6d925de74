//! The binary's commands, on the store of a server that runs in this process.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::harness::Server;

/// Standard output, or standard error if the command fails.
pub fn weirgate(folder: &Path, arguments: &str) -> Result<String, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_weirgate"));
    let output = command
        .current_dir(folder)
        .args(["--data-dir", "."])
        .args(arguments.split(' '))
        .output()
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

fn json(folder: &Path, arguments: &str) -> Value {
    serde_json::from_str(&weirgate(folder, &format!("{arguments} --json")).unwrap()).unwrap()
}

#[tokio::test]
async fn access_is_sold_from_the_command_line() {
    let server = Server::start("billing.status_lifetime = '100y'").await;
    let folder = server.folder.path();
    weirgate(folder, "org create Acme").unwrap();
    let created = json(folder, "key create Acme --name app");
    weirgate(folder, "pay Acme 25 --reference inv/7").unwrap();
    weirgate(folder, "refund inv/7 --amount 5 --reference back").unwrap();
    server.ask(created["key"].as_str().unwrap()).await.ok();

    assert_eq!(json(folder, "org show org_1")["balance_usd"], "19.99999176");
    let table = weirgate(folder, "usage --group-by org").unwrap();
    assert!(
        table.contains("Acme") && table.lines().last().unwrap().contains("0.00000824"),
        "{table}"
    );
    assert!(weirgate(folder, "usage Acme --csv").unwrap().starts_with("day,calls,"));
    assert!(weirgate(folder, "pay Acme 1,000 --reference x").unwrap_err().contains("amount_usd"));
    assert!(weirgate(folder, "key list Nobody").unwrap_err().contains("No organization"));
    assert_eq!(json(folder, "audit")["data"][0]["actor"], "command line");
}

#[tokio::test]
async fn a_lost_admin_token_is_replaced() {
    let server = Server::start("").await;
    let lost = json(server.folder.path(), "token create");
    let new = json(server.folder.path(), "token replace");
    for (token, status) in [(lost, 401), (new, 200)] {
        assert_eq!(
            server.call(token["token"].as_str().unwrap(), "GET /admin/v1/orgs", "").await.status,
            status
        );
    }
}

#[tokio::test]
async fn a_backup_restores_and_never_overwrites() {
    let server = Server::start("").await;
    let key = server.unmetered_key().await;
    weirgate(server.folder.path(), "backup copy.db").unwrap();
    assert!(
        weirgate(server.folder.path(), "backup copy.db").unwrap_err().contains("already exists")
    );

    let folder = tempfile::tempdir().unwrap();
    std::fs::copy(server.folder.path().join("copy.db"), folder.path().join("weirgate.db")).unwrap();
    Server::start_without_models("", folder).await.call(&key, "GET /v1/account", "").await.ok();
}

#[test]
fn mistakes_in_files_are_reported_with_their_line() {
    let folder = tempfile::tempdir().unwrap();
    let case = r#"{"capability":"Classify","request":{"text":"a","labels":["x","y"]},"expected":"#;
    for (arguments, content, parts) in [
        (
            "serve --config file",
            "\u{feff}[slots]\r\ncuont = 2\r\n".to_owned(),
            ["line 2", "unknown field `cuont`"],
        ),
        (
            "serve --config file",
            "[limits.test]\n\nrequests_per_minute = 0".to_owned(),
            ["line 3", "from 1 to"],
        ),
        (
            "eval file",
            format!("\u{feff}{case}\"X\"}}\r\n\r\n{case}\"z\"}}\r\n"),
            ["line 3", "not a possible answer"],
        ),
        ("org list", String::new(), ["holds no store", "--data-dir"]),
    ] {
        std::fs::write(folder.path().join("file"), content).unwrap();
        let message = weirgate(folder.path(), arguments).unwrap_err();
        assert!(parts.iter().all(|part| message.contains(part)), "{message}");
    }
    assert!(weirgate(folder.path(), "completions bash").unwrap().contains("--tier-override"));
}

#[test]
fn a_wrong_profile_or_case_is_named_and_another_model_is_warned_of() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    let refusal = |arguments| weirgate(folder.path(), arguments).unwrap_err();
    let request = serde_json::json!({ "text": "Hello", "statement": "It is a greeting." });
    let case = serde_json::json!({ "capability": "yes-no", "request": request, "expected": true });
    write("good.jsonl", &case.to_string());
    write("bad.jsonl", "{}");
    assert!(refusal("fit good.jsonl bad.jsonl --out new.toml").contains("bad.jsonl: line 1"));
    assert!(refusal("fit good.jsonl --out absent/new.toml").contains("absent/new.toml"));
    assert!(refusal("fit good.jsonl --out good.jsonl").contains("other than a valid profile"));

    write("own.toml", "language = 'en'\nfitted_on = []\nrate.temperature = 0");
    write("config.toml", "models.profile = 'own.toml'");
    assert!(refusal("--config config.toml eval good.jsonl").contains("own.toml: rate.temperature"));

    // These folders hold no models, so the command ends right after its warning.
    write("config.toml", "[models]\nembed = '.'\nshortlist = '.'\nentail = '.'");
    assert!(refusal("--config config.toml eval good.jsonl").contains("`weirgate fit`"));
}
