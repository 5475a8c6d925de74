//! The playground's file. A browser empties a file field on each page, so the form carries it on.

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{Markup, html};
use weirgate_media::pdf::PdfFile;

/// A larger one would make each page slow to send and to load.
const MAX_KEPT_BYTES: usize = 16 << 20;

pub struct Attachment {
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Attachment {
    /// The file that was just chosen, or else the one that was kept.
    pub fn take(fields: &mut HashMap<String, Vec<u8>>) -> Option<Self> {
        let mut take = |name: &str| fields.remove(name).filter(|value| !value.is_empty());
        let (chosen, kept) = (take("file"), take("kept_file"));
        let (name, bytes) = match chosen {
            Some(bytes) => (take("file.name"), bytes),
            None => (
                take("kept_name").filter(|_| kept.is_some()),
                take("keeps_file").and(BASE64_STANDARD.decode(kept?).ok())?,
            ),
        };
        let name = String::from_utf8_lossy(name.as_deref().unwrap_or(b"file"));
        let name = name.rsplit(['/', '\\']).next().unwrap_or_default().replace("%22", "\"");
        Some(Self { name: format!("{:.200}", name.replace(char::is_control, " ")), bytes })
    }

    /// Where a decision takes it.
    pub fn field(&self) -> &'static str {
        if PdfFile::has_header(&self.bytes) { "document" } else { "image" }
    }

    pub fn is_kept(&self) -> bool {
        self.bytes.len() <= MAX_KEPT_BYTES
    }

    pub fn in_form(&self) -> Markup {
        html! { @if self.is_kept() {
            input type="hidden" name="kept_name" value=(self.name);
            input type="hidden" name="kept_file" value=(BASE64_STANDARD.encode(&self.bytes));
            label.check.words {
                input type="checkbox" name="keeps_file" checked; "Use " (self.name) " again"
            }
        } @else {
            p.quiet.words { (self.name) " is over 16 MiB, so choose it again for another run." }
        } }
    }
}
