//! What `fuzz/` feeds. The test replays its seeds, which include whatever it has found.

use strum::IntoEnumIterator;

use crate::config::Limits;
use crate::decisions::chat::Chat;
use crate::decisions::questionnaire::Questionnaire;
use crate::decisions::{Capability, Decision};
use crate::error::ApiError;

/// Validates the bytes as the body of each built-in route, schemas included.
pub fn request(bytes: &[u8]) {
    let (Ok(body), limits) = (crate::wire::parse_json(bytes), &Limits::default()) else { return };
    let others = [
        Chat::parse(&body, limits).err(),
        Questionnaire::parse_systemone(&body, limits).err(),
        Questionnaire::parse_decisions(&body).err(),
    ];
    let refusals: Vec<ApiError> = Capability::iter()
        .map(|capability| Decision::parse(capability, &body, limits).err())
        .chain(others)
        .flatten()
        .collect();
    assert!(refusals.iter().all(|refusal| refusal.status() == 400));
}

#[test]
fn the_seeds_pass() {
    let seeds = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../fuzz/seeds/request"))
        .unwrap();
    assert!(seeds.map(|seed| request(&std::fs::read(seed.unwrap().path()).unwrap())).count() > 0);
}
