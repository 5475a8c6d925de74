//! Notices when a SQLite store's files are deleted, replaced or overwritten. SQLite itself goes
//! on committing to whatever it has open.
//!
//! The offsets are those of <https://sqlite.org/walformat.html>.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use parking_lot::Mutex;

use crate::error::{AccountsError, StoreFault, at};

const LOG_HEADER_BYTES: u64 = 32;
const FRAME_HEADER_BYTES: u64 = 24;
/// Another process may commit in the middle of a look, which is then taken again.
const MAX_LOOKS: usize = 8;

/// The store, its write-ahead log, and the log's index.
pub fn paths(store: &Path) -> [PathBuf; 3] {
    ["", "-wal", "-shm"].map(|suffix| {
        let mut path = store.as_os_str().to_owned();
        path.push(suffix);
        path.into()
    })
}

/// Changes when one of the store's files is deleted or replaced. Tells another process whether
/// it would open the files that a server has open.
pub fn identity_of_files(store: &Path) -> String {
    // SQLite keeps the other two beside a link's target.
    let store = store.canonicalize().unwrap_or(store.to_owned());
    format!("{:?}", paths(&store).map(|path| identity(&path)))
}

#[cfg(unix)]
fn identity(path: &Path) -> Option<u64> {
    path.metadata().ok().map(|metadata| std::os::unix::fs::MetadataExt::ino(&metadata))
}

/// Elsewhere an open file can be neither deleted nor replaced.
#[cfg(not(unix))]
fn identity(_: &Path) -> Option<u64> {
    None
}

pub struct StoreFiles {
    paths: [PathBuf; 3],
    identities: [Option<u64>; 3],
    log: File,
    /// Closing it would drop SQLite's locks too, so it stays open as long as the store.
    index: File,
    last_look: Mutex<Option<Look>>,
}

struct Look {
    index: Index,
    store_stamp: (u64, SystemTime),
}

#[derive(Clone, Copy, PartialEq)]
struct Index {
    is_torn: bool,
    commits: u32,
    page_bytes: u64,
    frames: u64,
    /// Marks the frames of the log's current round.
    salt: [u8; 8],
    /// How many frames have been copied into the store, and how many will have been.
    checkpoint: (u32, u32),
}

impl StoreFiles {
    /// A connection must have read from the store, and stay open.
    pub fn open(store: &Path) -> Result<Self, AccountsError> {
        let paths = paths(&store.canonicalize().map_err(at(store))?);
        let open = |path: &Path| File::open(path).map_err(at(path));
        Ok(Self {
            identities: paths.each_ref().map(|path| identity(path)),
            log: open(&paths[1])?,
            index: open(&paths[2])?,
            last_look: Mutex::default(),
            paths,
        })
    }

    pub fn check_names(&self) -> Result<(), StoreFault> {
        for (path, known) in self.paths.iter().zip(self.identities) {
            if identity(path) != known {
                return Err(StoreFault::Moved(path.clone()));
            }
        }
        Ok(())
    }

    pub fn check(&self) -> Result<(), StoreFault> {
        self.check_names()?;
        // Elsewhere SQLite's locks keep the index from being read.
        if cfg!(unix) { self.check_contents() } else { Ok(()) }
    }

    fn check_contents(&self) -> Result<(), StoreFault> {
        let [store_path, log_path, index_path] = &self.paths;
        let overwritten = |path: &PathBuf| StoreFault::Overwritten(path.clone());
        let read_index = || self.read_index().map_err(|_| overwritten(index_path));
        let mut last_look = self.last_look.lock();
        for _ in 0..MAX_LOOKS {
            let index = read_index()?;
            let store_stamp = store_path.metadata().and_then(|metadata| stamp(&metadata));
            let store_stamp = store_stamp.map_err(|_| StoreFault::Moved(store_path.clone()))?;
            let has_frames = self.log_has_frames_of(&index).unwrap_or(false);
            let is_after =
                |last: &Look| last.index.commits.wrapping_sub(index.commits).cast_signed() > 0;
            if index.is_torn || index != read_index()? {
                continue;
            } else if last_look.as_ref().is_some_and(is_after) {
                return Err(overwritten(index_path));
            } else if !has_frames {
                return Err(overwritten(log_path));
            }
            return match last_look.replace(Look { index, store_stamp }) {
                // Only a checkpoint writes to the store itself.
                Some(last)
                    if last.store_stamp != store_stamp
                        && !index.shows_checkpoint_since(&last.index) =>
                {
                    Err(overwritten(store_path))
                }
                _ => Ok(()),
            };
        }
        Ok(())
    }

    fn read_index(&self) -> io::Result<Index> {
        let bytes: [u8; 136] = read_at(&self.index, 0)?;
        let number = |at: usize| u32::from_ne_bytes(std::array::from_fn(|byte| bytes[at + byte]));
        Ok(Index {
            is_torn: bytes[..48] != bytes[48..96],
            commits: number(8),
            page_bytes: match u16::from_ne_bytes([bytes[14], bytes[15]]) {
                1 => 1 << 16,
                size => size.into(),
            },
            frames: number(16).into(),
            salt: std::array::from_fn(|byte| bytes[32 + byte]),
            checkpoint: (number(96), number(128)),
        })
    }

    /// A log that was emptied and written to again has its last frame, but no header.
    fn log_has_frames_of(&self, index: &Index) -> io::Result<bool> {
        let Some(before_last) = index.frames.checked_sub(1) else { return Ok(true) };
        let last_frame = LOG_HEADER_BYTES + before_last * (FRAME_HEADER_BYTES + index.page_bytes);
        Ok(read_at(&self.log, 16)? == index.salt
            && read_at(&self.log, last_frame + 8)? == index.salt)
    }

    /// Puts on the disk what was committed without waiting for it.
    pub fn sync_log(&self) -> Result<(), AccountsError> {
        if cfg!(unix) { self.log.sync_data().map_err(at(&self.paths[1])) } else { Ok(()) }
    }
}

impl Index {
    fn shows_checkpoint_since(&self, earlier: &Self) -> bool {
        let was_under_way = earlier.checkpoint.0 != earlier.checkpoint.1;
        was_under_way || (self.salt, self.checkpoint) != (earlier.salt, earlier.checkpoint)
    }
}

fn stamp(metadata: &Metadata) -> io::Result<(u64, SystemTime)> {
    Ok((metadata.len(), metadata.modified()?))
}

fn read_at<const BYTES: usize>(mut file: &File, offset: u64) -> io::Result<[u8; BYTES]> {
    let mut bytes = [0; BYTES];
    file.seek(SeekFrom::Start(offset))?;
    file.read_exact(&mut bytes).map(|()| bytes)
}
