//! How attention learns the distance between a query and a key.

use super::distance_bias::DistanceBias;
use super::int16_positions::IntegerPositions;
use super::relative::{RelativePositions, RelativeScores};

/// How a model knows the order of its tokens.
pub enum Positions {
    /// From its embeddings alone.
    Absolute,
    Biased(DistanceBias),
    Relative(RelativePositions),
}

/// What a layer adds to its scores for the distance between query and key.
pub enum PositionTerm {
    None,
    Bias(DistanceBias),
    Relative(RelativeScores),
    /// The same, once its layer is quantized.
    IntegerRelative(IntegerPositions),
}
