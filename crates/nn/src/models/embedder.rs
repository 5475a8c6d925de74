use super::Source;
use super::encoder::Encoder;
use crate::layers::{Batch, Keep};
use crate::{LoadError, ModelFiles, Precision, Sequence, Tokenizer};

/// A sentence encoder: texts of similar meaning get vectors that point the same way.
pub struct Embedder {
    tokenizer: Tokenizer,
    encoder: Encoder,
}

impl Embedder {
    pub fn load(files: &ModelFiles, precision: Precision) -> Result<Self, LoadError> {
        let source = Source::open(files, precision)?;
        Ok(Self { encoder: Encoder::load(&source)?, tokenizer: source.tokenizer })
    }

    pub fn tokenizer(&self) -> &Tokenizer {
        &self.tokenizer
    }

    /// What the model holds for a token of its tokenizer, before any context.
    pub fn token_vector(&self, id: u32) -> Vec<f32> {
        self.encoder.embeddings.of_token(id)
    }

    /// The means of each sequence's last hidden states and of its middle ones, at unit length.
    pub fn embed(&self, sequences: &[Sequence]) -> Vec<[Vec<f32>; 2]> {
        let mut middles = Vec::new();
        let halfway = |done: usize, batch: &mut Batch| {
            if done == self.encoder.layers.len() / 2 {
                middles = means(batch);
            }
        };
        let first = self.encoder.embeddings.apply(sequences);
        let last = self.encoder.forward_with(first, None, Keep::AllRows, halfway);
        means(&last).into_iter().zip(middles).map(Into::into).collect()
    }
}

fn means(batch: &Batch) -> Vec<Vec<f32>> {
    let pool = |(start, length): (usize, &usize)| {
        let mut sum = vec![0.0; batch.hidden.columns];
        for row in start..start + length {
            sum.iter_mut().zip(batch.hidden.row(row)).for_each(|(sum, value)| *sum += value);
        }
        let norm = sum.iter().map(|value| value * value).sum::<f32>().sqrt().max(1e-12);
        sum.iter().map(|value| value / norm).collect()
    };
    batch.starts().zip(&batch.lengths).map(pool).collect()
}
