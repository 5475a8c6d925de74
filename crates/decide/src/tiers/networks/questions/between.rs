//! Questions about one part of a state against another. The models read the two apart, one as the
//! premise and one as the hypothesis, since in one text every part seems true.

use std::sync::Arc;

use weirgate_document::english::instructions::sentences;
use weirgate_document::english::relations::{
    Relation, Role, asks_for_sameness, is_closed_question, is_courtesy, relations,
};
use weirgate_document::english::{as_statement, has_phrase, negated};

use super::super::prepared::odds_of;
use super::super::primitives::Primitives;
use super::findings::Findings;
use super::reading::{in_runs, joined, likeness};
use super::rules;
use super::state::{Part, State};
use crate::DecideError;
use crate::scores::logistic;

/// A shorter answer means little without its question.
const SHORT_ANSWER_WORDS: usize = 6;

fn claims_of(part: &Part) -> Vec<String> {
    let (courtesies, claims): (Vec<_>, Vec<_>) =
        sentences(&part.text).into_iter().partition(|it| is_courtesy(it));
    if claims.is_empty() { courtesies } else { claims }
}

/// Whether each of `claims` follows from `ground`.
async fn support(
    primitives: &Primitives<'_>,
    ground: &str,
    claims: Vec<String>,
    bias: f32,
) -> Result<Findings, DecideError> {
    let (profile, claims) = (&primitives.profile.questions, in_runs(claims));
    let odds = odds_of(primitives, ground, &claims).await?;
    let each: Vec<f64> =
        odds.iter().map(|odds| logistic((odds + bias) / profile.support_temperature)).collect();
    let Some(weakest) = (0..each.len()).min_by(|a, b| each[*a].total_cmp(&each[*b])) else {
        return Ok(Findings::of(0.5));
    };
    // Some but not all is the middle of a scale, however many there are.
    let share = each[weakest].midpoint(each.iter().copied().fold(0.0, f64::max));
    Ok(Findings { share, ..Findings::of(each[weakest]) })
}

async fn unrelatedness(
    primitives: &Primitives<'_>,
    left: &str,
    right: &str,
) -> Result<f64, DecideError> {
    let (profile, alike) =
        (&primitives.profile.questions, likeness(primitives, left, right).await?);
    Ok(logistic((profile.unrelated_similarity - alike) * profile.similarity_odds * 2.0))
}

/// That a claim which does not follow is not denied either, and that it is about something else.
async fn with_doubts(
    primitives: &Primitives<'_>,
    findings: Findings,
    ground: &str,
    claim: &str,
) -> Result<Findings, DecideError> {
    let profile = &primitives.profile.questions;
    let denial = odds_of(primitives, ground, &[negated(claim)]).await?[0];
    let unrelated = unrelatedness(primitives, ground, claim).await?;
    let unknown = logistic((profile.even_denial_odds - denial) / profile.support_temperature);
    Ok(Findings { unknown, unrelated, ..findings })
}

async fn relevance(
    primitives: &Primitives<'_>,
    question: &str,
    answer: &Part,
) -> Result<f64, DecideError> {
    let profile = &primitives.profile.questions;
    let alike = likeness(primitives, question, &answer.text).await?;
    // A reply need not repeat its question, but a passage must be about it.
    let is_reply = answer.role == Some(Role::Claim);
    let even = if is_reply { profile.responsive_similarity } else { profile.relevant_similarity };
    Ok(logistic((alike - even) * profile.similarity_odds))
}

/// How well a part answers the state's question and keeps to its sources.
pub async fn merit(
    primitives: &Primitives<'_>,
    state: &State,
    part: &Part,
) -> Result<f64, DecideError> {
    let mut merit = 1.0;
    if let Some(question) = state.with_role(Role::Question).next() {
        merit *= relevance(primitives, &question.text, part).await?;
    }
    let ground = joined(state.with_role(Role::Source).chain(state.with_role(Role::Reference)));
    if !ground.is_empty() {
        merit *= support(primitives, &ground, claims_of(part), 0.0).await?.holds;
    }
    Ok(merit)
}

