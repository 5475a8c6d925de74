use rten_simd::SimdUnaryOp;
use rten_vecmath::{Gelu, Tanh};

use super::Source;
use super::bart::Bart;
use super::encoder::Encoder;
use crate::config::Family;
use crate::layers::Dense;
use crate::{LoadError, ModelFiles, Precision, Sequence, Tokenizer};

/// A model that gives a sequence one logit for each of its labels, such as an entailment model.
pub struct Classifier {
    tokenizer: Tokenizer,
    labels: Vec<String>,
    body: Body,
    pooler: Dense,
    activation: fn(&mut [f32]),
    output: Dense,
}

enum Body {
    Encoder(Box<Encoder>),
    Bart(Box<Bart>),
}

impl Classifier {
    pub fn load(files: &ModelFiles, precision: Precision) -> Result<Self, LoadError> {
        let source = Source::open(files, precision)?;
        let Source { config, weights, .. } = &source;
        let labels: Vec<String> = config.id2label.values().cloned().collect();
        let (pooler, output) = match config.family {
            Family::Bert => ("bert.pooler.dense", "classifier"),
            Family::Roberta | Family::Mpnet => ("classifier.dense", "classifier.out_proj"),
            Family::Deberta => ("pooler.dense", "classifier"),
            Family::Bart => ("classification_head.dense", "classification_head.out_proj"),
        };
        let pooler = Dense::load(weights, pooler, config.hidden_size, config.hidden_size)?;
        let output = Dense::load(weights, output, config.hidden_size, labels.len())?;
        let activation: fn(&mut [f32]) = match config.family {
            Family::Deberta => |values| Gelu {}.map_mut(values),
            _ => |values| Tanh {}.map_mut(values),
        };
        let body = match config.family {
            Family::Bart => Body::Bart(Box::new(Bart::load(&source)?)),
            _ => Body::Encoder(Box::new(Encoder::load(&source)?)),
        };
        Ok(Self { tokenizer: source.tokenizer, labels, body, pooler, activation, output })
    }

    pub fn tokenizer(&self) -> &Tokenizer {
        &self.tokenizer
    }

    /// The labels, in the order of the logits.
    pub fn labels(&self) -> &[String] {
        &self.labels
    }

    /// The logits of every sequence, in one forward pass. The pairs of a group have the same first
    /// text, and all but the group's first cost only their second text. Their logits are close to
    /// what they get alone, and depend on no other pair than that first.
    pub fn logits(&self, groups: &[Vec<Sequence>]) -> Vec<Vec<f32>> {
        let summaries = match &self.body {
            Body::Encoder(encoder) => encoder.summarize(groups),
            Body::Bart(bart) => bart.summarize(&groups.concat()),
        };
        let classify = |index| {
            let mut pooled = self.pooler.apply_to_row(summaries.row(index));
            (self.activation)(&mut pooled);
            self.output.apply_to_row(&pooled)
        };
        (0..summaries.rows()).map(classify).collect()
    }
}
