//! The playground's call as code. What was typed stays a string in each language.

use serde_json::Value;

/// `body` is `None` for a transcription.
pub fn of(url: &str, body: Option<&Value>) -> [(&'static str, String); 3] {
    let quoted_url = Value::from(url);
    let for_shell = |text: &str| format!("'{}'", text.replace('\'', r"'\''"));
    let (kind, [curl, python, typescript]) = match body {
        Some(body) => (
            "application/json",
            [
                format!("-d {}", for_shell(&body.to_string())),
                format!("json={}", python_literal(body)),
                format!("JSON.stringify({})", format!("{body:#}").replace('\n', "\n  ")),
            ],
        ),
        None => (
            "audio/mpeg",
            [
                "--data-binary @call.mp3",
                r#"data=open("call.mp3", "rb")"#,
                r#"await (await import("node:fs/promises")).readFile("call.mp3")"#,
            ]
            .map(str::to_owned),
        ),
    };
    let curl = [
        format!(r"curl {} \", for_shell(url)),
        r#"  -H "authorization: Bearer $WEIRGATE_KEY" \"#.to_owned(),
        format!(r"  -H 'content-type: {kind}' \"),
        format!("  {curl}"),
    ];
    let python = format!(
        r#"import os
import requests

key = os.environ["WEIRGATE_KEY"]
reply = requests.post(
    {quoted_url},
    headers={{"authorization": f"Bearer {{key}}", "content-type": "{kind}"}},
    {python},
)
print(reply.json())"#
    );
    let typescript = format!(
        r#"const reply = await fetch({quoted_url}, {{
  method: "POST",
  headers: {{ authorization: `Bearer ${{process.env.WEIRGATE_KEY}}`, "content-type": "{kind}" }},
  body: {typescript},
}});
console.log(await reply.json());"#
    );
    [("curl", curl.join("\n")), ("Python", python), ("TypeScript", typescript)]
}

fn python_literal(value: &Value) -> String {
    match value {
        Value::Null => "None".to_owned(),
        Value::Bool(flag) => if *flag { "True" } else { "False" }.to_owned(),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(python_literal).collect::<Vec<_>>().join(", "))
        }
        Value::Object(fields) => {
            let entry = |(name, value): (&String, &Value)| {
                format!("{}: {}", Value::from(name.as_str()), python_literal(value))
            };
            format!("{{{}}}", fields.iter().map(entry).collect::<Vec<_>>().join(", "))
        }
        Value::Number(_) | Value::String(_) => value.to_string(),
    }
}
