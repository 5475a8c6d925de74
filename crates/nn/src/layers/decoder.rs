//! A stack that writes one token after another, with the keys and values of the earlier ones kept.

use super::{
    AttentionNames, Dense, FeedForwardBlock, Finish, Geometry, KeyValueCache, LayerNorm, Linear,
    Precision, Scratch,
};
use crate::LoadError;
use crate::matrix::Matrix;
use crate::simd::Strided;
use crate::weights::Weights;

/// Llama's positions: each pair of a head's channels turns at its own rate.
#[derive(Clone)]
pub struct Rotary {
    radians_per_position: Vec<f32>,
}

impl Rotary {
    pub fn new(head_size: usize, theta: f32) -> Self {
        let rate = |pair: usize| theta.powf(-2.0 * pair as f32 / head_size as f32);
        Self { radians_per_position: (0..head_size / 2).map(rate).collect() }
    }

    fn turn(&self, heads: &mut [f32], position: usize) {
        let half = self.radians_per_position.len();
        for (pair, rate) in self.radians_per_position.iter().enumerate() {
            let (sine, cosine) = (rate * position as f32).sin_cos();
            for head in heads.chunks_exact_mut(2 * half) {
                let (x, y) = (head[pair], head[pair + half]);
                (head[pair], head[pair + half]) = (x * cosine - y * sine, y * cosine + x * sine);
            }
        }
    }
}

pub struct CachedAttention {
    norm: LayerNorm,
    /// Queries, keys and values in one product; only the queries in cross-attention.
    projection: Linear,
    memory_projection: Option<Linear>,
    output: Linear,
    rotary: Option<Rotary>,
    key_head_count: usize,
    head_size: usize,
}

impl CachedAttention {
    pub fn load(
        weights: &Weights,
        names: &AttentionNames,
        geometry: &Geometry,
        key_head_count: usize,
        is_cross: bool,
    ) -> Result<Self, LoadError> {
        let (width, head_size) = (geometry.hidden_size, geometry.head_size());
        let dense = |name, outputs| Dense::load(weights, name, width, outputs);
        let query = dense(&names.query, width)?.scaled((head_size as f32).sqrt().recip());
        let key_width = key_head_count * head_size;
        let key_and_value = dense(&names.key, key_width)?.join(dense(&names.value, key_width)?);
        let (projection, memory_projection) = match is_cross {
            true => (query.into(), Some(key_and_value.into())),
            false => (query.join(key_and_value).into(), None),
        };
        Ok(Self {
            norm: LayerNorm::load(weights, &names.norm, geometry)?,
            projection,
            memory_projection,
            output: dense(&names.output, width)?.into(),
            rotary: None,
            key_head_count,
            head_size,
        })
    }

    pub fn turning(self, rotary: Rotary) -> Self {
        Self { rotary: Some(rotary), ..self }
    }

    fn empty_cache(&self) -> KeyValueCache {
        KeyValueCache::new(self.key_head_count, self.head_size)
    }

    /// Adds the rows of `hidden` to the cache. Cross-attention's cache is [`Self::remember`]'s.
    fn project(&self, hidden: &Matrix, cache: Option<&mut KeyValueCache>, room: &mut Scratch) {
        let input = self.norm.apply_into(hidden, &mut room.normalized);
        self.projection.apply(input, Finish::Store, &mut room.projected);
        let (Some(cache), Matrix { values, columns }) = (cache, &mut room.projected) else {
            return;
        };
        if let Some(rotary) = &self.rotary {
            let queries_and_keys = hidden.columns + self.key_head_count * self.head_size;
            for (row, position) in values.chunks_exact_mut(*columns).zip(cache.length()..) {
                rotary.turn(&mut row[..queries_and_keys], position);
            }
        }
        let rows = Strided { values, stride: *columns };
        cache.append(rows.starting_at_column(hidden.columns), hidden.rows());
    }

    fn attend(&self, hidden: &mut Matrix, cache: &KeyValueCache, room: &mut Scratch) {
        room.context.reshape(hidden.rows(), hidden.columns);
        let queries = Strided { values: &room.projected.values, stride: room.projected.columns };
        cache.attend(queries, self.memory_projection.is_none(), &mut room.context);
        self.output.apply(&room.context, Finish::Add, hidden);
    }

