//! Questions that come with instructions and a state, as those of the compatible routes do.

mod between;
mod ends;
mod findings;
mod reading;
mod rules;
mod state;

use std::slice::from_ref;
use std::sync::Arc;

use weirgate_document::english::comparisons::compares;
use weirgate_document::english::instructions::Asked;
use weirgate_document::english::relations::{
    Finding, Role, asks_about_the_latest, asks_for_the_better, finding_of,
};
use weirgate_document::words_of_name;

use self::state::{Part, State};
use super::primitives::Primitives;
use super::statement::Statement;
use super::{classify, rate, yes_no};
use crate::scores::{Hardness, Observation, Proposal, Scores};
use crate::work::estimated_tokens;
use crate::{DecideError, Distribution, Framing, Hints, Label};

/// Up to this length a state is not long.
const SHORT_STATE_TOKENS: f32 = 100.0;

/// Flattens an answer by what makes its case hard.
fn honest(
    primitives: &Primitives<'_>,
    answer: Distribution,
    hardness: Hardness,
    proposals: impl Iterator<Item = Proposal>,
) -> Distribution {
    let logits = answer.logarithms();
    let tempered = hardness.tempered(&logits, &primitives.profile.hardness);
    primitives.observe(|| {
        Some(Observation { scores: Scores::Hard(hardness, logits), proposals: proposals.collect() })
    });
    tempered
}

fn hardness(asked: &Asked, state: &State, text: &str) -> Hardness {
    Hardness {
        is_choice: false,
        applies_a_rule: asked.applies_a_rule() || state.with_role(Role::Rule).next().is_some(),
        compares: compares(&asked.question),
        length: (estimated_tokens(text) as f32 / SHORT_STATE_TOKENS).ln().max(0.0),
        disagrees: false,
    }
}

/// Each statement of the first text, then each of the second.
pub async fn yes_no(
    primitives: &Primitives<'_>,
    texts: &[Arc<str>],
    statements: &[String],
    hints: &Hints,
) -> Result<Vec<f64>, DecideError> {
    let parsed: Vec<Statement> = statements.iter().map(|it| Statement::new(it, hints)).collect();
    let mut all = Vec::new();
    for text in texts {
        for both in statements.iter().zip(&parsed) {
            all.push(structured_yes(primitives, text, both, hints).await?);
            primitives.turns.pause().await;
        }
    }
    if all.iter().all(Option::is_none) {
        return Ok(yes_no::yes_no(primitives, texts, &parsed, hints).await?.concat());
    }
    for (at, yes) in all.iter_mut().enumerate() {
        if yes.is_none() {
            let (text, statement) = (&texts[at / parsed.len()], &parsed[at % parsed.len()]);
            *yes = Some(plain_yes(primitives, text, statement, hints).await?);
        }
    }
    Ok(all.into_iter().flatten().collect())
}

async fn plain_yes(
    primitives: &Primitives<'_>,
    text: &Arc<str>,
    statement: &Statement,
    hints: &Hints,
) -> Result<f64, DecideError> {
    Ok(yes_no::yes_no(primitives, from_ref(text), from_ref(statement), hints).await?[0][0])
}

/// `None` for a plain statement about a plain text.
async fn structured_yes(
    primitives: &Primitives<'_>,
    text: &Arc<str>,
    (words, statement): (&String, &Statement),
    hints: &Hints,
) -> Result<Option<f64>, DecideError> {
    let asked = &statement.asked;
    let criteria =
        [&hints.when_true, &hints.when_false].map(|it| it.as_deref().unwrap_or_default());
    let state =
        State::new(text, &hints.parts, &asked.question, &format!("{words} {}", criteria.join(" ")));
    let is_plain = hints.parts.is_empty() && asked.criteria[1].is_none() && !asked.has_background;
    let (yes, text) = match between::judge(primitives, &state, [&asked.question, ""], false).await?
    {
        Some(findings) => (findings.yes(), reading::joined(state.named()).into()),
        None if is_plain => return Ok(None),
        None => {
            let text = state.busy_text(primitives).await?;
            (plain_yes(primitives, &text, statement, hints).await?, text)
        }
    };
    let answer = Distribution::of_yes(yes);
    let proposals = [true, false].into_iter().map(Proposal::Flag);
    Ok(Some(
        honest(primitives, answer, hardness(asked, &state, &text), proposals).probabilities()[0],
    ))
}

/// Between parts of the state, such as two responses.
async fn best_part(
    primitives: &Primitives<'_>,
    state: &State,
    names: &[String],
) -> Result<Option<Distribution>, DecideError> {
    let part = |name: &String| {
        let name = name.to_lowercase();
        let is_it =
            |own: &str| own == name || own.strip_suffix(&name).is_some_and(|it| it.ends_with(' '));
        state.with_role(Role::Claim).find(|part| is_it(&part.name))
    };
    let has_measure = [Role::Question, Role::Source, Role::Reference]
        .iter()
        .any(|role| state.with_role(*role).next().is_some());
    let parts = names.iter().map(part).collect::<Option<Vec<_>>>().filter(|_| has_measure);
    let Some(parts) = parts else { return Ok(None) };
    let mut merits = Vec::new();
    for part in parts {
        merits.push(between::merit(primitives, state, part).await?.sqrt().max(1e-3));
    }
    Ok(Some(Distribution::from_weights(merits)))
}

