//! What `fuzz/` feeds. The test replays its seeds, which include whatever it has found.

use crate::dialect::Part;
use crate::screening::screen;
use crate::sse::{Decoder, Frame};
use crate::tally::Tally;
use crate::{
    CHAT, COMPLETIONS, Dialect, Kind, MESSAGES, OwnPart, Prefixes, RESPONSES, Request, json,
};

fn frames(bytes: &[u8], read_bytes: usize) -> Vec<Frame> {
    let mut frames = Vec::new();
    let mut decoder = Decoder::default();
    for part in bytes.chunks(read_bytes).chain([&b"\n\n\n"[..]]) {
        decoder.push(part);
        frames.extend(std::iter::from_fn(|| decoder.next().ok().flatten().cloned()));
    }
    frames
}

/// Reads the bytes as an engine's stream, and as a caller's body.
pub fn stream(bytes: &[u8]) {
    let whole = frames(bytes, usize::MAX);
    assert_eq!(whole, frames(bytes, 3));
    let dialects: [(&'static dyn Dialect, Kind); 4] = [
        (&CHAT, Kind::Vllm),
        (&COMPLETIONS, Kind::LlamaCpp),
        (&RESPONSES, Kind::OpenAi),
        (&MESSAGES, Kind::LlamaCpp),
    ];
    for (dialect, kind) in dialects {
        let mut tally = Tally::new(kind, 10, 4, 2, 100);
        tally.own_part = kind.shares_its_cache().then(OwnPart::default);
        for Frame { data, .. } in &whole {
            for part in [Part::Whole, Part::Event { wants_usage: false }] {
                drop(
                    dialect
                        .read(data, part, &mut tally)
                        .map(|reading| reading.rewrite(data, "\"model\"", &tally)),
                );
                assert!(tally.counts().cached <= tally.counts().input);
            }
        }
        let Ok(request) = Request::parse(dialect, bytes.to_vec()) else { continue };
        request.conversation();
        let Ok(screened) = request.demand().and_then(|_| screen(&request, 1, &[])) else {
            continue;
        };
        Prefixes::of(&request, &screened.media_offsets, &[]);
        let edited = json::edited(request.body(), screened.edits);
        assert!(Request::parse(dialect, edited).is_ok());
    }
}

#[test]
fn the_seeds_pass() {
    let seeds =
        std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../fuzz/seeds/stream")).unwrap();
    assert!(seeds.map(|seed| stream(&std::fs::read(seed.unwrap().path()).unwrap())).count() > 0);
}
