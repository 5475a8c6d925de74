//! What `fuzz/` feeds. The test replays its seeds, which include whatever it has found.

use crate::sheet::{Columns, Sheet};
use crate::{CAPABILITIES, Chat, Limits, Protocol, parse_json};

/// Validates the bytes as the body of each built-in route, schemas included.
pub fn request(bytes: &[u8]) {
    let Ok(body) = parse_json(bytes) else { return };
    let limits = &Limits::default();
    let others = [
        Chat::parse(&body, limits),
        Chat::parse_response(&body, limits),
        Protocol::SystemOne.parse(&body, limits),
        Protocol::Decisions.parse(&body, limits),
    ];
    let parsed = CAPABILITIES.map(|capability| capability.parse(body.clone(), limits));
    let mut refusals = parsed.into_iter().chain(others).filter_map(Result::err);
    assert!(refusals.all(|refusal| refusal.status() == 400));
}

/// Reads the bytes as a file of rows, which must come in order and fit their columns.
pub fn sheet(bytes: &[u8]) {
    let Ok(mut sheet) = Sheet::open(bytes, &Columns::default()) else { return };
    let mut last_line = 0;
    while let Some(read) = sheet.next() {
        let line = match read {
            Ok(row) => {
                let column_count = sheet.names().len();
                assert!(row.cells.iter().all(|(column, _)| *column < column_count));
                Some(row.line)
            }
            Err(error) => error.spoilt_line(),
        };
        let Some(line) = line else { return };
        assert!(line > last_line);
        last_line = line;
    }
}

#[test]
fn every_sample_is_a_valid_request() {
    for capability in CAPABILITIES {
        let body = capability.sample.body(|_, example| example.to_owned()).unwrap();
        assert!(capability.parse(body, &Limits::default()).unwrap().is_single());
    }
}

#[test]
fn the_seeds_pass() {
    for (name, target) in [("request", request as fn(&[u8])), ("sheet", sheet)] {
        let folder = format!("{}/../../fuzz/seeds/{name}", env!("CARGO_MANIFEST_DIR"));
        let seeds = std::fs::read_dir(folder).unwrap();
        assert!(
            seeds.map(|seed| target(&std::fs::read(seed.unwrap().path()).unwrap())).count() > 0
        );
    }
}
