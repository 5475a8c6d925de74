//! What a request could make an engine fetch, run or share: media, tools, and cache ids.

use std::borrow::Cow;
use std::ops::Range;

use crate::json::{self, Edit, ITEM};
use crate::{Request, RequestError};

const MAX_EDITS: usize = 4_096;
/// No longer string can name a file.
const MAX_PATH_BYTES: usize = 4_096;
/// Keys whose string is a file or its address, or whose object holds one.
const MEDIA_KEYS: &[&str] = &[
    "image", "image_url", "image_data", "input_image", "images", "audio", "audio_url",
    "audio_data", "input_audio", "video", "video_url", "video_data", "input_video", "file",
    "file_url", "file_data", "document_url",
];
const MESSAGE_PART_KEYS: &[&str] = &["image_url", "audio_url", "video_url", "input_audio"];
/// Fields that hold a schema or a caller's own notes, where no engine looks for media.
const INERT_FIELDS: &[&str] = &[
    "tools", "functions", "response_format", "text", "output_config", "output_format", "metadata",
    "structured_outputs", "guided_json", "json_schema",
];
/// How the types begin of tools that the engine runs itself, on the operator's account.
const HOSTED_TOOLS: &[&str] = &[
    "web_search", "web_fetch", "file_search", "browser", "code_interpreter", "code_execution",
    "container", "image_generation", "mcp",
];

/// How the URLs begin that an engine may fetch.
#[derive(Clone, Debug, PartialEq, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct MediaPrefix(String);

impl TryFrom<String> for MediaPrefix {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let text = text.trim();
        match text.split_once("://").filter(|(scheme, _)| !scheme.is_empty()) {
            None => Err("expected the start of a URL, such as https://cdn.example.com/"),
            // Another host's name could begin with this one's.
            Some((_, host)) if !host.is_empty() && !host.contains('/') => {
                Ok(Self(format!("{text}/")))
            }
            Some(_) => Ok(Self(text.to_owned())),
        }
    }
}

impl MediaPrefix {
    fn allows(&self, url: &str) -> bool {
        let Some(rest) = url.strip_prefix(&self.0) else { return false };
        // A file's path has no query, so there all of it could climb out of the prefix.
        let path = rest.split('?').next().filter(|_| url.starts_with("http")).unwrap_or(rest);
        let path = path.to_ascii_lowercase().replace("%2e", ".");
        !path.contains("..") && !path.contains(char::is_control) && !path.contains("%25")
    }
}

#[derive(Default)]
pub struct Screened {
    /// To the body, in its order.
    pub edits: Vec<Edit>,
    /// Where in the body each file starts.
    pub media_offsets: Vec<usize>,
    /// Every tool was left out, and engines refuse an empty list or a choice from it.
    pub has_lost_all_tools: bool,
}

/// What a string may be, by its place.
#[derive(Clone, Copy, PartialEq)]
enum Slot {
    Url,
    Base64,
    /// The engine puts it into a data URL itself.
    Wrapped,
    /// A file in the engine's store, which all tenants share.
    StoredFile,
}

fn slot_at(field: &str, path: &[Cow<str>]) -> Option<Slot> {
    let mut keys = path.iter().map(|key| &**key).filter(|key| *key != ITEM).rev().chain([field]);
    match (keys.next()?, keys.next().unwrap_or_default()) {
        ("file_id", _) => Some(Slot::StoredFile),
        ("url", "source") | ("files" | "videos", "") => Some(Slot::Url),
        ("data", "source") | ("multimodal_data", _) => Some(Slot::Wrapped),
        ("file_data" | "images", _) => Some(Slot::Base64),
        ("data", parent) if MEDIA_KEYS.contains(&parent) => Some(Slot::Base64),
        ("url" | "path", parent) if MEDIA_KEYS.contains(&parent) => Some(Slot::Url),
        (key, _) => MEDIA_KEYS.contains(&key).then_some(Slot::Url),
    }
}

/// A decision server looks for files in a state only where a chat message has them.
fn is_file_of_a_message(path: &[Cow<str>]) -> bool {
    path.windows(3).any(|keys| {
        keys[0] == "content" && keys[1] == ITEM && MESSAGE_PART_KEYS.contains(&&*keys[2])
    })
}

/// `raw` is a JSON string without its quotes. It may be megabytes long, and so is not decoded.
fn is_inline(raw: &str, slot: Slot) -> bool {
    let is_base64 = || {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=\\".contains(&byte);
        raw.bytes().all(is_allowed) && !raw.contains("\\u") && !raw.starts_with("http")
    };
    // Base64 has slashes, so a short string of it can be a path. A JPEG's always starts with one.
    let could_be_a_path = || {
        let start = raw.get(..raw.len().min(8)).unwrap_or_default().replace('\\', "");
        raw.len().saturating_sub(raw.matches('\\').count() * 2) <= MAX_PATH_BYTES
            && (slot == Slot::Url || start.starts_with('/') && !start.starts_with("/9j/"))
    };
    raw.is_empty() || raw.starts_with("data:") || is_base64() && !could_be_a_path()
}

