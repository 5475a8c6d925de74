//! BERT, RoBERTa, MPNet and DeBERTa-v3: one stack of layers, under different tensor names.

use super::Source;
use crate::config::Family;
use crate::layers::{
    AttentionNames, Batch, DistanceBias, Embeddings, Keep, Layer, Positions, RelativePositions,
    Scratch,
};
use crate::{LoadError, Sequence};

pub struct Encoder {
    pub(super) embeddings: Embeddings,
    pub(super) layers: Vec<Layer>,
}

impl Encoder {
    pub(super) fn load(source: &Source) -> Result<Self, LoadError> {
        let Source { config, weights, precision, .. } = source;
        // A model that was saved with a head keeps its encoder under the family's name.
        let prefix = ["bert.", "roberta.", "mpnet.", "deberta."]
            .into_iter()
            .find(|prefix| weights.contains(&format!("{prefix}embeddings.word_embeddings.weight")))
            .unwrap_or_default();
        let embeddings = Embeddings::load(weights, prefix, config, *precision)?;
        let (positions, attention_parts) = match config.family {
            Family::Deberta => (
                Positions::Relative(RelativePositions::load(weights, prefix, config)?),
                [
                    "self.query_proj", "self.key_proj", "self.value_proj", "output.dense",
                    "output.LayerNorm",
                ],
            ),
            Family::Mpnet => (
                Positions::Biased(DistanceBias::load(weights, prefix, config)?),
                ["attn.q", "attn.k", "attn.v", "attn.o", "LayerNorm"],
            ),
            _ => (
                Positions::Absolute,
                ["self.query", "self.key", "self.value", "output.dense", "output.LayerNorm"],
            ),
        };

        let mut sample = embeddings.apply(&source.sample);
        let mut layers = Vec::new();
        for index in 0..config.num_hidden_layers {
            let name = |part: &str| format!("{prefix}encoder.layer.{index}.{part}");
            let [query, key, value, output, norm] =
                attention_parts.map(|part| name("attention.") + part);
            let names = AttentionNames { query, key, value, output, norm };
            let feed_forward = ["intermediate.dense", "output.dense", "output.LayerNorm"].map(name);
            let layer =
                Layer::load_plain(weights, &names, feed_forward, &config.geometry(), &positions)?;
            layers.push(layer.quantized(*precision, &mut sample, None));
        }
        Ok(Self { embeddings, layers })
    }

    /// `memory` makes the stack a decoder: it is what the cross-attention reads.
    pub fn forward(&self, sequences: &[Sequence], memory: Option<&Batch>, keep: Keep) -> Batch {
        self.forward_by_halves(sequences, memory, keep, |_| {})
    }

    /// `halfway` sees the states after the first half of the layers.
    pub fn forward_by_halves(
        &self,
        sequences: &[Sequence],
        memory: Option<&Batch>,
        keep: Keep,
        mut halfway: impl FnMut(&Batch),
    ) -> Batch {
        let mut batch = self.embeddings.apply(sequences);
        let mut scratch = Scratch::default();
        for (index, layer) in self.layers.iter().enumerate() {
            if index == self.layers.len() / 2 {
                halfway(&batch);
            }
            let keep = if index + 1 == self.layers.len() { keep } else { Keep::AllRows };
            layer.apply(&mut batch, memory, keep, &mut scratch);
        }
        batch
    }
}
