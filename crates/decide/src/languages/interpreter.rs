//! The primitives for a text that is not English, from the multilingual models and from the English
//! ones on its gloss.

use std::sync::Arc;

use weirgate_slots::ModelFault;

use super::gloss::{Glosser, Reading};
use super::words::Rewritten;
use crate::models::{
    Claim, Encoder, Measure, Name, Networks, Question, Span, SpanFinders, embed_layers,
};

pub struct Interpreter {
    pub glosser: Arc<Glosser>,
    pub english: Arc<dyn Networks>,
}

fn glosses(glosser: &Glosser, texts: &[Arc<str>]) -> Result<Vec<Rewritten>, ModelFault> {
    texts.iter().map(|text| glosser.rewrite(text, Reading::Glossed)).collect()
}

fn texts_of(glosses: &[Rewritten]) -> Vec<Arc<str>> {
    glosses.iter().map(|gloss| gloss.text.as_str().into()).collect()
}

impl Networks for Interpreter {
    fn measure(&self, text: &str) -> Result<Measure, ModelFault> {
        let tokens = self.glosser.models.entailer.tokenizer().encode(text)?.ids.len();
        Ok(Measure { tokens, familiar_letters: text.len() })
    }

    /// A precise vector joins the multilingual encoder's to the English one's of the gloss, since
    /// the two make other mistakes.
    fn embed_layers(
        &self,
        encoder: Encoder,
        texts: &[Arc<str>],
    ) -> Result<Vec<[Vec<f32>; 2]>, ModelFault> {
        let glosser = &self.glosser;
        let recased: Vec<_> =
            texts.iter().map(|it| glosser.recased(it)).collect::<Result<_, _>>()?;
        let own = embed_layers(&glosser.models.encoder, &recased)?;
        if encoder == Encoder::Fast {
            return Ok(own);
        }
        let glossed = self.english.embed_layers(encoder, &texts_of(&glosses(glosser, texts)?))?;
        let share = glosser.profile.gloss.similarity_share;
        let joined = |(own, glossed): ([Vec<f32>; 2], [Vec<f32>; 2])| {
            [0, 1].map(|layer| {
                let own = own[layer].iter().map(|value| value * (1.0 - share).sqrt());
                own.chain(glossed[layer].iter().map(|value| value * share.sqrt())).collect()
            })
        };
        Ok(own.into_iter().zip(glossed).map(joined).collect())
    }

    fn entail(&self, claims: &[Claim]) -> Result<Vec<f32>, ModelFault> {
        self.glosser.models.entailer.entail(claims)
    }

    fn capacity_tokens(&self) -> usize {
        self.glosser.models.entailer.tokenizer().capacity_tokens()
    }
}

/// The English span model and tagger on a rewritten text, with their findings put back in place.
pub struct GlossedFinders {
    pub glosser: Arc<Glosser>,
    pub english: Arc<dyn SpanFinders>,
    pub reading: Reading,
}

impl GlossedFinders {
    fn rewrite(&self, text: &str) -> Result<Rewritten, ModelFault> {
        self.glosser.rewrite(text, self.reading)
    }
}

impl SpanFinders for GlossedFinders {
    fn find_spans(
        &self,
        questions: &[Question],
        kept_shares: &[f32],
    ) -> Result<Vec<Vec<Span>>, ModelFault> {
        let (mut asked, mut contexts) = (Vec::new(), Vec::new());
        for Question { question, context } in questions {
            // The question word is English already.
            let words = &self.glosser.profile.question_words;
            let first = words.keys().rfind(|it| question.starts_with(*it)).map_or("", |it| it);
            let question =
                format!("{first} {}", self.rewrite(&question[first.len()..])?.text).into();
            let context = self.rewrite(context)?;
            asked.push(Question { question, context: context.text.as_str().into() });
            contexts.push(context);
        }
        let placed = |(spans, context): (Vec<Span>, Rewritten)| {
            let place = |span: Span| Some(Span { range: context.original(&span.range)?, ..span });
            spans.into_iter().filter_map(place).collect()
        };
        Ok(self
            .english
            .find_spans(&asked, kept_shares)?
            .into_iter()
            .zip(contexts)
            .map(placed)
            .collect())
    }

    fn tag(&self, texts: &[Arc<str>]) -> Result<Vec<Vec<Name>>, ModelFault> {
        let all: Vec<_> = texts.iter().map(|text| self.rewrite(text)).collect::<Result<_, _>>()?;
        let placed = |(names, text): (Vec<Name>, &Rewritten)| {
            let place = |name: Name| Some(Name { range: text.original(&name.range)?, ..name });
            // A word that has a meaning in English is glossed in lower case, and is no name.
            let has_capital = |part: &str| part.contains(char::is_uppercase);
            let is_name = |name: &Name| {
                text.text.get(name.range.clone()).is_some_and(has_capital)
                    || !has_capital(&text.text)
            };
            let mut names: Vec<Name> =
                names.into_iter().filter(is_name).filter_map(place).collect();
            names.dedup_by(|later, first| later.range.start < first.range.end);
            names
        };
        Ok(self.english.tag(&texts_of(&all))?.into_iter().zip(&all).map(placed).collect())
    }
}