/// From the state that is not idle, leaning to the turn or the part that the question is about.
async fn plain_choice(
    primitives: &Primitives<'_>,
    (asked, state, text): (&Asked, &State, &Arc<str>),
    labels: &[Label],
    framing: &Framing,
) -> Result<(Distribution, bool), DecideError> {
    let question = Some(&*asked.question).filter(|it| !it.is_empty());
    let last_turn = framing.last_turn.as_ref();
    let latest = last_turn.filter(|_| asks_about_the_latest(&asked.question));
    let text = latest.unwrap_or(text);
    let whole = classify::asked(primitives, from_ref(text), labels, question).await?.remove(0);
    let is_subject = |part: &&Part| part.is_prose() && !part.is_turn();
    let focus = match state.named().into_iter().filter(is_subject).collect::<Vec<_>>()[..] {
        [only] if only.role != Some(Role::Rule) && state.parts.len() > 1 => Some(&only.text),
        _ => last_turn,
    };
    let focus = focus.filter(|focus| *focus != text);
    let Some(focus) = focus else { return Ok((whole, false)) };
    let focused = classify::asked(primitives, from_ref(focus), labels, question).await?.remove(0);
    let weight = primitives.profile.classify.last_turn_weight;
    Ok((whole.blended(&focused, weight), whole.winner() != focused.winner()))
}

pub async fn choices(
    primitives: &Primitives<'_>,
    texts: &[Arc<str>],
    labels: &[Label],
    framing: &Framing,
) -> Result<Vec<Distribution>, DecideError> {
    if !framing.is_of_a_question() {
        return classify::classify(primitives, texts, labels).await;
    }
    let mut all = Vec::new();
    for text in texts {
        all.push(choice(primitives, text, labels, framing).await?);
    }
    Ok(all)
}

async fn choice(
    primitives: &Primitives<'_>,
    text: &Arc<str>,
    labels: &[Label],
    framing: &Framing,
) -> Result<Distribution, DecideError> {
    let asked = Asked::new(framing.instructions.as_deref().unwrap_or_default());
    let wording = labels.iter().map(Label::phrase).collect::<Vec<_>>().join(" ");
    let state = State::new(text, &framing.parts, &asked.question, &wording);
    let text = state.busy_text(primitives).await?;
    let mut hardness = Hardness { is_choice: true, ..hardness(&asked, &state, &text) };
    let names: Vec<String> = labels.iter().map(|label| words_of_name(&label.name)).collect();
    let options: Vec<Option<Finding>> = names.iter().map(|name| finding_of(name)).collect();
    let has = |both: [Finding; 2]| both.iter().any(|it| options.contains(&Some(*it)));
    let is_verdict = has([Finding::Yes, Finding::Holds]) && has([Finding::No, Finding::Fails]);
    let findings = match is_verdict {
        true => {
            between::judge(primitives, &state, [&asked.question, &names.join(", ")], true).await?
        }
        false => None,
    };
    let best = match findings.is_none() && asks_for_the_better(&asked.question) {
        true => best_part(primitives, &state, &names).await?,
        false => None,
    };
    let answer = match (findings, best) {
        (Some(findings), _) if !options.contains(&None) => findings.choice(&options, None),
        (_, Some(best)) => best,
        (findings, _) => {
            let (plain, disagrees) =
                plain_choice(primitives, (&asked, &state, &text), labels, framing).await?;
            hardness.disagrees = disagrees;
            findings.map(|findings| findings.choice(&options, Some(&plain))).unwrap_or(plain)
        }
    };
    let proposals = labels.iter().map(|label| Proposal::Label(label.name.clone()));
    Ok(honest(primitives, answer, hardness, proposals))
}

pub async fn scores(
    primitives: &Primitives<'_>,
    texts: &[Arc<str>],
    scale: &[String],
    framing: &Framing,
) -> Result<Vec<Distribution>, DecideError> {
    if !framing.is_of_a_question() {
        return rate::rate(primitives, texts, scale, None).await;
    }
    let mut all = Vec::new();
    for text in texts {
        all.push(score(primitives, text, scale, framing).await?);
    }
    Ok(all)
}

async fn score(
    primitives: &Primitives<'_>,
    text: &Arc<str>,
    scale: &[String],
    framing: &Framing,
) -> Result<Distribution, DecideError> {
    let instructions = framing.instructions.as_deref().unwrap_or_default();
    let asked = Asked::new(instructions);
    let state = State::new(text, &framing.parts, &asked.question, &scale.join(" "));
    let text = state.busy_text(primitives).await?;
    let place = match between::judge(primitives, &state, [&asked.question, ""], false).await? {
        Some(findings) if finding_of(&scale[0]) == Some(Finding::Holds) => {
            Some(1.0 - findings.share)
        }
        Some(findings) if findings.is_affirmative => Some(findings.share),
        Some(findings) => Some(1.0 - findings.share),
        None if rate::is_bare(scale, instructions) => {
            ends::place(primitives, &text, instructions).await?
        }
        None => None,
    };
    let answer = match place {
        Some(place) => {
            Distribution::around(place, scale.len(), primitives.profile.questions.place_spread)
        }
        None => {
            let question = Some(&*asked.question).filter(|it| !it.is_empty());
            rate::rate(primitives, from_ref(&text), scale, question).await?.remove(0)
        }
    };
    Ok(honest(
        primitives,
        answer,
        hardness(&asked, &state, &text),
        (0..scale.len()).map(Proposal::Level),
    ))
}
