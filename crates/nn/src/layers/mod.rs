//! The building blocks that every model family shares.

mod attention;
mod block;
mod dense;
mod distance_bias;
mod embedding;
mod int8;
mod linear;
mod norm;
mod relative;
mod rounding;

pub use attention::Positions;
pub use block::{AttentionBlock, AttentionNames, Batch, FeedForwardBlock, Keep, Layer, Scratch};
pub use dense::{Dense, dot};
pub use distance_bias::DistanceBias;
pub use embedding::Embeddings;
pub use linear::Precision;
pub use norm::LayerNorm;
pub use relative::RelativePositions;
