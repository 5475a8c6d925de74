//! Whisper: thirty seconds of sound in, timed text out.

mod mel;
mod search;

use std::f32::consts::TAU;

use serde::Deserialize;

use self::mel::Spectrograph;
use self::search::Markers;
pub use self::search::{Segment, Written};
use super::SAMPLE_PAIRS;
use crate::config::read_json;
use crate::generation::{Vocabulary, noise};
use crate::layers::{
    AttentionNames, Batch, CachedAttention, Decoder, DecoderLayer, DecoderState, Dense,
    FeedForwardBlock, Finish, Geometry, Keep, KeyValueCache, Layer, LayerNorm, Linear, Positions,
    Scratch, WordTable,
};
use crate::matrix::Matrix;
use crate::weights::Weights;
use crate::{LoadError, ModelFiles, Precision};

pub const SAMPLES_PER_SECOND: usize = 16_000;
pub const WINDOW_SAMPLES: usize = 30 * SAMPLES_PER_SECOND;
const SOUND_POSITIONS: usize = 1_500;
const TEXT_POSITIONS: usize = 448;
const KERNEL_FRAMES: usize = 3;
const WORDS: &str = "model.decoder.embed_tokens";

#[derive(Deserialize)]
struct Config {
    d_model: usize,
    num_mel_bins: usize,
    encoder_layers: usize,
    decoder_layers: usize,
    encoder_attention_heads: usize,
    encoder_ffn_dim: usize,
    vocab_size: usize,
    /// Tokens that stand for no speech, such as brackets and musical notes.
    suppress_tokens: Option<Vec<i64>>,
}

pub struct Whisper {
    encoder: SoundEncoder,
    inputs: TextInputs,
    decoder: Decoder,
    vocabulary: Vocabulary,
    markers: Markers,
}

/// One window, encoded.
pub struct Heard {
    memory: Vec<KeyValueCache>,
    sample_count: usize,
}

/// One of a model's languages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Language(u32);

struct SoundEncoder {
    spectrograph: Spectrograph,
    convolutions: [Linear; 2],
    positions: Vec<f32>,
    layers: Vec<Layer>,
    norm: LayerNorm,
}

struct TextInputs {
    words: WordTable,
    positions: Matrix,
}

impl TextInputs {
    fn embed(&self, ids: &[u32], first_position: usize) -> Matrix {
        let mut hidden = self.words.rows(ids, self.positions.columns);
        hidden.add(&self.positions.values[first_position * hidden.columns..]);
        hidden
    }
}

fn attention_names(layer: &str, block: &str) -> AttentionNames {
    AttentionNames::projections(&format!("{layer}.{block}"), format!("{layer}.{block}_layer_norm"))
}

fn feed_forward_names(layer: &str) -> [String; 3] {
    ["fc1", "fc2", "final_layer_norm"].map(|part| format!("{layer}.{part}"))
}

impl Whisper {
    pub fn load(files: &ModelFiles, precision: Precision) -> Result<Self, LoadError> {
        let (config, weights): (Config, _) =
            (read_json(&files.config)?, &Weights::open(&files.weights)?);
        let (width, heads) = (config.d_model, config.encoder_attention_heads);
        let geometry = &Geometry {
            hidden_size: width,
            head_count: heads,
            intermediate_size: config.encoder_ffn_dim,
            norm_epsilon: 1e-5,
            normalizes_first: true,
        }
        .check()?;
        let vocabulary = Vocabulary::load(&files.tokenizer, config.vocab_size)?;
        let markers = Markers::new(&vocabulary, &config)?;
        let (encoder, memory) = SoundEncoder::load(weights, &config, geometry, precision)?;

        let positions =
            weights.read("model.decoder.embed_positions.weight", &[TEXT_POSITIONS, width])?;
        let inputs = TextInputs {
            words: WordTable::load(
                weights,
                &format!("{WORDS}.weight"),
                [config.vocab_size, width],
                precision,
            )?,
            positions: Matrix { values: positions, columns: width },
        };
        let sentences = SAMPLE_PAIRS.map(|(text, _)| vocabulary.encode(&format!(" {text}")));
        let mut sample = inputs.embed(&markers.transcript_of(&sentences), 0);
        let mut layers = Vec::new();
        for index in 0..config.decoder_layers {
            let name = format!("model.decoder.layers.{index}");
            let attention = |block, is_cross| {
                CachedAttention::load(
                    weights,
                    &attention_names(&name, block),
                    geometry,
                    heads,
                    is_cross,
                )
            };
            let layer = DecoderLayer {
                attention: attention("self_attn", false)?,
                cross_attention: Some(attention("encoder_attn", true)?),
                feed_forward: FeedForwardBlock::load(weights, feed_forward_names(&name), geometry)?,
            };
            layers.push(layer.quantized(precision, &mut sample, Some(&memory)));
        }
        let norm = LayerNorm::load(weights, "model.decoder.layer_norm", geometry)?;
        let head = Dense::load(weights, WORDS, width, config.vocab_size)?;
        let decoder = Decoder::new(layers, norm, head, sample, precision);
        Ok(Self { encoder, inputs, decoder, vocabulary, markers })
    }