struct Screening<'a> {
    body: &'a str,
    organization: u64,
    allowed: &'a [MediaPrefix],
    found: Screened,
    /// The length of the path of a hosted tool that has not ended yet.
    hosted_tool_depth: Option<usize>,
    kept_tools: usize,
    lost_tools: usize,
}

pub fn screen(
    request: &Request,
    organization: u64,
    allowed: &[MediaPrefix],
) -> Result<Screened, RequestError> {
    let mut screening = Screening {
        body: request.body(),
        organization,
        allowed,
        found: Screened::default(),
        hosted_tool_depth: None,
        kept_tools: 0,
        lost_tools: 0,
    };
    for (name, range) in request.forwarded_fields() {
        let field = json::folded(name.into());
        let is_inert = INERT_FIELDS.contains(&&*field);
        let is_judged = request.dialect.judged_fields().contains(&name);
        json::walk(request.body(), range, |path, value| {
            let may_be_read = if is_judged {
                is_file_of_a_message(path)
            } else {
                screening.leave_out_hosted_tool(&field, path, value.clone());
                // Below `input` and `tools` stand the arguments and the schemas of a caller's own
                // tools.
                !is_inert && !path.iter().any(|key| matches!(&**key, "input" | "tools"))
            };
            if may_be_read {
                screening.check_part(&field, path, value)?;
            }
            match screening.found.edits.len().max(screening.found.media_offsets.len()) {
                ..=MAX_EDITS => Ok(()),
                _ => Err(RequestError(format!(
                    "{name}: Too big: expected at most {MAX_EDITS} files, uuids or built-in tools"
                ))),
            }
        })?;
    }
    let Screening { mut found, kept_tools, lost_tools, .. } = screening;
    found.edits.sort_by_key(|(range, _)| range.start);
    Ok(Screened { has_lost_all_tools: lost_tools > 0 && kept_tools == 0, ..found })
}

impl Screening<'_> {
    fn check_part(
        &mut self,
        field: &str,
        path: &[Cow<str>],
        value: Range<usize>,
    ) -> Result<(), RequestError> {
        let raw = &self.body[value.clone()];
        let refusal = |problem: &str| {
            let keys = path.iter().map(|key| &**key).filter(|key| *key != ITEM);
            let place: Vec<&str> = [field].into_iter().chain(keys).collect();
            Err(RequestError(format!("{:.200}: {problem}", place.join("."))))
        };
        // vLLM caches a file under its `uuid` alone, whatever the request's salt.
        if path.last().is_some_and(|key| key == "uuid") && raw != "null" {
            if !raw.starts_with('"') {
                return refusal("Invalid input: expected string");
            }
            let start = value.start + 1;
            let own = format!("weirgate-{}-", self.organization);
            self.found.edits.push((start..start, own.into()));
        }
        let inside = raw.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        let Some((inside, slot)) = inside.and_then(|inside| Some((inside, slot_at(field, path)?)))
        else {
            return Ok(());
        };
        self.found.media_offsets.push(value.start);
        let is_allowed_url = || {
            json::text_of(raw)
                .is_some_and(|url| self.allowed.iter().any(|prefix| prefix.allows(&url)))
        };
        match slot {
            Slot::Wrapped => Ok(()),
            Slot::StoredFile => refusal("Files are not stored. Send the file as a data URL."),
            _ if is_inline(inside, slot) || is_allowed_url() => Ok(()),
            _ => refusal(
                "This model does not fetch that address. Send the file inline, as a data URL \
                 (data:image/png;base64,...), or ask the operator to allow it in media_urls.",
            ),
        }
    }

    fn leave_out_hosted_tool(&mut self, field: &str, path: &[Cow<str>], value: Range<usize>) {
        let is_tool = |path: &[Cow<str>]| match path {
            [item] => item == ITEM && field == "tools",
            [.., list, item] => item == ITEM && list == "tools",
            [] => false,
        };
        if let Some((key, parent)) = path.split_last()
            && key == "type"
            && self.hosted_tool_depth.is_none()
            && is_tool(parent)
            && let Some(kind) = json::text_of(&self.body[value.clone()]).map(json::folded)
            && HOSTED_TOOLS.iter().any(|hosted| kind.trim().starts_with(hosted))
        {
            self.hosted_tool_depth = Some(parent.len());
        }
        let is_listed = usize::from(field == "tools" && path.len() == 1);
        if self.hosted_tool_depth.take_if(|depth| *depth == path.len()).is_none() {
            self.kept_tools += is_listed;
            return;
        }
        self.lost_tools += is_listed;
        let edits = &mut self.found.edits;
        while edits.pop_if(|(inner, _)| value.contains(&inner.start)).is_some() {}
        let floor = edits.last().map(|(range, _)| range.end).filter(|end| *end <= value.start);
        edits.push((json::with_comma(self.body, value, floor.unwrap_or(0)), "".into()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_that_is_mostly_backslashes_is_no_inline_file() {
        for raw in [r"\\", r"\\\\host\\a"] {
            assert!(!is_inline(raw, Slot::Url), "{raw}");
        }
    }
}
