//! The file of results. It is its own record of progress: a hidden file beside it only says which
//! input and request it belongs to.

use std::fs::{File, TryLockError};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use super::BatchError;
use super::format::Format;
use super::input::{Cells, Input};
use crate::rows::Outcome;

pub struct Output {
    path: PathBuf,
    file: File,
    format: Format,
    /// It is written with the first rows, so a run that did none leaves an empty file.
    lacks_header: bool,
    pub row_count: usize,
    pub failed_count: usize,
}

fn marker_of(path: &Path) -> PathBuf {
    path.with_file_name(format!(".{}.weirgate", path.file_name().unwrap_or_default().display()))
}

impl Output {
    /// Holds the file against another run, and changes nothing in it.
    pub fn open(path: &Path, format: Format) -> Result<Self, BatchError> {
        let unusable = |source| BatchError::Output { path: path.to_owned(), source };
        if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return Err(unusable(io::Error::other("it is not a plain file")));
        }
        let file =
            File::options().read(true).append(true).create(true).open(path).map_err(unusable)?;
        file.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => unusable(io::Error::other("another run is writing it")),
            TryLockError::Error(error) => unusable(error),
        })?;
        Ok(Self {
            path: path.to_owned(),
            file,
            format,
            lacks_header: true,
            row_count: 0,
            failed_count: 0,
        })
    }

    fn unusable(&self, source: io::Error) -> BatchError {
        BatchError::Output { path: self.path.clone(), source }
    }

    fn occupied(&self, reason: &'static str) -> BatchError {
        BatchError::Occupied { path: self.path.clone(), reason }
    }

    /// Keeps the whole rows that a run with this `fingerprint` wrote, unless it `starts_over`.
    pub fn resume(
        &mut self,
        input: &Input,
        fingerprint: &str,
        starts_over: bool,
    ) -> Result<(), BatchError> {
        let marker = marker_of(&self.path);
        let is_empty = self.file.metadata().map_err(|error| self.unusable(error))?.len() == 0;
        if starts_over || is_empty {
            let started = self.file.set_len(0).and_then(|()| std::fs::write(marker, fingerprint));
            return started.map_err(|error| self.unusable(error));
        }
        let kept_bytes = match std::fs::read_to_string(marker) {
            Ok(noted) if noted == fingerprint => self.check_rows(input)?,
            Ok(_) => {
                return Err(self.occupied("is from another input, request or classifier version"));
            }
            Err(_) => return Err(self.occupied("exists, and is not from an earlier run")),
        };
        self.lacks_header = kept_bytes == 0;
        self.file.set_len(kept_bytes as u64).map_err(|error| self.unusable(error))
    }

    /// Counts the whole rows, and returns their length with the header's.
    fn check_rows(&mut self, input: &Input) -> Result<usize, BatchError> {
        let (mut reader, header) = (BufReader::new(&self.file), self.format.header());
        let (mut inputs, mut kept_bytes) = (input.rows()?, 0);
        loop {
            let (row, is_whole) = self.read_row(&mut reader).map_err(|it| self.unusable(it))?;
            let is_header = kept_bytes < header.len();
            let start = match is_header {
                true => Some(header.clone()),
                false => {
                    inputs.next().transpose()?.map(|(cells, _)| self.format.start_of_row(&cells))
                }
            };
            let agrees = |start: String| {
                row.starts_with(start.as_bytes())
                    || (!is_whole && start.as_bytes().starts_with(&row))
            };
            if !start.map_or(row.is_empty(), agrees) {
                return Err(self.occupied("has been changed since it was written"));
            } else if !is_whole {
                return Ok(kept_bytes);
            }
            kept_bytes += row.len();
            self.row_count += usize::from(!is_header);
            self.failed_count += usize::from(!is_header && self.format.has_error(&row));
        }
    }

    /// Also returns whether the row has its end, which a run that was killed may not have written.
    fn read_row(&self, reader: &mut impl BufRead) -> io::Result<(Vec<u8>, bool)> {
        let (mut row, mut is_in_cell) = (Vec::new(), false);
        loop {
            let start = row.len();
            reader.read_until(b'\n', &mut row)?;
            is_in_cell ^= self.format.has_odd_quotes(&row[start..]);
            let is_ended = row[start..].ends_with(b"\n");
            if !is_ended || !is_in_cell {
                return Ok((row, is_ended));
            }
        }
    }

    pub fn append(&mut self, rows: Vec<(Cells, Outcome)>) -> Result<(), BatchError> {
        let mut text = if self.lacks_header { self.format.header() } else { String::new() };
        let (count, failed) = (rows.len(), rows.iter().filter(|(_, it)| it.is_err()).count());
        for (cells, outcome) in rows {
            text.extend([self.format.start_of_row(&cells), self.format.end_of_row(outcome)]);
        }
        self.file.write_all(text.as_bytes()).map_err(|error| self.unusable(error))?;
        self.lacks_header = false;
        self.row_count += count;
        self.failed_count += failed;
        Ok(())
    }

    /// A run that did no row leaves no file behind.
    pub fn close(self) -> Result<(), BatchError> {
        if self.file.metadata().is_ok_and(|metadata| metadata.len() == 0) {
            let _ = [marker_of(&self.path), self.path.clone()].map(std::fs::remove_file);
        }
        self.file.sync_all().map_err(|error| self.unusable(error))
    }
}
