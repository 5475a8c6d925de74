//! The playground's call as code. What was typed stays a string in each language.

use serde_json::Value;

/// What is sent. A file is read from the folder in which the code runs.
pub enum Sent<'a> {
    /// With the field and the name of a file that goes in it as base64.
    Json(&'a Value, Option<(&'a str, &'a str)>),
    Recording(&'a str),
}

fn for_shell(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// JSON's strings are Python's and JavaScript's too.
fn quoted(text: &str) -> Value {
    text.into()
}

impl Sent<'_> {
    fn media_type(&self) -> &'static str {
        match self {
            Self::Json(..) => "application/json",
            Self::Recording(_) => "application/octet-stream",
        }
    }

    fn curl(&self, url: &str) -> String {
        let (feed, data) = match *self {
            Self::Json(body, None) => {
                (String::new(), format!("-d {}", for_shell(&body.to_string())))
            }
            // A file is too long for an argument.
            Self::Json(body, Some((field, name))) => {
                let text = body.to_string();
                let start = for_shell(&format!(
                    "{},\"{field}\":\"",
                    text.strip_suffix('}').unwrap_or(&text)
                ));
                let file = for_shell(name);
                let feed = format!(
                    "{{ printf %s {start}\n  base64 < {file} | tr -d '\\n'; printf '\"}}'; }} |\n"
                );
                (feed, "--data-binary @-".to_owned())
            }
            Self::Recording(name) => {
                (String::new(), format!("--data-binary @- < {}", for_shell(name)))
            }
        };
        format!(
            "{feed}curl {} \\\n  -H \"authorization: Bearer $WEIRGATE_KEY\" \\\n  -H 'content-type: {}' \\\n  {data}",
            for_shell(url),
            self.media_type()
        )
    }

    fn python(&self, url: &str) -> String {
        let read = |name| format!("open({}, \"rb\").read()", quoted(name));
        let (import, data) = match *self {
            Self::Json(body, None) => ("", format!("json={}", python_literal(body))),
            Self::Json(body, Some((field, name))) => {
                let file = format!("{{\"{field}\": base64.b64encode({}).decode()}}", read(name));
                ("import base64\n", format!("json={}\n    | {file}", python_literal(body)))
            }
            Self::Recording(name) => ("", format!("data={}", read(name))),
        };
        let (url, kind) = (quoted(url), self.media_type());
        format!(
            r#"{import}import os
import requests

key = os.environ["WEIRGATE_KEY"]
reply = requests.post(
    {url},
    headers={{"authorization": f"Bearer {{key}}", "content-type": "{kind}"}},
    {data},
)
print(reply.text)"#
        )
    }

    fn typescript(&self, url: &str) -> String {
        const IMPORT: &str = "import { readFileSync } from \"node:fs\";\n\n";
        let literal = |body: &Value| format!("{body:#}").replace('\n', "\n  ");
        let (import, body) = match *self {
            Self::Json(body, None) => ("", format!("JSON.stringify({})", literal(body))),
            Self::Json(body, Some((field, name))) => {
                let file = format!("{field}: readFileSync({}, \"base64\")", quoted(name));
                (IMPORT, format!("JSON.stringify({{ {file}, ...{} }})", literal(body)))
            }
            Self::Recording(name) => (IMPORT, format!("readFileSync({})", quoted(name))),
        };
        let (url, kind) = (quoted(url), self.media_type());
        format!(
            r#"{import}const reply = await fetch({url}, {{
  method: "POST",
  headers: {{ authorization: `Bearer ${{process.env.WEIRGATE_KEY}}`, "content-type": "{kind}" }},
  body: {body},
}});
console.log(await reply.text());"#
        )
    }

    pub fn snippets(&self, url: &str) -> [(&'static str, String); 3] {
        [
            ("curl", self.curl(url)),
            ("Python", self.python(url)),
            ("TypeScript", self.typescript(url)),
        ]
    }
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
