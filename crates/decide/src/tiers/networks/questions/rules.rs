//! Does what a state describes keep to the state's own rules?
//!
//! Code checks limits and allowed domains. The model only guesses at the rest, and says so.

use weirgate_document::bounds::Bound;
use weirgate_document::english::comparisons::restricts;
use weirgate_document::english::instructions::sentences;
use weirgate_document::english::relations::{Role, demands, forbidden_by, required_by};
use weirgate_document::english::{content_words, has_phrase, negated};

use super::super::prepared::odds_of;
use super::super::primitives::Primitives;
use super::reading::{in_runs, joined};
use super::state::{State, shares_a_word};
use crate::DecideError;
use crate::scores::logistic;

fn domains(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|sign: char| !sign.is_alphanumeric() && !"@.-".contains(sign));
    let hosts = words.filter_map(|word| word.trim_matches('.').rsplit('@').next());
    let is_domain = |host: &&str| {
        host.rsplit_once('.')
            .is_some_and(|(_, end)| end.len() > 1 && end.chars().all(char::is_alphabetic))
    };
    hosts.filter(is_domain).map(str::to_lowercase)
}

/// `None` if the rule is not one that code can check against these facts.
fn is_kept(rule: &str, facts: &str) -> Option<bool> {
    if let Some(bound) = Bound::of(rule) {
        let is_restricted =
            restricts(&[&rule[..bound.range.start], &rule[bound.range.end..]].concat());
        let amounts = bound.against(rule, facts);
        let first = amounts.first()?.meets;
        // The facts may show that what a large amount needs was given, which code cannot tell.
        let (required, given) = (required_by(rule), content_words(facts));
        if first && is_restricted && shares_a_word(&required, &given) {
            return None;
        }
        return amounts.iter().all(|it| it.meets == first).then_some(first != is_restricted);
    }
    // Each of a rule's several bounds has its own clause.
    let clauses = rule.split(", ").flat_map(|it| it.split(" and "));
    let mut bounded =
        clauses.filter(|clause| clause.len() < rule.len() && Bound::of(clause).is_some());
    if !restricts(&rule.replace("no more", ""))
        && bounded.any(|it| is_kept(it, facts) == Some(false))
    {
        return Some(false);
    }
    let allowed: Vec<String> = domains(rule).collect();
    let is_allowed =
        |host: &String| allowed.iter().any(|it| host == it || host.ends_with(&format!(".{it}")));
    let used: Vec<String> = domains(facts).collect();
    let is_checkable = has_phrase(rule, "only") && !allowed.is_empty() && !used.is_empty();
    is_checkable.then(|| used.iter().all(is_allowed))
}

/// The probability that every rule is kept. `None` without a rule, or without anything else.
pub async fn compliance(
    primitives: &Primitives<'_>,
    state: &State,
) -> Result<Option<f64>, DecideError> {
    let rules = sentences(&joined(state.with_role(Role::Rule)));
    // In a transcript it is the assistant who must keep them.
    let others = state.parts.iter().filter(|it| {
        it.role != Some(Role::Rule) && !(it.is_turn() && it.role == Some(Role::Question))
    });
    let facts = joined(others);
    if rules.is_empty() || facts.is_empty() {
        return Ok(None);
    }
    let (profile, prompts) = (&primitives.profile.questions, &primitives.profile.prompts);
    let rules = in_runs(rules);
    let checked: Vec<Option<bool>> = rules.iter().map(|rule| is_kept(rule, &facts)).collect();
    if checked.contains(&Some(false)) {
        return Ok(Some(1.0 - profile.checked_rule_probability));
    }
    let unchecked = rules.iter().zip(&checked).filter(|(_, it)| it.is_none()).map(|(rule, _)| rule);
    let breach = |rule: &String| match forbidden_by(rule) {
        Some(matter) => Some(prompts.breach.fill(&[("matter", &matter)])),
        None => demands(rule).then(|| negated(rule)),
    };
    let breaches: Vec<String> = unchecked.filter_map(breach).collect();
    let worst = odds_of(primitives, &facts, &breaches).await?.into_iter().reduce(f32::max);
    let Some(worst) = worst else {
        let is_checked = checked.contains(&Some(true));
        return Ok(is_checked.then_some(profile.checked_rule_probability));
    };
    let kept = logistic((profile.even_breach_odds - worst) / profile.support_temperature);
    Ok(Some(0.5 + (kept - 0.5) * profile.guessed_rule_share))
}
