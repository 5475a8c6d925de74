//! Runs Tesseract.

use std::io::ErrorKind;
use std::process::Stdio;

use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use super::OcrError;

/// Tesseract's table of the words in a PGM file. Dropping the future ends the program.
pub async fn table_of(pgm: Vec<u8>) -> Result<String, OcrError> {
    let mut tesseract = Command::new("tesseract")
        // Mode 6 reads across columns, which keeps a value on the line of its name.
        .args(["stdin", "stdout", "--psm", "6", "-c", "tessedit_create_tsv=1"])
        // The print is dark already, and Tesseract would read each doubtful line again in negative.
        .args(["-c", "tessedit_do_invert=0"])
        .env("OMP_THREAD_LIMIT", "1")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .kill_on_drop(true)
        .spawn()
        .map_err(|error| match error.kind() {
            ErrorKind::NotFound => OcrError::NotInstalled,
            _ => OcrError::Failed,
        })?;
    let mut input = tesseract.stdin.take().ok_or(OcrError::Failed)?;
    let sending = async move { input.write_all(&pgm).await };
    match tokio::try_join!(sending, tesseract.wait_with_output()) {
        Ok(((), output)) if output.status.success() => {
            Ok(String::from_utf8_lossy(&output.stdout).into_owned())
        }
        _ => Err(OcrError::Failed),
    }
}
