use std::fmt::Display;
use std::path::{Path, PathBuf};

/// Why a model could not be fetched or loaded.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error(
        "{file} of {model} is not in {cache} and could not be downloaded ({reason}). Connect \
         this machine to the hub (HF_ENDPOINT selects a mirror), or copy config.json, \
         the tokenizer's files and model.safetensors into a folder and name it under [models] in the \
         config file"
    )]
    Download { model: String, file: &'static str, cache: PathBuf, reason: String },
    #[error("{file} of {model} does not match its checksum, also after a fresh download")]
    Corrupt { model: String, file: &'static str },
    #[error("{0} is neither a folder nor a hub name of the form owner/model")]
    UnknownSource(String),
    #[error("cannot read {path}: {reason}")]
    Unreadable { path: PathBuf, reason: String },
    #[error("the model is not supported: {0}")]
    Unsupported(String),
}

impl LoadError {
    pub(crate) fn unreadable(path: &Path, reason: impl Display) -> Self {
        Self::Unreadable { path: path.to_owned(), reason: reason.to_string() }
    }
}
