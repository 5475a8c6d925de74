//! Which words of a text name things of the caller's types?
//!
//! Mentions come from three sources: the spelling of values such as cards and dates, the tagger
//! for proper names, and runs of content words for the rest. Each mention's closest types are then
//! put to the entailment model as "X is a TYPE".

mod spelled;
mod types;
mod worded;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use weirgate_document::english::with_article;
use weirgate_document::personal::{Certainty, name_parts};
use weirgate_document::{Excerpt, passages, words_of_name};

use self::types::{Type, describe_types};
use super::names::claim;
use super::primitives::{Primitives, SizedClaim};
use super::search::{Searchable, searchable};
use crate::models::{Claim, Class};
use crate::scores::{self, Observation, Origin, Proposal, Scores, TypeScores};
use crate::work::estimated_tokens;
use crate::{DecideError, Entity, Label};

const JUDGED_TYPES: usize = 4;
/// Sentences are read together while they stay within this.
const CONTEXT_BYTES: usize = 400;

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Pattern(Certainty),
    Name(Class),
    Phrase,
}

struct Mention {
    range: Range<usize>,
    source: Source,
    /// Types with their scores: first from what is cheap to know, and then with entailment.
    scores: Vec<(usize, f32)>,
}

impl Source {
    fn origin(self) -> Origin {
        match self {
            Self::Pattern(_) => Origin::Pattern,
            Self::Name(Class::Other) => Origin::OtherName,
            Self::Name(_) => Origin::Name,
            Self::Phrase => Origin::Phrase,
        }
    }
}

/// Every mention, in order.
pub async fn entities(
    primitives: &Primitives<'_>,
    text: &Arc<str>,
    labels: &[Label],
) -> Result<Vec<Entity>, DecideError> {
    let text = searchable(primitives, text).await?;
    let types = describe_types(primitives, &in_english(primitives, labels).await?).await?;
    let mut is_taken = vec![false; text.readable.len()];
    let mut mentions = spelled::propose(primitives, &text, &types, &mut is_taken).await;
    if types.iter().any(|kind| kind.is_worded) {
        mentions.extend(worded::propose(primitives, &text, &types, &mut is_taken).await?);
    }
    judge_mentions(primitives, &text, &types, &mut mentions).await?;
    let profile = &primitives.profile.entities;
    let best = |mention: &Mention| {
        let &(label, score) = mention.scores.iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
        let odds: f64 = mention.scores.iter().map(|(_, score)| f64::from(*score).exp()).sum();
        let probability = match mention.source {
            Source::Pattern(Certainty::Certain) => profile.pattern_probability,
            Source::Pattern(Certainty::Likely) => profile.likely_probability,
            Source::Pattern(Certainty::Doubtful) => profile.doubtful_probability,
            _ => odds / (1.0 + odds),
        };
        (probability >= 0.5).then(|| (mention.range.clone(), label, score, probability))
    };
    let mut found: Vec<_> = mentions.iter().filter_map(best).collect();
    let rank = |(range, _, score, _): &(Range<usize>, usize, f32, f64)| {
        score + profile.length_weight_per_byte * range.len() as f32
    };
    found.sort_by(|a, b| rank(b).total_cmp(&rank(a)));
    is_taken.fill(false);
    found.retain(|(range, ..)| claim(&mut is_taken, range));
    let entity = |(range, label, probability)| {
        Some(Entity { label, excerpt: text.document.excerpt(range)?, probability })
    };
    let parts = found.into_iter().flat_map(|(range, label, _, probability)| {
        let parts = parts_asked(&text.document.text, &types, range, label);
        parts.into_iter().map(move |(range, label)| (range, label, probability))
    });
    let mut entities: Vec<Entity> = parts.filter_map(entity).collect();
    // A document's text is not always in the original's order, and may repeat a merged cell.
    entities.sort_by_key(|entity| entity.excerpt.start);
    entities.dedup_by(|later, first| later.label == first.label && later.excerpt == first.excerpt);
    Ok(entities)
}

