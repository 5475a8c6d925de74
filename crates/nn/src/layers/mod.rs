//! The building blocks that every model family shares.

mod attention;
mod block;
mod cache;
mod decoder;
mod dense;
mod distance_bias;
mod embedding;
mod feed_forward;
mod geometry;
mod int16_attention;
mod int8;
mod linear;
mod norm;
mod relative;
mod rounding;

pub use attention::Positions;
pub use block::{AttentionBlock, AttentionNames, Batch, Keep, Layer, Scratch};
pub use cache::KeyValueCache;
pub use decoder::{CachedAttention, Decoder, DecoderLayer, DecoderState, Rotary};
pub use dense::{Dense, dot};
pub use distance_bias::DistanceBias;
pub use embedding::{Embeddings, WordTable};
pub use feed_forward::FeedForwardBlock;
pub use geometry::Geometry;
pub use linear::{Finish, Linear, Precision};
pub use norm::LayerNorm;
pub use relative::RelativePositions;
