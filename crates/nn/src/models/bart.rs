//! BART: an encoder, and a decoder that reads the same tokens shifted by one.

use super::Source;
use super::encoder::Encoder;
use crate::layers::{
    AttentionBlock, AttentionNames, Batch, Embeddings, FeedForwardBlock, Keep, Layer, Positions,
    Scratch, relative_distance,
};
use crate::matrix::Matrix;
use crate::{LoadError, Precision, Sequence};

/// Rounding moves most layers' states by 1% of their length. The few of BART's that it moves by
/// more than this cause half of the error in its odds, and stay in f32.
const MOST_LAYER_ERROR: f32 = 0.025;

pub struct Bart {
    encoder: Encoder,
    decoder: Encoder,
    decoder_start_id: u32,
}

impl Bart {
    pub(super) fn load(source: &Source) -> Result<Self, LoadError> {
        let Source { config, weights, precision, sample, .. } = source;
        let (for_encoder, for_decoder) = Embeddings::load_bart(weights, config, *precision)?;
        let decoder_start_id = config.decoder_start_token_id;

        let mut memory = for_encoder.apply(sample);
        let layers = load_layers(source, config.num_hidden_layers, &mut memory, None)?;
        let encoder = Encoder { embeddings: for_encoder, layers, blank_marker_layers: 0 };

        let mut sample = for_decoder.apply(&shifted(sample, decoder_start_id));
        let layers = load_layers(source, config.decoder_layers, &mut sample, Some(&memory))?;
        let decoder = Encoder { embeddings: for_decoder, layers, blank_marker_layers: 0 };
        Ok(Self { encoder, decoder, decoder_start_id })
    }

    /// The decoder's last state for each sequence.
    pub fn summarize(&self, sequences: &[Sequence]) -> Matrix {
        let memory = self.encoder.forward(sequences, None, Keep::AllRows);
        let inputs = shifted(sequences, self.decoder_start_id);
        let batch = self.decoder.forward(&inputs, Some(&memory), Keep::AllRows);
        let last_rows =
            batch.starts().zip(&batch.lengths).map(|(start, length)| start + length - 1);
        batch.hidden.select_rows(last_rows)
    }
}

fn shifted(sequences: &[Sequence], start_id: u32) -> Vec<Sequence> {
    let shift = |sequence: &Sequence| Sequence {
        ids: [&[start_id], &sequence.ids[..sequence.ids.len() - 1]].concat(),
        ..*sequence
    };
    sequences.iter().map(shift).collect()
}

/// Loads the decoder's layers if there is a `memory`, and else the encoder's.
fn load_layers(
    Source { config, weights, precision, .. }: &Source,
    count: usize,
    sample: &mut Batch,
    memory: Option<&Batch>,
) -> Result<Vec<Layer>, LoadError> {
    let side = if memory.is_some() { "decoder" } else { "encoder" };
    let geometry = &config.geometry();
    let load_layer = |index| {
        let name = |part: &str| format!("model.{side}.layers.{index}.{part}");
        let names =
            |block: &str| AttentionNames::projections(&name(block), name(block) + "_layer_norm");
        let attention = AttentionBlock::load_self(
            weights,
            &names("self_attn"),
            geometry,
            &Positions::Absolute,
        )?;
        let cross =
            memory.map(|_| AttentionBlock::load_cross(weights, &names("encoder_attn"), geometry));
        let feed_forward = ["fc1", "fc2", "final_layer_norm"].map(name);
        Ok::<_, LoadError>(Layer {
            attention: if memory.is_some() { attention.causal() } else { attention },
            cross_attention: cross.transpose()?,
            feed_forward: FeedForwardBlock::load(weights, feed_forward, geometry)?,
        })
    };
    let quantize_if_precise = |index| {
        let mut rounded = sample.clone();
        let layer = load_layer(index)?.quantized(*precision, sample, memory);
        if *precision == Precision::F32 {
            return Ok(layer);
        }
        layer.apply(&mut rounded, memory, Keep::AllRows, &mut Scratch::default());
        let errors = (0..sample.hidden.rows())
            .map(|row| relative_distance(sample.hidden.row(row), rounded.hidden.row(row)));
        let mean_error = errors.sum::<f32>() / sample.hidden.rows() as f32;
        if mean_error <= MOST_LAYER_ERROR { Ok(layer) } else { load_layer(index) }
    };
    (0..count).map(quantize_if_precise).collect()
}
