//! Booleans and enums, which are decided from what the text means and not from a span of it.

use std::ops::Range;
use std::sync::Arc;

use serde_json::Value;
use weirgate_document::english::words::{CONDITION_LEADS, NOES, YESES};
use weirgate_document::english::{as_property, as_statement, is_catch_all, lower_first, negated};
use weirgate_document::{is_inside_word, words_of_name};

use super::{Fits, Sheet, Wanted};
use crate::scores::tempered;
use crate::tiers::networks::classify::classify;
use crate::tiers::networks::prepared::{Probe, entailment_odds, prepare};
use crate::tiers::networks::primitives::Primitives;
use crate::{DecideError, Label};

/// Rules an option out.
const UNJUDGED_ODDS: f32 = -20.0;

pub struct Chosen {
    pub index: usize,
    pub probability: f32,
    /// Where it is stated, if it is.
    pub range: Option<Range<usize>>,
}

/// Where `phrase` first stands in `text` as whole words.
fn mention(text: &str, phrase: &str) -> Option<usize> {
    (text.match_indices(phrase).map(|(at, _)| at))
        .find(|&at| !is_inside_word(text, at) && !is_inside_word(text, at + phrase.len()))
}

fn mentions(text: &str, phrase: &str) -> bool {
    mention(text, phrase).is_some()
}

fn member_names(members: &[Value]) -> Vec<String> {
    let name = |member: &Value| member.as_str().map_or_else(|| member.to_string(), words_of_name);
    members.iter().map(|member| name(member).to_lowercase()).collect()
}

impl Wanted {
    fn statement(&self) -> String {
        let phrase = lower_first(&self.phrase);
        let claim = CONDITION_LEADS.iter().find_map(|lead| phrase.strip_prefix(lead));
        match claim {
            None if self.phrase == self.name => as_property(&phrase),
            _ => as_statement(claim.unwrap_or(&phrase).trim_end_matches(" or not")),
        }
    }
}

impl Sheet<'_> {
    /// The option that a key of the field's states outright, as in "Priority: High".
    fn stated(
        &self,
        (fits, _): &Fits,
        scope: &Range<usize>,
        option: impl Fn(&str) -> Option<usize>,
    ) -> Option<Chosen> {
        let whole = self.starting_in(scope).iter().filter(|candidate| candidate.is_whole);
        let stated = whole.filter_map(|candidate| {
            let strength =
                candidate.keys.iter().map(|&key| fits[key].strength()).fold(0.0, f32::max);
            if strength < self.profile.choice.own_key_strength {
                return None;
            }
            let index = option(&self.text.document.words(candidate.range.clone()).to_lowercase())?;
            Some((
                strength,
                Chosen {
                    index,
                    probability: self.profile.choice.stated_probability,
                    range: Some(candidate.range.clone()),
                },
            ))
        });
        stated.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, chosen)| chosen)
    }
}

async fn odds_in(
    primitives: &Primitives<'_>,
    sheet: &Sheet<'_>,
    scope: &Range<usize>,
    hypotheses: Vec<Arc<str>>,
) -> Result<Vec<f32>, DecideError> {
    let all_prepared =
        prepare(primitives, &[sheet.text.readable[scope.clone()].into()], false).await?;
    let probes: Vec<Probe> = hypotheses
        .into_iter()
        .map(|hypothesis| Probe { topic: hypothesis.clone(), hypothesis })
        .collect();
    entailment_odds(
        primitives,
        &probes.iter().map(|probe| (&all_prepared[0], probe)).collect::<Vec<_>>(),
    )
    .await
}

/// Index 1 is true.
pub async fn choose_boolean(
    primitives: &Primitives<'_>,
    sheet: &Sheet<'_>,
    (wanted, fits): (&Wanted, &Fits),
    scope: &Range<usize>,
) -> Result<Option<Chosen>, DecideError> {
    let answer = |value: &str| {
        let word = value.split(|c: char| !c.is_alphanumeric() && !"✓☑☐".contains(c)).next()?;
        [NOES, YESES].iter().position(|words| words.contains(&word))
    };
    if let Some(stated) = sheet.stated(fits, scope, answer) {
        return Ok(Some(stated));
    }
    let statement = wanted.statement();
    let odds =
        odds_in(primitives, sheet, scope, vec![negated(&statement).into(), statement.into()])
            .await?;
    let profile = &primitives.profile.choice;
    Ok(choose(&odds, profile.silent_boolean_odds, profile.temperature))
}

