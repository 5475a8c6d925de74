//! SigLIP's vision tower, and the projection of its patches into a language model's inputs.

use serde::Deserialize;

use crate::generation::noise;
use crate::layers::{
    AttentionNames, Batch, Dense, Geometry, Keep, Layer, LayerNorm, Positions, Scratch,
};
use crate::matrix::Matrix;
use crate::weights::Weights;
use crate::{LoadError, Precision};

const COLOURS: usize = 3;
const PREFIX: &str = "model.vision_model";

/// The defaults are those that a published file leaves out.
#[derive(Deserialize)]
#[serde(default)]
pub struct Config {
    hidden_size: usize,
    intermediate_size: usize,
    num_attention_heads: usize,
    num_hidden_layers: usize,
    layer_norm_eps: f32,
    image_size: usize,
    patch_size: usize,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            hidden_size: 1_152,
            intermediate_size: 3_072,
            num_attention_heads: 16,
            num_hidden_layers: 12,
            layer_norm_eps: 1e-6,
            image_size: 224,
            patch_size: 32,
        }
    }
}

pub struct Eye {
    pub edge_pixels: usize,
    patch_pixels: usize,
    /// A square of this many patches a side becomes one token.
    token_patches: usize,
    patch_embedding: Dense,
    positions: Vec<f32>,
    layers: Vec<Layer>,
    norm: LayerNorm,
    projection: Dense,
}

impl Eye {
    /// Also returns the tokens of its sample.
    pub fn load(
        weights: &Weights,
        config: &Config,
        token_patches: usize,
        token_size: usize,
        precision: Precision,
    ) -> Result<(Self, Matrix), LoadError> {
        let &Config { hidden_size, intermediate_size, image_size, patch_size, .. } = config;
        let geometry = &Geometry {
            hidden_size,
            head_count: config.num_attention_heads,
            intermediate_size,
            norm_epsilon: config.layer_norm_eps,
            normalizes_first: true,
        }
        .check()?;
        if image_size == 0 || !image_size.is_multiple_of(patch_size * token_patches) {
            return Err(LoadError::Unsupported(
                "the image must be a whole number of tokens".to_owned(),
            ));
        }
        let (name, patch_count) =
            (|part: &str| format!("{PREFIX}.{part}"), (image_size / patch_size).pow(2));
        let mut eye = Self {
            edge_pixels: image_size,
            patch_pixels: patch_size,
            token_patches,
            patch_embedding: Dense::load_shaped(
                weights,
                &name("embeddings.patch_embedding"),
                &[hidden_size, COLOURS, patch_size, patch_size],
            )?,
            positions: weights
                .read(&name("embeddings.position_embedding.weight"), &[patch_count, hidden_size])?,
            layers: Vec::new(),
            norm: LayerNorm::load(weights, &name("post_layernorm"), geometry)?,
            projection: Dense::load(
                weights,
                "model.connector.modality_projection.proj",
                hidden_size * token_patches.pow(2),
                token_size,
            )?,
        };
        let mut sample = eye.embed(&collage(image_size));
        for index in 0..config.num_hidden_layers {
            let name = |part: &str| name(&format!("encoder.layers.{index}.{part}"));
            let attention = AttentionNames::projections(&name("self_attn"), name("layer_norm1"));
            let layer = Layer::load_plain(
                weights,
                &attention,
                ["mlp.fc1", "mlp.fc2", "layer_norm2"].map(name),
                geometry,
                &Positions::Absolute,
            )?;
            eye.layers.push(layer.quantized(precision, &mut sample, None));
        }
        let tokens = eye.project(sample.hidden);
        Ok((eye, tokens))
    }

    /// `rgb` is a square of [`Self::edge_pixels`], row by row.
    pub fn see(&self, rgb: &[u8]) -> Matrix {
        let (mut batch, room) = (self.embed(rgb), &mut Scratch::default());
        self.layers.iter().for_each(|layer| layer.apply(&mut batch, None, Keep::AllRows, room));
        self.project(batch.hidden)
    }

    fn embed(&self, rgb: &[u8]) -> Batch {
        let mut values = Vec::with_capacity(rgb.len());
        for patch in squares(self.edge_pixels, self.patch_pixels) {
            for colour in 0..COLOURS {
                values.extend(
                    patch
                        .clone()
                        .map(|pixel| f32::from(rgb[pixel * COLOURS + colour]) / 127.5 - 1.0),
                );
            }
        }
        let patches = Matrix { values, columns: COLOURS * self.patch_pixels.pow(2) };
        let mut hidden = self.patch_embedding.apply(&patches);
        hidden.add(&self.positions);
        Batch::of_one(hidden)
    }

    fn project(&self, mut patches: Matrix) -> Matrix {
        self.norm.apply(&mut patches);
        let by_token = squares(self.edge_pixels / self.patch_pixels, self.token_patches).flatten();
        let values = patches.select_rows(by_token).values;
        self.projection.apply(&Matrix { values, columns: self.projection.weight.columns })
    }
}

/// Cuts a square grid into squares of `side` cells, and gives the indexes of each one's cells.
fn squares(edge: usize, side: usize) -> impl Iterator<Item = impl Iterator<Item = usize> + Clone> {
    let across = edge / side;
    (0..across * across).map(move |square| {
        let corner = square / across * side * edge + square % across * side;
        (0..side * side).map(move |cell| corner + cell / side * edge + cell % side)
    })
}

/// Shaded and grainy discs of all sizes, which have about the statistics of a photograph.
fn collage(edge: usize) -> Vec<u8> {
    let (mut random, mut rgb) = (noise(), vec![[128; COLOURS]; edge * edge]);
    for count in 1..120 {
        let (x, y) = (random() * edge as f32, random() * edge as f32);
        let radius = 0.6 * edge as f32 / (count as f32).powf(0.7);
        let (colour, grain) = ([(); COLOURS].map(|()| 255.0 * random()), 60.0 * random().powi(2));
        for (index, pixel) in rgb.iter_mut().enumerate() {
            let (right, down) = ((index % edge) as f32 - x, (index / edge) as f32 - y);
            if right * right + down * down < radius * radius {
                let shade = 30.0 * down / radius + grain * (random() - 0.5);
                *pixel = colour.map(|level| (level + shade) as u8);
            }
        }
    }
    rgb.into_flattened()
}