/// What a type takes is known by its English name.
async fn in_english(
    primitives: &Primitives<'_>,
    labels: &[Label],
) -> Result<Vec<Label>, DecideError> {
    if primitives.is_english() {
        return Ok(labels.to_vec());
    }
    let phrases = labels.iter().flat_map(|it| [words_of_name(&it.name), it.description.clone()]);
    let phrases = primitives.in_english(phrases.collect()).await?;
    let label = |[name, description]: [String; 2]| Label { name, description };
    Ok(phrases.as_chunks().0.iter().cloned().map(label).collect())
}

/// A mention as it is, or a person's name in parts if the types take only those.
fn parts_asked(
    text: &str,
    types: &[Type],
    range: Range<usize>,
    label: usize,
) -> Vec<(Range<usize>, usize)> {
    if types[label].name_part.is_none() {
        return vec![(range, label)];
    }
    let takes =
        |part| types.iter().position(|it| it.name == types[label].name && it.name_part == part);
    if let Some(whole) = takes(None) {
        return vec![(range, whole)];
    }
    let parts = name_parts(text, range).into_iter().enumerate();
    parts.filter_map(|(index, part)| part.zip(takes(Some(index)))).collect()
}

/// Each spelling is judged once, where it first stands.
async fn judge_mentions(
    primitives: &Primitives<'_>,
    text: &Searchable,
    types: &[Type],
    mentions: &mut [Mention],
) -> Result<(), DecideError> {
    let mut claims: Vec<SizedClaim> = Vec::new();
    let mut indexes: HashMap<(&str, usize), usize> = HashMap::new();
    let is_open = |mention: &Mention| {
        mention.scores.len() > usize::from(matches!(mention.source, Source::Pattern(_)))
    };
    let (readable, prompts) = (&text.readable, &primitives.profile.prompts);
    let contexts = passages::joined(readable, passages::cut(readable), CONTEXT_BYTES);
    let lead: Arc<str> = prompts.any_mention.as_str().into();
    let mut open: Vec<&Mention> = mentions.iter().filter(|mention| is_open(mention)).collect();
    // Neighbouring claims share the reading of their context.
    open.sort_by_key(|mention| mention.range.start);
    for Mention { range, scores, .. } in open {
        let words = &readable[range.clone()];
        let premise: Arc<str> = readable[passages::widened(range, &contexts)].into();
        for (label, _) in scores {
            indexes.entry((words, *label)).or_insert_with(|| {
                let noun = with_article(&types[*label].name);
                let hypothesis = prompts.mention.fill(&[("words", words), ("type", &noun)]).into();
                let claim = Claim { premise: premise.clone(), hypothesis, lead: lead.clone() };
                claims.push((claim, estimated_tokens(&premise)));
                claims.len() - 1
            });
        }
    }
    let odds = primitives.entail(claims).await?;
    for mention in mentions.iter_mut().filter(|mention| is_open(mention)) {
        let words = &text.readable[mention.range.clone()];
        let evidence = |(label, _): &(usize, f32)| {
            types[*label].scores(mention.source, odds[indexes[&(words, *label)]])
        };
        let evidence: Vec<TypeScores> = mention.scores.iter().map(evidence).collect();
        let origin = mention.source.origin();
        let scores = scores::of_types(origin, &evidence, &primitives.profile.entities);
        mention.scores.iter_mut().zip(scores).for_each(|((_, score), new)| *score = new);
        primitives.observe(|| {
            let Excerpt { start, end, .. } = text.document.excerpt(mention.range.clone())?;
            let proposal = |(label, _): &(usize, f32)| Proposal::Entity {
                label: types[*label].given_name.clone(),
                start,
                end,
            };
            let proposals = mention.scores.iter().map(proposal).chain([Proposal::NoneOfThese]);
            let scores = Scores::Mention(origin, evidence);
            Some(Observation { scores, proposals: proposals.collect() })
        });
    }
    Ok(())
}
