//! Starts a worker for each piece of work on a PDF, and reads its reply.

use std::io;
use std::path::PathBuf;
use std::process::{Output, Stdio};
use std::time::Duration;

use image::RgbImage;
use serde::de::DeserializeOwned;
use tokio::io::AsyncWriteExt;
use tokio::process::{Child, Command};
use tokio::task::JoinSet;

use super::worker::{COMMAND, Order};
use super::{Band, PdfError, PdfFile, TextLayer};
use crate::Pixels;

/// A worker's own limit is on processor time. This one ends a worker that gets none.
const TIMEOUT: Duration = Duration::from_secs(120);

/// Dropping one of its futures ends the worker.
#[derive(Clone, Debug)]
pub struct PdfReader {
    /// It must call `worker::work` when its one argument is `worker::COMMAND`.
    pub program: PathBuf,
}

impl PdfReader {
    pub fn of_this_program() -> Self {
        // On Linux this name outlasts an upgrade that replaces the program's file.
        let program = match cfg!(target_os = "linux") {
            true => "/proc/self/exe".into(),
            false => std::env::current_exe().unwrap_or_default(),
        };
        Self { program }
    }

    pub async fn text_layers(&self, file: &PdfFile) -> Result<Vec<TextLayer>, PdfError> {
        Ok(self.ask(Order::Text, file).await?.0)
    }

    pub async fn draw(
        &self,
        file: &PdfFile,
        page_index: usize,
        band: Band,
    ) -> Result<Pixels, PdfError> {
        let ([width, height], rgb) = self.ask(Order::Draw { page_index, band }, file).await?;
        RgbImage::from_raw(width, height, rgb).map(Pixels).ok_or(PdfError::Damaged)
    }

    /// Returns the reply's first line, and the bytes after it.
    async fn ask<Reply: DeserializeOwned>(
        &self,
        order: Order,
        file: &PdfFile,
    ) -> Result<(Reply, Vec<u8>), PdfError> {
        let worker = Command::new(&self.program)
            .arg(COMMAND)
            .env_clear()
            // The allocator would reserve more at its start than the worker may have in all.
            .env("MIMALLOC_ARENA_RESERVE", "0")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .kill_on_drop(true)
            .spawn()
            .map_err(|_| PdfError::NoReader)?;
        // In a task of its own, the pipes keep moving while the caller waits for a turn.
        let mut task = JoinSet::new();
        task.spawn(tokio::time::timeout(TIMEOUT, exchange(worker, order, file.clone())));
        let Output { status, mut stdout, .. } = match task.join_next().await {
            Some(Ok(Ok(Ok(output)))) => output,
            Some(Ok(Err(_))) => return Err(PdfError::TooMuchWork),
            _ => return Err(PdfError::NoReader),
        };
        // A signal ends a worker that is out of time, memory or stack.
        status.code().ok_or(PdfError::TooMuchWork)?;
        let line_end = memchr::memchr(b'\n', &stdout).ok_or(PdfError::Damaged)?;
        let reply: Result<Reply, PdfError> =
            serde_json::from_slice(&stdout[..line_end]).map_err(|_| PdfError::Damaged)?;
        stdout.drain(..=line_end);
        Ok((reply?, stdout))
    }
}

/// A worker reads all of its input before it writes.
async fn exchange(mut worker: Child, order: Order, file: PdfFile) -> io::Result<Output> {
    let mut input = worker.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?;
    input.write_all(format!("{}\n", serde_json::json!(order)).as_bytes()).await?;
    input.write_all(&file.0).await?;
    drop(input);
    worker.wait_with_output().await
}
