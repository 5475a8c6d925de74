//! The playground's call as code. What was typed stays a string in each language.

use serde_json::Value;

/// `body` is `None` for a transcription.
pub fn of(url: &str, body: Option<&Value>) -> [(&'static str, String); 3] {
    let (quoted_url, for_shell) =
        (Value::from(url), |text: &str| format!("'{}'", text.replace('\'', r"'\''")));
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
    [
        (
            "curl",
            format!(
                "curl {} \\\n  -H \"authorization: Bearer $WEIRGATE_KEY\" \\\n  -H 'content-type: {kind}' \\\n  {curl}",
                for_shell(url)
            ),
        ),
        (
            "Python",
            format!(
                "import os\nimport requests\n\nkey = os.environ[\"WEIRGATE_KEY\"]\nreply = requests.post(\n    {quoted_url},\n    \
             headers={{\"authorization\": f\"Bearer {{key}}\", \"content-type\": \"{kind}\"}},\n    {python},\n)\nprint(reply.json())"
            ),
        ),
        (
            "TypeScript",
            format!(
                "const reply = await fetch({quoted_url}, {{\n  method: \"POST\",\n  \
             headers: {{ authorization: `Bearer ${{process.env.WEIRGATE_KEY}}`, \"content-type\": \"{kind}\" }},\n  body: {typescript},\n}});\nconsole.log(await reply.json());"
            ),
        ),
    ]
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