    /// The language with a code such as `de`, if the model knows it.
    pub fn language(&self, code: &str) -> Option<Language> {
        let id = self.vocabulary.marker(&format!("<|{code}|>")).ok()?;
        self.markers.languages.contains(&id).then_some(Language(id))
    }

    pub fn code(&self, language: Language) -> String {
        self.vocabulary.token(language.0).unwrap_or_default().replace(['<', '|', '>'], "")
    }

    /// Encodes up to [`WINDOW_SAMPLES`] of mono sound.
    pub fn listen(&self, samples: &[f32]) -> Heard {
        let (mut batch, room) = (self.encoder.embed(samples), &mut Scratch::default());
        self.encoder
            .layers
            .iter()
            .for_each(|layer| layer.apply(&mut batch, None, Keep::AllRows, room));
        self.encoder.norm.apply(&mut batch.hidden);
        let sample_count = samples.len().min(WINDOW_SAMPLES);
        Heard { memory: self.decoder.remember(&batch.hidden), sample_count }
    }

    fn read(&self, ids: &[u32], state: &mut DecoderState, heard: &Heard) -> Vec<f32> {
        self.decoder.read(self.inputs.embed(ids, state.token_count()), state, &heard.memory)
    }
}

impl SoundEncoder {
    /// Also returns its output for the sample.
    fn load(
        weights: &Weights,
        config: &Config,
        geometry: &Geometry,
        precision: Precision,
    ) -> Result<(Self, Matrix), LoadError> {
        let width = config.d_model;
        let convolution = |name, inputs| {
            Dense::load_shaped(weights, name, &[width, inputs, KERNEL_FRAMES]).map(Linear::from)
        };
        let mut encoder = Self {
            spectrograph: Spectrograph::new(config.num_mel_bins),
            convolutions: [
                convolution("model.encoder.conv1", config.num_mel_bins)?,
                convolution("model.encoder.conv2", width)?,
            ],
            positions: weights
                .read("model.encoder.embed_positions.weight", &[SOUND_POSITIONS, width])?,
            layers: Vec::new(),
            norm: LayerNorm::load(weights, "model.encoder.layer_norm", geometry)?,
        };
        let mut sample = encoder.embed(&babble());
        encoder.convolutions[1].quantize(precision);
        for index in 0..config.encoder_layers {
            let name = format!("model.encoder.layers.{index}");
            let layer = Layer::load_plain(
                weights,
                &attention_names(&name, "self_attn"),
                feed_forward_names(&name),
                geometry,
                &Positions::Absolute,
            )?;
            encoder.layers.push(layer.quantized(precision, &mut sample, None));
        }
        encoder.norm.apply(&mut sample.hidden);
        Ok((encoder, sample.hidden))
    }

    fn embed(&self, samples: &[f32]) -> Batch {
        let mut hidden = self.spectrograph.apply(samples);
        for (convolution, stride) in self.convolutions.iter().zip([1, 2]) {
            convolution.apply(&with_neighbours(&hidden, stride), Finish::Gelu, &mut hidden);
        }
        hidden.add(&self.positions);
        Batch::of_one(hidden)
    }
}

/// Every `stride`th frame, with each channel between those of the frames before and after it.
fn with_neighbours(frames: &Matrix, stride: usize) -> Matrix {
    let (nothing, mut cells) =
        (vec![0.0; frames.columns], Vec::with_capacity(frames.values.len() / stride));
    let frame = |index: usize| if index < frames.rows() { frames.row(index) } else { &nothing };
    for index in (0..frames.rows()).step_by(stride) {
        let channels = frame(index.wrapping_sub(1)).iter().zip(frame(index)).zip(frame(index + 1));
        cells.extend(channels.map(|((before, own), after)| [*before, *own, *after]));
    }
    Matrix { values: cells.into_flattened(), columns: frames.columns * KERNEL_FRAMES }
}

/// Vowels, hisses and pauses, which show each layer the channels that speech makes large.
fn babble() -> Vec<f32> {
    const SYLLABLE_SAMPLES: usize = SAMPLES_PER_SECOND / 6;
    let (mut random, mut samples) = (noise(), Vec::new());
    for _ in 0..120 {
        let (kind, pitch_hertz) = (random(), 90.0 + 140.0 * random());
        let formants = [250.0 + 600.0 * random(), 900.0 + 1_500.0 * random(), 2_700.0];
        let gain = |hertz: f32| {
            formants.map(|at| 1.0 / (1.0 + ((hertz - at) / 90.0).powi(2))).iter().sum()
        };
        let harmonics: Vec<(f32, f32)> =
            (1..24).map(|n| n as f32 * pitch_hertz).map(|hertz| (hertz, gain(hertz))).collect();
        for at in 0..SYLLABLE_SAMPLES {
            let seconds = at as f32 / SAMPLES_PER_SECOND as f32;
            let sound = match kind {
                ..0.65 => {
                    harmonics.iter().map(|(hertz, gain)| gain * (TAU * hertz * seconds).sin()).sum()
                }
                ..0.85 => random() - 0.5,
                _ => 0.0_f32,
            };
            let swell = (TAU / 2.0 * at as f32 / SYLLABLE_SAMPLES as f32).sin();
            samples.push(0.1 * swell * sound + 0.002 * (random() - 0.5));
        }
    }
    samples
}
