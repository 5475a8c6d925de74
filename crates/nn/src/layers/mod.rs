//! The building blocks that every model family shares.

mod attention;
mod block;
mod cache;
mod decoder;
mod dense;
mod distance_bias;
mod embedding;
mod feed_forward;
mod finish;
mod hadamard;
mod head;
mod int16_attention;
mod int16_positions;
mod int8;
mod linear;
mod norm;
mod position_term;
mod precision;
mod relative;
mod rounding;
mod scratch;

pub use block::{AttentionBlock, AttentionNames, Batch, Keep, Layer};
pub use cache::KeyValueCache;
pub use decoder::{CachedAttention, Decoder, DecoderLayer, DecoderState, Rotary};
pub use dense::{Dense, dot, relative_distance};
pub use distance_bias::DistanceBias;
pub use embedding::{Embeddings, WordTable};
pub use feed_forward::FeedForwardBlock;
pub use finish::Finish;
pub use head::Loan;
pub use linear::Linear;
pub use norm::LayerNorm;
pub use position_term::Positions;
pub use precision::Precision;
pub use relative::RelativePositions;
pub use scratch::Scratch;

pub use crate::geometry::Geometry;