    fn remember(&self, memory: &Matrix, room: &mut Scratch) -> Option<KeyValueCache> {
        self.memory_projection.as_ref()?.apply(memory, Finish::Store, &mut room.projected);
        let (mut cache, Matrix { values, columns }) = (self.empty_cache(), &room.projected);
        cache.append(Strided { values, stride: *columns }, memory.rows());
        Some(cache)
    }

    fn linears(&mut self) -> impl Iterator<Item = &mut Linear> {
        [&mut self.projection, &mut self.output].into_iter().chain(&mut self.memory_projection)
    }
}

pub struct DecoderLayer {
    pub attention: CachedAttention,
    pub cross_attention: Option<CachedAttention>,
    pub feed_forward: FeedForwardBlock,
}

impl DecoderLayer {
    fn apply(
        &self,
        hidden: &mut Matrix,
        own: &mut KeyValueCache,
        memory: Option<&KeyValueCache>,
        room: &mut Scratch,
    ) {
        self.attention.project(hidden, Some(own), room);
        self.attention.attend(hidden, own, room);
        if let Some((cross_attention, memory)) = self.cross_attention.as_ref().zip(memory) {
            cross_attention.project(hidden, None, room);
            cross_attention.attend(hidden, memory, room);
        }
        self.feed_forward.apply(hidden, room);
    }

    /// As [`super::Layer::quantized`].
    pub fn quantized(
        mut self,
        precision: Precision,
        sample: &mut Matrix,
        memory: Option<&Matrix>,
    ) -> Self {
        let room = &mut Scratch::default();
        let memory = self.cross_attention.as_ref().zip(memory);
        let memory = memory.and_then(|(attention, memory)| attention.remember(memory, room));
        self.apply(sample, &mut self.attention.empty_cache(), memory.as_ref(), room);
        (self.attention.linears())
            .chain(self.cross_attention.iter_mut().flat_map(CachedAttention::linears))
            .chain(self.feed_forward.linears())
            .for_each(|linear| linear.quantize(precision));
        self
    }
}

pub struct Decoder {
    layers: Vec<DecoderLayer>,
    norm: LayerNorm,
    head: Linear,
}

/// What a decoder has read so far.
pub struct DecoderState {
    caches: Vec<KeyValueCache>,
    room: Scratch,
}

impl DecoderState {
    pub fn token_count(&self) -> usize {
        self.caches.first().map_or(0, KeyValueCache::length)
    }

    pub fn truncate(&mut self, token_count: usize) {
        self.caches.iter_mut().for_each(|cache| cache.truncate(token_count));
    }
}

impl Decoder {
    /// `sample` has been through the layers.
    pub fn new(
        layers: Vec<DecoderLayer>,
        norm: LayerNorm,
        head: Dense,
        mut sample: Matrix,
        precision: Precision,
    ) -> Self {
        norm.apply(&mut sample);
        Self { layers, norm, head: Linear::calibrated(head, &sample, precision) }
    }

    pub fn start(&self) -> DecoderState {
        let caches = self.layers.iter().map(|layer| layer.attention.empty_cache()).collect();
        DecoderState { caches, room: Scratch::default() }
    }

    /// An encoder's output, as each layer's cross-attention reads it.
    pub fn remember(&self, memory: &Matrix) -> Vec<KeyValueCache> {
        let room = &mut Scratch::default();
        let attentions = self.layers.iter().filter_map(|layer| layer.cross_attention.as_ref());
        attentions.filter_map(|attention| attention.remember(memory, room)).collect()
    }

    /// Reads more tokens, and returns the logits of the one after them.
    pub fn read(
        &self,
        mut hidden: Matrix,
        state: &mut DecoderState,
        memory: &[KeyValueCache],
    ) -> Vec<f32> {
        for (index, (layer, cache)) in self.layers.iter().zip(&mut state.caches).enumerate() {
            layer.apply(&mut hidden, cache, memory.get(index), &mut state.room);
        }
        let (mut last, mut logits) =
            (hidden.select_rows(hidden.rows() - 1..hidden.rows()), Matrix::default());
        self.norm.apply(&mut last);
        self.head.apply(&last, Finish::Store, &mut logits);
        logits.values
    }
}
