//! The fields of a multipart form.

use std::collections::HashMap;
use std::convert::Infallible;

use bytes::Bytes;
use futures_util::{StreamExt, stream};

const FORM_CHUNK_BYTES: usize = 1 << 20;
const MAX_FORM_FIELDS: usize = 64;

/// The values of a repeated field are joined. The name of a field's file is under `FIELD.name`.
pub async fn form_fields(
    form: Bytes,
    boundary: String,
) -> multer::Result<HashMap<String, Vec<u8>>> {
    // The parser copies whatever is ready, so it is handed a little at a time.
    let chunks = stream::iter((0..form.len()).step_by(FORM_CHUNK_BYTES)).then(move |start| {
        let chunk = form.slice(start..form.len().min(start + FORM_CHUNK_BYTES));
        async move {
            // It takes a pause before its first boundary for the end of the form.
            if start > 0 {
                tokio::task::yield_now().await;
            }
            Ok::<_, Infallible>(chunk)
        }
    });
    let (mut form, mut fields) =
        (multer::Multipart::new(chunks, boundary), HashMap::<_, Vec<u8>>::new());
    for _ in 0..MAX_FORM_FIELDS {
        let Some(mut field) = form.next_field().await? else { break };
        let name = field.name().unwrap_or_default().to_owned();
        fields.extend(field.file_name().map(|file| (format!("{name}.name"), file.into())));
        let value = fields.entry(name).or_default();
        while let Some(chunk) = field.chunk().await? {
            value.extend_from_slice(&chunk);
        }
    }
    Ok(fields)
}
