//! BERT, RoBERTa, MPNet and DeBERTa-v3: one stack of layers, under different tensor names.

use super::Source;
use crate::config::Family;
use crate::layers::{
    AttentionNames, Batch, DistanceBias, Embeddings, Keep, Layer, Positions, RelativePositions,
    Scratch, relative_distance,
};
use crate::{LoadError, Precision, Sequence};

/// As a share of a state's length.
const SAME_STATE_DISTANCE: f32 = 0.03;

pub struct Encoder {
    pub(super) embeddings: Embeddings,
    pub(super) layers: Vec<Layer>,
    /// After this many layers, the opening and closing markers still hold nothing of the text.
    pub(super) blank_marker_layers: usize,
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
        let (mut layers, mut blank_marker_layers) = (Vec::new(), 0);
        for index in 0..config.num_hidden_layers {
            let name = |part: &str| format!("{prefix}encoder.layer.{index}.{part}");
            let [query, key, value, output, norm] =
                attention_parts.map(|part| name("attention.") + part);
            let names = AttentionNames { query, key, value, output, norm };
            let feed_forward = ["intermediate.dense", "output.dense", "output.LayerNorm"].map(name);
            let layer =
                Layer::load_plain(weights, &names, feed_forward, &config.geometry(), &positions)?;
            layers.push(layer.quantized(*precision, &mut sample, None));
            // The reference precision runs no sample, and takes no shortcut.
            if *precision != Precision::F32 && are_markers_blank(&sample) {
                blank_marker_layers = index + 1;
            }
        }
        Ok(Self { embeddings, layers, blank_marker_layers })
    }

    /// `memory` makes the stack a decoder: it is what the cross-attention reads.
    pub fn forward(&self, sequences: &[Sequence], memory: Option<&Batch>, keep: Keep) -> Batch {
        self.forward_with(self.embeddings.apply(sequences), memory, keep, |_, _| {})
    }

    /// Before each layer, `visit` is given the count of those that have run, and the states.
    pub fn forward_with(
        &self,
        mut batch: Batch,
        memory: Option<&Batch>,
        keep: Keep,
        mut visit: impl FnMut(usize, &mut Batch),
    ) -> Batch {
        let mut scratch = Scratch::default();
        for (index, layer) in self.layers.iter().enumerate() {
            visit(index, &mut batch);
            let keep = if index + 1 == self.layers.len() { keep } else { Keep::AllRows };
            layer.apply(&mut batch, memory, keep, &mut scratch);
        }
        batch
    }
}

/// Whether all sequences have the same first state, and the same last one.
fn are_markers_blank(batch: &Batch) -> bool {
    let is_same = |left: usize, right: usize| {
        relative_distance(batch.hidden.row(left), batch.hidden.row(right)) < SAME_STATE_DISTANCE
    };
    (batch.starts().zip(&batch.lengths)).all(|(start, length)| {
        is_same(0, start) && is_same(batch.lengths[0] - 1, start + length - 1)
    })
}
