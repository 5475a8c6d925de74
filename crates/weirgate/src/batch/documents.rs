//! The files in a folder, each as what a request would send.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Map;
use weirgate_api::sheet::decoded;
use weirgate_media::pdf::{MAX_PDF_BYTES, PdfFile};

use crate::calls::Route;
use crate::rows::{RowsError, Subject, in_file};

const IMAGE_EXTENSIONS: [&str; 4] = ["jpeg", "jpg", "png", "webp"];

/// In the order of their paths from `folder`, without hidden files. A link to a folder is not
/// followed, so it is listed as a file.
pub fn list(folder: &Path, output: &Path) -> Result<Vec<PathBuf>, RowsError> {
    let (root, output) =
        (folder.canonicalize().map_err(in_file(folder))?, output.canonicalize().ok());
    let (mut files, mut unread) = (Vec::new(), vec![PathBuf::new()]);
    while let Some(inner) = unread.pop() {
        let shown = folder.join(&inner);
        for entry in root.join(&inner).read_dir().map_err(in_file(&shown))? {
            let entry = entry.map_err(in_file(&shown))?;
            let name = entry.file_name();
            if !name.as_encoded_bytes().starts_with(b".") && Some(entry.path()) != output {
                let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
                if is_folder { &mut unread } else { &mut files }.push(inner.join(name));
            }
        }
    }
    files.sort();
    Ok(files)
}

pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        Err(io::Error::other("it is not a file"))
    } else if metadata.len() > MAX_PDF_BYTES as u64 {
        Err(io::Error::other(format!("the file is over {} MB", MAX_PDF_BYTES >> 20)))
    } else {
        std::fs::read(path)
    }
}

pub fn subject(path: &Path, route: Route) -> Subject {
    let bytes = read(path).map_err(|error| error.to_string())?;
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let attached = match extension.as_str() {
        image if IMAGE_EXTENSIONS.contains(&image) => Some("image"),
        other => (other == "pdf" || PdfFile::has_header(&bytes)).then_some("document"),
    };
    let (field, content) = match (attached, route) {
        (Some(_), Route::SystemOne) => return Err("systemone reads no PDFs or images".to_owned()),
        (Some(field), _) => (field, BASE64_STANDARD.encode(bytes)),
        (None, _) => {
            let mut text = String::new();
            let read = decoded(&bytes[..]).read_to_string(&mut text);
            read.map_err(|_| "the file is not UTF-8 text, a PDF, or a JPEG, PNG or WebP image")?;
            if text.trim().is_empty() {
                return Err("the file is empty".to_owned());
            }
            (route.text_field(), text)
        }
    };
    Ok(Map::from_iter([(field.to_owned(), content.into())]))
}
