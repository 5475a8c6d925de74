//! Finds a model's files in a folder, in the Hugging Face cache, or on the hub.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use hf_hub::progress::{DownloadEvent, Progress, ProgressEvent, ProgressHandler};
use hf_hub::{HFClient, HFClientBuilder};
use indicatif::{ProgressBar, ProgressStyle};
use sha2::Digest;
use tokio::sync::watch;
use tokio::time::timeout;

use crate::vocabulary::FORMS;
use crate::{LoadError, pins};

const CONFIG: &str = "config.json";
const WEIGHTS: &str = "model.safetensors";
const FIRST_ANSWER_WAIT: Duration = Duration::from_secs(15);
/// A mirror may fetch a file itself before it sends the first byte.
const STALLED_DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(120);

/// The files of one model on this machine.
#[derive(Clone, Debug)]
pub struct ModelFiles {
    pub config: PathBuf,
    /// One file or two, by the form in which it was published.
    pub tokenizer: Vec<PathBuf>,
    pub weights: PathBuf,
}

#[derive(Clone, Copy, PartialEq)]
enum Reach {
    ThisMachine,
    Hub,
}

/// A model hub and its local cache.
#[derive(Clone)]
pub struct Hub {
    client: HFClient,
    offline: bool,
}

impl Hub {
    /// Follows `HF_HOME`, `HF_HUB_CACHE`, `HF_ENDPOINT`, `HF_TOKEN` and `HF_HUB_OFFLINE`.
    pub fn from_env() -> Result<Self, LoadError> {
        let offline = std::env::var("HF_HUB_OFFLINE").is_ok_and(|value| {
            matches!(value.to_ascii_lowercase().as_str(), "1" | "true" | "yes" | "on")
        });
        Self::build(HFClient::builder(), offline)
    }

    /// A hub at `endpoint`, cached in `cache`.
    pub fn at(endpoint: &str, cache: &Path) -> Result<Self, LoadError> {
        Self::build(HFClient::builder().endpoint(endpoint).cache_dir(cache), false)
    }

    fn build(builder: HFClientBuilder, offline: bool) -> Result<Self, LoadError> {
        let unusable = |reason: String| LoadError::Unsupported(format!("hub settings: {reason}"));
        let client =
            builder.retry_max_attempts(3).build().map_err(|error| unusable(error.to_string()))?;
        Ok(Self { client, offline })
    }

    pub fn cache_folder(&self) -> &Path {
        self.client.cache_dir()
    }

    /// Resolves a folder or an `owner/model` name. Cached files are used without the network.
    pub async fn fetch(&self, model: &str) -> Result<ModelFiles, LoadError> {
        Ok(ModelFiles {
            config: self.fetch_file(model, CONFIG, Reach::Hub).await?,
            tokenizer: self.fetch_tokenizer(model).await?,
            weights: self.fetch_file(model, WEIGHTS, Reach::Hub).await?,
        })
    }

    async fn fetch_tokenizer(&self, model: &str) -> Result<Vec<PathBuf>, LoadError> {
        let mut usual_error = None;
        for reach in [Reach::ThisMachine, Reach::Hub] {
            'forms: for form in FORMS {
                let mut paths = Vec::new();
                for file in form {
                    match self.fetch_file(model, file, reach).await {
                        Ok(path) => paths.push(path),
                        Err(error) => {
                            usual_error = usual_error.or((reach == Reach::Hub).then_some(error));
                            continue 'forms;
                        }
                    }
                }
                return Ok(paths);
            }
        }
        Err(usual_error.unwrap_or(LoadError::UnknownSource(model.to_owned())))
    }

    async fn fetch_file(
        &self,
        model: &str,
        file: &'static str,
        reach: Reach,
    ) -> Result<PathBuf, LoadError> {
        if Path::new(model).is_dir() {
            let path = Path::new(model).join(file);
            return path
                .metadata()
                .map(|_| path.clone())
                .map_err(|error| LoadError::unreadable(&path, error));
        }
        let (owner, name) = model
            .split_once('/')
            .filter(|(owner, name)| {
                !owner.is_empty() && !owner.starts_with('.') && !name.contains('/')
            })
            .ok_or_else(|| LoadError::UnknownSource(model.to_owned()))?;
        let repository = self.client.model(owner, name);
        let pin = pins::of(model);
        let download = || {
            repository
                .download_file()
                .filename(file)
                .maybe_revision(pin.as_ref().map(|pin| pin.commit))
        };
        let pinned_hash = pin.as_ref().filter(|_| file == WEIGHTS).map(|pin| pin.weights_sha256);
        let missing = |reason: String| LoadError::Download {
            model: model.to_owned(),
            file,
            cache: self.client.cache_dir().to_owned(),
            reason,
        };

        if let Ok(cached) = download().local_files_only(true).send().await {
            if keep_if_intact(&cached, pinned_hash).await? {
                return Ok(cached);
            }
            tracing::warn!("the cached {file} of {model} was damaged and has been removed");
        }
        if self.offline || reach == Reach::ThisMachine {
            return Err(missing("HF_HUB_OFFLINE is set".to_owned()));
        }
        let progress = DownloadProgress::new(format!("{model}/{file}"));
        let silence = first_silence(progress.received_bytes.subscribe());
        let path = tokio::select! {
            fetched = download().force_download(true).progress(Progress::new(progress)).send() => {
                fetched.map_err(|error| missing(error.to_string()))?
            }
            waited = silence => {
                return Err(missing(format!("the hub sent nothing for {} s", waited.as_secs())));
            }
        };
        if keep_if_intact(&path, pinned_hash).await? {
            Ok(path)
        } else {
            Err(LoadError::Corrupt { model: model.to_owned(), file })
        }
    }
}

