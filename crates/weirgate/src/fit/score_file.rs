//! The recorded scores of cases, one case to a line.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use weirgate_decide::Observation;

#[derive(Deserialize, Serialize)]
struct Line {
    /// The hashes of the models with their starting values, and of the case.
    setup: String,
    case: String,
    observations: Vec<Observation>,
}

pub struct ScoreFile {
    file: Option<File>,
    setup: String,
    by_case: HashMap<String, Vec<Observation>>,
}

impl ScoreFile {
    /// Without a `path`, nothing outlives the run. Lines of another `setup` are not used.
    pub fn open(path: Option<&Path>, setup: &str) -> io::Result<Self> {
        let setup = hex::encode(Sha256::digest(setup));
        let open = |path| File::options().read(true).append(true).create(true).open(path);
        let mut file = path.map(open).transpose()?;
        let mut bytes = Vec::new();
        if let Some(file) = &mut file {
            file.read_to_end(&mut bytes)?;
            if !bytes.is_empty() && !bytes.starts_with(br#"{"setup":"#) {
                return Err(io::Error::other("it holds something other than scores"));
            }
            // A run that was stopped may have left half a line, whose case is then run again.
            if bytes.last().is_some_and(|last| *last != b'\n') {
                file.write_all(b"\n")?;
            }
        }
        let lines = bytes.split(|byte| *byte == b'\n');
        let lines = lines.filter_map(|line| serde_json::from_slice::<Line>(line).ok());
        let by_case = lines.filter(|it| it.setup == setup).map(|it| (it.case, it.observations));
        Ok(Self { file, by_case: by_case.collect(), setup })
    }

    pub fn get(&self, case_sha256: &[u8; 32]) -> Option<Vec<Observation>> {
        self.by_case.get(&hex::encode(case_sha256)).cloned()
    }

    pub fn add(
        &mut self,
        case_sha256: [u8; 32],
        observations: Vec<Observation>,
    ) -> io::Result<Vec<Observation>> {
        let line = Line { setup: self.setup.clone(), case: hex::encode(case_sha256), observations };
        if let Some(file) = &mut self.file {
            file.write_all((serde_json::to_string(&line)? + "\n").as_bytes())?;
        }
        Ok(line.observations)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_outlive_a_stopped_run_and_count_only_for_their_own_models() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let open = |setup| ScoreFile::open(Some(file.path()), setup);
        open("one").unwrap().add([1; 32], Vec::new()).unwrap();
        File::options().append(true).open(&file).unwrap().write_all(b"{\"set").unwrap();
        open("one").unwrap().add([2; 32], Vec::new()).unwrap();
        let has = |setup, case| open(setup).unwrap().get(&[case; 32]).is_some();
        assert_eq!([has("one", 1), has("one", 2), has("other", 1)], [true, true, false]);

        std::fs::write(&file, "{\"capability\": \"rate\"}").unwrap();
        assert!(open("one").is_err());
    }
}