pub async fn choose_member(
    primitives: &Primitives<'_>,
    sheet: &Sheet<'_>,
    (wanted, fits): (&Wanted, &Fits),
    scope: &Range<usize>,
    members: &[Value],
) -> Result<Option<Chosen>, DecideError> {
    let names = member_names(members);
    let named = |value: &str| {
        (0..names.len())
            .filter(|&index| mentions(value, &names[index]))
            .max_by_key(|&index| names[index].len())
    };
    if let Some(stated) = sheet.stated(fits, scope, named) {
        return Ok(Some(stated));
    }
    let mut odds = member_odds(primitives, sheet, wanted, scope, &names).await?;
    // A code such as "A" or "XL" means nothing to the model, so it must stand in the text.
    for (odds, code) in
        odds.iter_mut().zip(members).filter_map(|(odds, member)| Some((odds, member.as_str()?)))
    {
        let is_code = code.len() <= 2 && code.bytes().all(|byte| byte.is_ascii_uppercase());
        if is_code && !mentions(&sheet.text.document.text[scope.clone()], code) {
            *odds = UNJUDGED_ODDS;
        }
    }
    let fallback = names
        .iter()
        .position(|name| is_catch_all(name, names.len()))
        .map(|index| Chosen { index, probability: 0.5, range: None });
    let profile = &primitives.profile.choice;
    Ok(choose(&odds, profile.silent_enum_odds, profile.temperature).or(fallback))
}

/// The members that hold, in the text's order; those that it only implies come last.
pub async fn choose_members(
    primitives: &Primitives<'_>,
    sheet: &Sheet<'_>,
    (wanted, fits): (&Wanted, &Fits),
    scope: &Range<usize>,
    members: &[Value],
) -> Result<Vec<Value>, DecideError> {
    let names = member_names(members);
    let (fits, _) = fits;
    let listed = sheet.starting_in(scope).iter().find(|candidate| {
        candidate.is_whole && candidate.explicit_keys.iter().any(|&key| fits[key].is_exact())
    });
    let text =
        sheet.text.document.words(listed.map_or(scope, |list| &list.range).clone()).to_lowercase();
    let mut held: Vec<usize> = (0..names.len())
        .filter(|&index| listed.is_some() && mentions(&text, &names[index]))
        .collect();
    if held.is_empty() {
        let odds = member_odds(primitives, sheet, wanted, scope, &names).await?;
        held.extend((0..names.len()).filter(|&index| odds[index] > 0.0));
    }
    held.sort_by_cached_key(|&index| mention(&text, &names[index]).unwrap_or(usize::MAX));
    Ok(held.into_iter().map(|index| members[index].clone()).collect())
}

/// The odds of each member. Of many, only the closest to the text are judged.
async fn member_odds(
    primitives: &Primitives<'_>,
    sheet: &Sheet<'_>,
    wanted: &Wanted,
    scope: &Range<usize>,
    names: &[String],
) -> Result<Vec<f32>, DecideError> {
    const JUDGED_MEMBERS: usize = 8;
    let text = sheet.text.document.text[scope.clone()].to_lowercase();
    let signs = [('$', "usd"), ('€', "eur"), ('£', "gbp"), ('¥', "jpy"), ('₹', "inr")];
    let is_mentioned = |name: &str| {
        mentions(&text, name)
            || signs.iter().any(|(sign, code)| *code == name && text.contains(*sign))
    };
    let mut judged: Vec<usize> = (0..names.len()).collect();
    if names.len() > JUDGED_MEMBERS {
        let labels: Vec<_> = names
            .iter()
            .map(|name| Label { name: name.clone(), description: String::new() })
            .collect();
        let scores = classify(primitives, &[text.as_str().into()], &labels).await?.remove(0);
        let rank: Vec<f64> = names
            .iter()
            .zip(scores.probabilities())
            .map(|(name, score)| score + f64::from(is_mentioned(name)))
            .collect();
        judged.sort_by(|&a, &b| rank[b].total_cmp(&rank[a]));
        judged.truncate(JUDGED_MEMBERS);
    }
    let profile = primitives.profile;
    let found = odds_in(
        primitives,
        sheet,
        scope,
        judged.iter().map(|&index| wanted.claim(&names[index], &profile.prompts)).collect(),
    )
    .await?;
    let mut odds = vec![UNJUDGED_ODDS; names.len()];
    for (index, found) in judged.into_iter().zip(found) {
        odds[index] =
            found + if is_mentioned(&names[index]) { profile.choice.mention_odds } else { 0.0 };
    }
    Ok(odds)
}

fn choose(odds: &[f32], silent_odds: f32, temperature: f32) -> Option<Chosen> {
    let options = tempered(&[odds, &[silent_odds]].concat(), temperature);
    (options.winner() < odds.len()).then(|| Chosen {
        index: options.winner(),
        probability: options.winning_probability() as f32,
        range: None,
    })
}