/// Ends when a download has been silent for too long, and says for how long. The hub's client
/// has no timeout for its first request.
async fn first_silence(mut received_bytes: watch::Receiver<u64>) -> Duration {
    let mut wait = FIRST_ANSWER_WAIT;
    while let Ok(heard) = timeout(wait, received_bytes.changed()).await {
        if heard.is_err() {
            // The download is ending by itself.
            std::future::pending::<()>().await;
        }
        wait = STALLED_DOWNLOAD_TIMEOUT;
    }
    wait
}

/// Checks a cached file against its pinned hash, or else the one that names its blob, and deletes
/// it if they differ.
async fn keep_if_intact(path: &Path, pinned_hash: Option<&'static str>) -> Result<bool, LoadError> {
    let link = path.to_owned();
    let check = move || -> io::Result<bool> {
        let blob = link.canonicalize()?;
        let name =
            pinned_hash.map_or(blob.file_name().unwrap_or_default().to_string_lossy(), Into::into);
        let file = File::open(&blob)?;
        // Large files are named by their SHA-256, small ones by their git object id.
        let actual = match name.len() {
            64 => hash(sha2::Sha256::new(), file)?,
            40 => {
                let header = format!("blob {}\0", file.metadata()?.len());
                hash(sha1::Sha1::new_with_prefix(header), file)?
            }
            // A cache that was copied without its links has no hash to compare with.
            _ => return Ok(true),
        };
        if actual != name {
            std::fs::remove_file(&blob)?;
            // In a copy without links the two are one file.
            let _ = std::fs::remove_file(&link);
        }
        Ok(actual == name)
    };
    let checked = tokio::task::spawn_blocking(check).await.map_err(io::Error::other);
    checked.flatten().map_err(|error| LoadError::unreadable(path, error))
}

/// What tells one model from another: its weights' hash if it is a folder or pinned, else its name.
/// So a folder that holds a copy of a default model counts as that model.
pub fn identity(model: &str) -> String {
    let weights_sha256 = match File::open(Path::new(model).join(WEIGHTS)) {
        Ok(weights) => hash(sha2::Sha256::new(), weights).ok(),
        Err(_) => pins::of(model).map(|pin| pin.weights_sha256.to_owned()),
    };
    weights_sha256.map_or_else(|| model.to_owned(), |hash| format!("sha256:{hash}"))
}

fn hash(mut hasher: impl Digest, file: File) -> io::Result<String> {
    let mut reader = BufReader::with_capacity(1 << 18, file);
    while let chunk @ [_, ..] = reader.fill_buf()? {
        hasher.update(chunk);
        let read_bytes = chunk.len();
        reader.consume(read_bytes);
    }
    Ok(hex::encode(hasher.finalize()))
}

/// A bar on a terminal, and a log line for every tenth of a large file elsewhere.
struct DownloadProgress {
    bar: ProgressBar,
    logged_tenths: AtomicU64,
    /// Announced when the hub first answers, and whenever it changes.
    received_bytes: watch::Sender<u64>,
}

impl DownloadProgress {
    const LARGE_FILE_BYTES: u64 = 20_000_000;

    fn new(name: String) -> Self {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes} {eta}")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::no_length().with_style(style).with_message(name);
        Self { bar, logged_tenths: AtomicU64::new(0), received_bytes: watch::Sender::new(0) }
    }

    fn show(&self, done_bytes: u64, total_bytes: u64) {
        self.received_bytes
            .send_if_modified(|bytes| std::mem::replace(bytes, done_bytes) != done_bytes);
        self.bar.set_length(total_bytes);
        self.bar.set_position(done_bytes);
        if self.bar.is_hidden() && total_bytes >= Self::LARGE_FILE_BYTES {
            let tenths = done_bytes * 10 / total_bytes;
            if self.logged_tenths.fetch_max(tenths, Ordering::Relaxed) < tenths {
                let total_mb = total_bytes / 1_000_000;
                tracing::info!("downloading {}: {tenths}0% of {total_mb} MB", self.bar.message());
            }
        }
    }
}

impl ProgressHandler for DownloadProgress {
    fn on_progress(&self, event: &ProgressEvent) {
        match event {
            ProgressEvent::Download(DownloadEvent::Start { .. }) => {
                self.received_bytes.send_replace(0);
            }
            ProgressEvent::Download(DownloadEvent::Progress { files }) => {
                files.iter().for_each(|file| self.show(file.bytes_completed, file.total_bytes));
            }
            ProgressEvent::Download(DownloadEvent::AggregateProgress {
                bytes_completed,
                total_bytes,
                ..
            }) => self.show(*bytes_completed, *total_bytes),
            _ => {}
        }
    }
}
