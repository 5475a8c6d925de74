//! The addresses of devices: IP and MAC.

use std::net::Ipv6Addr;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::cues::Cues;
use super::form::Form;
use super::subjects::Subject;
use super::{Certainty, Finding, continues_list};
use crate::{is_inside_word, pattern, range_of};

/// Each takes a whole run, so that no part of a longer one passes for an address.
static RUNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    [
        r"[0-9]+(?:(?:\.|\[\.\])[0-9]+){3,}",
        r"[0-9A-Za-z]*(?::[0-9A-Za-z]*){2,}(?:\.[0-9]+)*",
        r"(?ix-u)\b[0-9a-f]{2}(?:(?::[0-9a-f]{2}){5,}|(?:-[0-9a-f]{2}){5,}|[0-9a-f]{10}\b
            |[0-9a-f]{2}(?:\.[0-9a-f]{4}){2,})\b",
    ]
    .map(pattern)
});

pub fn find(text: &str, cues: &Cues) -> Vec<Finding> {
    let [dotted, coloned, paired] = &*RUNS;
    let finding = |form, range, certainty| Finding {
        form,
        is_cued: cues.announces(&range, form),
        range,
        certainty,
    };
    let mut found = Vec::new();
    let mut version_end = None;
    for range in dotted.find_iter(text).map(|run| run.range()) {
        let is_listed = version_end.is_some_and(|end| continues_list(&text[end..range.start]));
        let certainty = ipv4(text, cues, &range, is_listed);
        version_end = certainty.is_none().then_some(range.end);
        found.extend(certainty.map(|certainty| finding(Form::Ipv4, range, certainty)));
    }
    for address in coloned.find_iter(text).filter_map(|run| ipv6(run.as_str())) {
        found.push(finding(Form::Ipv6, range_of(text, address), Certainty::Certain));
    }
    for run in paired.find_iter(text) {
        let mac = finding(Form::Mac, run.range(), Certainty::Certain);
        let has_twelve = run.as_str().bytes().filter(u8::is_ascii_hexdigit).count() == 12;
        let is_plain = run.as_str().contains(':')
            || (run.len() > 12 && run.as_str().contains(char::is_alphabetic));
        found.extend((has_twelve && (is_plain || mac.is_cued)).then_some(mac));
    }
    found
}

fn ipv4(text: &str, cues: &Cues, range: &Range<usize>, follows_version: bool) -> Option<Certainty> {
    let parts = text[range.clone()].split('.').map(|part| part.trim_matches(['[', ']']));
    let octets: Vec<u8> = parts.map(|part| part.parse().ok()).collect::<Option<_>>()?;
    if octets.len() != 4 || is_inside_word(text, range.start) || is_inside_word(text, range.end) {
        return None;
    }
    let cue = cues.of(range);
    if cue.is_some_and(|cue| cue.is_direct && cue.names(Form::Ipv4))
        || matches!(octets[..], [192, 168, ..] | [172, 16..=31, ..] | [127, 0, ..])
    {
        return Some(Certainty::Certain);
    }
    let before = &text[..range.start];
    let is_low = octets[0] < 10 && octets[1] < 30;
    // As in "Chrome/120.0.0.0" and "numpy==1.2.3.4".
    let product =
        before.strip_suffix('/').and_then(|it| it.rsplit(|c: char| !c.is_alphabetic()).next());
    let is_products = product.is_some_and(|name| {
        let is_title = name.starts_with(char::is_uppercase) && name.ends_with(char::is_lowercase);
        is_title
            || (is_low && !name.is_empty() && !before[..range_of(text, name).start].ends_with('/'))
    });

    let is_version = cue.is_some_and(|cue| {
        cue.subject == Subject::Version && (is_low || (cue.is_direct && octets[0] < 150))
    });
    let is_doubtful = is_low && octets.iter().any(|octet| *octet != octets[0]);
    (!(is_version || is_products || follows_version || before.ends_with("==")))
        .then_some(if is_doubtful { Certainty::Doubtful } else { Certainty::Certain })
}

/// The address in a run, which may also hold a label before it, and a port or a colon after it.
fn ipv6(run: &str) -> Option<&str> {
    let unlabelled = run.split_once(':').map(|(_, rest)| rest);
    let starts = [Some(run), unlabelled].into_iter().flatten();
    let mut readings = starts.flat_map(|it| [Some(it), it.rsplit_once(':').map(|(head, _)| head)]);
    let address = readings.find_map(|it| it.filter(|it| it.parse::<Ipv6Addr>().is_ok()))?;
    // Slices such as `1::2`, and paths such as `Face::add`, are no addresses.
    let has_long_group = address.split(':').any(|group| group.len() > 3);
    (address == "::1" || (has_long_group && address.contains(char::is_numeric))).then_some(address)
}