async fn supported(
    primitives: &Primitives<'_>,
    state: &State,
    asked: &str,
    wants_doubts: bool,
) -> Result<Option<Findings>, DecideError> {
    let named = state.named();
    let is_claim = |part: &&Part| part.role == Some(Role::Claim);
    let is_ground =
        |part: &&Part| matches!(part.role, Some(Role::Source | Role::Reference | Role::Rule));
    let claim = named.iter().copied().find(is_claim).or(state.parts.iter().find(is_claim));
    // Of two parts without such roles, the one that is named first is judged against the other.
    let Some(claim) = claim
        .or(named.iter().copied().find(|it| named.len() == 2 && it.is_prose() && !is_ground(it)))
    else {
        return Ok(None);
    };
    let is_other = |part: &&Part| !std::ptr::eq(*part, claim) && part.role != Some(Role::Question);
    let mut grounds: Vec<&Part> = named.iter().copied().filter(is_other).collect();
    if grounds.is_empty() {
        grounds = state.parts.iter().filter(is_ground).collect();
    }
    if grounds.is_empty() {
        return Ok(None);
    }
    let profile = &primitives.profile.questions;
    if asks_for_sameness(asked) && claim.role != Some(Role::Claim) {
        let alike = likeness(primitives, &claim.text, &joined(grounds)).await?;
        let odds = (alike - profile.same_similarity) * profile.similarity_odds;
        return Ok(Some(Findings::of(logistic(odds))));
    }
    let has_rule = grounds.iter().any(|part| part.role == Some(Role::Rule) && !part.is_turn());
    let bias = if has_rule { profile.applied_rule_odds } else { 0.0 };
    let question = state.with_role(Role::Question).next().map_or("", |part| &part.text);
    let with_question = |answer: &str| match answer.split(' ').count() < SHORT_ANSWER_WORDS {
        true => format!("{question} {answer}").trim().to_owned(),
        false => answer.to_owned(),
    };
    let (ground, claims) = match grounds[..] {
        // An answer may say more than its reference, but not less.
        [reference]
            if reference.role == Some(Role::Reference)
                && reference.text.len() <= 2 * claim.text.len() + 40 =>
        {
            (
                format!("{question} {}", claim.text),
                reference.text.lines().map(with_question).collect(),
            )
        }
        _ => {
            let claims = claims_of(claim);
            let claims = if let [only] = &claims[..] { vec![with_question(only)] } else { claims };
            (joined(grounds), claims)
        }
    };
    let findings = support(primitives, &ground, claims, bias).await?;
    match wants_doubts {
        true => with_doubts(primitives, findings, &ground, &claim.text).await.map(Some),
        false => Ok(Some(findings)),
    }
}

/// The state holds the question itself, and what decides it.
async fn own_question(
    primitives: &Primitives<'_>,
    state: &State,
) -> Result<Option<Findings>, DecideError> {
    let is_asked = |part: &&Part| part.named_at.is_some() && is_closed_question(&part.text);
    let Some(question) = state.with_role(Role::Question).find(is_asked) else { return Ok(None) };
    let others = || state.parts.iter().filter(|part| !std::ptr::eq(*part, question));
    let (rules, facts): (Vec<&Part>, _) = others().partition(|part| part.role == Some(Role::Rule));
    if others().next().is_none() || state.with_role(Role::Claim).next().is_some() {
        return Ok(None);
    }
    let profile = &primitives.profile.questions;
    let statement = as_statement(&question.text);
    let sides = [negated(&statement), statement];
    let all = joined(others());
    let odds = odds_of(primitives, &all, &sides).await?;
    let mut lead = odds[1] - odds[0];
    let mut stated =
        logistic((odds[0].max(odds[1]) - profile.even_denial_odds) / profile.support_temperature);
    if !rules.is_empty() {
        // A rule states its outcome even if its conditions fail, so the facts count apart.
        stated = if facts.is_empty() {
            profile.rule_alone_probability
        } else {
            profile.rule_and_facts_probability
        };
        if !facts.is_empty() {
            let odds = odds_of(primitives, &joined(facts), &sides).await?;
            lead = (lead + odds[1] - odds[0]) / 2.0 + profile.rule_bias;
        }
    }
    let holds = stated * logistic(lead / profile.support_temperature);
    Ok(Some(Findings {
        unknown: (1.0 - stated) / (1.0 - holds),
        unrelated: unrelatedness(primitives, &all, &question.text).await?,
        share: holds / stated,
        ..Findings::of(holds)
    }))
}

/// `None` unless the question, or else its options, ask for a relation that the state has the
/// parts for.
pub async fn judge(
    primitives: &Primitives<'_>,
    state: &State,
    [question, options]: [&str; 2],
    wants_doubts: bool,
) -> Result<Option<Findings>, DecideError> {
    if state.parts.len() < 2 {
        return Ok(None);
    }
    if has_phrase(question, "answer|apply")
        && let Some(findings) = own_question(primitives, state).await?
    {
        let holds = if wants_doubts { findings.holds } else { findings.share };
        return Ok(Some(Findings { holds, ..findings }));
    }
    let of_options = relations(options).map(|(relation, _)| (relation, true));
    for (relation, is_affirmative) in relations(question).chain(of_options) {
        let findings = match relation {
            Relation::Support => supported(primitives, state, question, wants_doubts).await?,
            Relation::Compliance => rules::compliance(primitives, state).await?.map(Findings::of),
            Relation::Relevance => {
                let answer =
                    state.with_role(Role::Claim).chain(state.with_role(Role::Source)).next();
                match state
                    .with_role(Role::Question)
                    .next()
                    .map(|it| Arc::clone(&it.text))
                    .zip(answer)
                {
                    Some((question, answer)) => {
                        let holds = relevance(primitives, &question, answer).await?;
                        Some(Findings { unrelated: 1.0 - holds, ..Findings::of(holds) })
                    }
                    None => None,
                }
            }
        };
        if let Some(findings) = findings {
            return Ok(Some(Findings { is_affirmative, ..findings }));
        }
    }
    Ok(None)
}
