//! Puts candidates to the entailment model.

use std::ops::Range;
use std::sync::Arc;

use weirgate_document::{layout, passages};

use super::Sheet;
use super::asking::Asking;
use super::ranked::Ranked;
use super::seek::{Reach, Seek};
use crate::DecideError;
use crate::models::Claim;
use crate::tiers::networks::primitives::{Primitives, SizedClaim};
use crate::tiers::networks::search::Searchable;
use crate::work::estimated_tokens;

const CHECKED_CANDIDATES: usize = 4;
/// The start of a long value shows as well as all of it whether it is the field's.
const CHECKED_VALUE_BYTES: usize = 600;
const CHECK_MARGIN_BYTES: usize = 220;

/// Checks each open field's best candidate, and then the rivals that could still pass it.
pub async fn check(
    primitives: &Primitives<'_>,
    sheet: &Sheet<'_>,
    (seeks, reach): (&[Seek<'_>], Reach),
    open: &[Asking],
    rankings: &mut [Vec<Ranked>],
) -> Result<(), DecideError> {
    let profile = &primitives.profile.extract;
    let mut doubtful = Vec::new();
    for &Asking { index, .. } in open {
        let ranking = &mut rankings[index];
        let best = ranking.first().map_or(0.0, |best| best.score.max(0.0));
        ranking.truncate(CHECKED_CANDIDATES);
        ranking.retain(|ranked| ranked.score > best - profile.check_lead);
        let is_clear = match &ranking[..] {
            [only] => best > profile.check_lead && !only.scores.is_sibling,
            others => others.is_empty(),
        };
        doubtful.extend((!is_clear && reach != Reach::Row).then_some(index));
    }
    for places in [0..1, 1..CHECKED_CANDIDATES] {
        let (mut checked, mut claims) = (Vec::new(), Vec::new());
        for &index in &doubtful {
            let to_pass = rankings[index][0].score.max(0.0) - profile.most_check_gain;
            for (place, ranked) in rankings[index].iter().enumerate() {
                if places.contains(&place) && (place == 0 || ranked.score > to_pass) {
                    claims.push(claim_of(sheet, &seeks[index], ranked.range.clone()));
                    checked.push((index, place));
                }
            }
        }
        for ((index, place), odds) in checked.into_iter().zip(primitives.entail(claims).await?) {
            rankings[index][place].revise(profile, |scores| scores.entailment = Some(odds));
        }
    }
    Ok(())
}

/// That the words at `range` are the field's value, by what stands around them. In a long text that
/// is their sentence.
fn claim_of(sheet: &Sheet, seek: &Seek, Range { start, end }: Range<usize>) -> SizedClaim {
    let (text, scope) = (&sheet.text.readable, &seek.scope);
    let head = start..text.floor_char_boundary(end.min(start + CHECKED_VALUE_BYTES));
    let mut near = sheet.text.document.around(&head, CHECK_MARGIN_BYTES);
    if Searchable::is_long(scope) {
        near = passages::widened(&head, &passages::joined(text, passages::cut(&text[near]), 0));
    }
    let premise: Arc<str> = text[near.start.max(scope.start)..near.end.min(scope.end)].into();
    let value = layout::items(&text[head]).join(", ");
    let tokens = estimated_tokens(&premise);
    (Claim::new(premise, seek.wanted.claim(&value, &sheet.profile.prompts)), tokens)
}
