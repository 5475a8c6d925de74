//! SmolVLM: a vision tower and a small Llama, which says what a picture shows.

mod eye;

use serde::Deserialize;

use self::eye::Eye;
use super::SAMPLE_PAIRS;
use crate::config::read_json;
use crate::generation::{Vocabulary, index_of_largest, length_before_loop};
use crate::layers::{
    AttentionNames, CachedAttention, Decoder, DecoderLayer, Dense, FeedForwardBlock, Geometry,
    LayerNorm, Rotary, WordTable,
};
use crate::matrix::Matrix;
use crate::weights::Weights;
use crate::{LoadError, ModelFiles, Precision};

const PREFIX: &str = "model.text_model";
const REQUEST: &str = "Describe this image in two or three sentences.";
const MAX_DESCRIPTION_TOKENS: usize = 96;
const BOUNDARY: &str = "<fake_token_around_image>";
const END: &str = "<end_of_utterance>";

#[derive(Deserialize)]
struct Config {
    scale_factor: usize,
    text_config: TextConfig,
    vision_config: eye::Config,
}

#[derive(Deserialize)]
struct TextConfig {
    hidden_size: usize,
    intermediate_size: usize,
    num_attention_heads: usize,
    num_key_value_heads: usize,
    num_hidden_layers: usize,
    rms_norm_eps: f32,
    rope_theta: f32,
    vocab_size: usize,
}

pub struct Describer {
    eye: Eye,
    prompter: Prompter,
    decoder: Decoder,
    end: u32,
}

/// What the vision tower made of one square view.
#[derive(Clone)]
pub struct Seen(Matrix);

struct Prompter {
    vocabulary: Vocabulary,
    words: WordTable,
    hidden_size: usize,
}

impl Prompter {
    fn embed(&self, text: &str) -> Vec<f32> {
        self.words.rows(&self.vocabulary.encode(text), self.hidden_size).values
    }

    fn prompt(&self, whole: &Seen, tile_rows: &[Vec<Seen>]) -> Matrix {
        let (mut values, mut text) = (Vec::new(), "<|im_start|>User:".to_owned());
        let mut show = |text: &mut String, name: &str, Seen(tokens): &Seen| {
            values.extend(self.embed(&format!("{}{BOUNDARY}<{name}>", std::mem::take(text))));
            values.extend(&tokens.values);
        };
        for (row, tiles) in (1..).zip(tile_rows) {
            for (column, tile) in (1..).zip(tiles) {
                show(&mut text, &format!("row_{row}_col_{column}"), tile);
            }
            text += if row == tile_rows.len() { "\n\n" } else { "\n" };
        }
        show(&mut text, "global-img", whole);
        values.extend(self.embed(&format!("{BOUNDARY}{REQUEST}{END}\nAssistant:")));
        Matrix { values, columns: self.hidden_size }
    }
}

impl Describer {
    pub fn load(files: &ModelFiles, precision: Precision) -> Result<Self, LoadError> {
        let Config { scale_factor, text_config: config, vision_config } = read_json(&files.config)?;
        let TextConfig { hidden_size, intermediate_size, vocab_size, .. } = config;
        let geometry = &Geometry {
            hidden_size,
            head_count: config.num_attention_heads,
            intermediate_size,
            norm_epsilon: config.rms_norm_eps,
            normalizes_first: true,
        }
        .check()?;
        let weights = &Weights::open(&files.weights)?;
        let prompter = Prompter {
            vocabulary: Vocabulary::load(&files.tokenizer, vocab_size)?,
            words: WordTable::load(
                weights,
                &format!("{PREFIX}.embed_tokens.weight"),
                [vocab_size, hidden_size],
                precision,
            )?,
            hidden_size,
        };
        let (eye, seen) = Eye::load(weights, &vision_config, scale_factor, hidden_size, precision)?;

        let mut sample = prompter.prompt(&Seen(seen), &[]);
        sample
            .values
            .extend(SAMPLE_PAIRS.iter().flat_map(|(text, _)| prompter.embed(&format!(" {text}"))));
        let load = |index| {
            Ok(load_layer(weights, &config, geometry, index)?
                .quantized(precision, &mut sample, None))
        };
        let layers = (0..config.num_hidden_layers).map(load).collect::<Result<_, LoadError>>()?;
        let norm = LayerNorm::load(weights, &format!("{PREFIX}.norm"), geometry)?;
        let head = Dense::load(weights, "lm_head", hidden_size, vocab_size)?;
        let decoder = Decoder::new(layers, norm, head, sample, precision);
        Ok(Self { end: prompter.vocabulary.marker(END)?, eye, prompter, decoder })
    }

    /// The side of the squares that it looks at.
    pub fn edge_pixels(&self) -> u32 {
        self.eye.edge_pixels as u32
    }

    /// `rgb` is a square of [`Self::edge_pixels`], row by row.
    pub fn see(&self, rgb: &[u8]) -> Seen {
        Seen(self.eye.see(rgb))
    }

    /// A few sentences about a picture, from a view of the whole and any of its parts.
    pub fn describe(&self, whole: &Seen, tile_rows: &[Vec<Seen>]) -> String {
        let (mut state, mut written) = (self.decoder.start(), Vec::new());
        let mut input = self.prompter.prompt(whole, tile_rows);
        while written.len() < MAX_DESCRIPTION_TOKENS {
            let id = index_of_largest(&self.decoder.read(input, &mut state, &[]));
            if id == self.end {
                break;
            }
            written.push(id);
            if let Some(length) = length_before_loop(&written) {
                written.truncate(length);
                break;
            }
            input = self.prompter.words.rows(&[id], self.prompter.hidden_size);
        }
        self.prompter.vocabulary.decode(&written).trim().to_owned()
    }
}

fn load_layer(
    weights: &Weights,
    config: &TextConfig,
    geometry: &Geometry,
    index: usize,
) -> Result<DecoderLayer, LoadError> {
    let name = |part: &str| format!("{PREFIX}.layers.{index}.{part}");
    let names = AttentionNames {
        output: name("self_attn.o_proj"),
        ..AttentionNames::projections(&name("self_attn"), name("input_layernorm"))
    };
    let attention =
        CachedAttention::load(weights, &names, geometry, config.num_key_value_heads, false)?;
    let feed_forward = ["mlp.up_proj", "mlp.down_proj", "post_attention_layernorm"].map(name);
    let gate =
        Dense::load(weights, &name("mlp.gate_proj"), config.hidden_size, config.intermediate_size)?;
    Ok(DecoderLayer {
        attention: attention.turning(Rotary::new(geometry.head_size(), config.rope_theta)),
        cross_attention: None,
        feed_forward: FeedForwardBlock::load(weights, feed_forward, geometry)?.gated(gate),
    })
}
