//! What `fuzz/` feeds. The test replays its seeds, which include whatever it has found.

use crate::{CAPABILITIES, Chat, Limits, Protocol, parse_json};

/// Validates the bytes as the body of each built-in route, schemas included.
pub fn request(bytes: &[u8]) {
    let Ok(body) = parse_json(bytes) else { return };
    let limits = &Limits::default();
    let others = [
        Chat::parse(&body, limits),
        Protocol::SystemOne.parse(&body, limits),
        Protocol::Decisions.parse(&body, limits),
    ];
    let parsed = CAPABILITIES.map(|capability| capability.parse(body.clone(), limits));
    let mut refusals = parsed.into_iter().chain(others).filter_map(Result::err);
    assert!(refusals.all(|refusal| refusal.status() == 400));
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
    let seeds = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../fuzz/seeds/request"))
        .unwrap();
    assert!(seeds.map(|seed| request(&std::fs::read(seed.unwrap().path()).unwrap())).count() > 0);
}
