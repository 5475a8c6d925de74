//! A linear layer in either precision, and its passage from f32 to int8 while a model loads.

use std::sync::OnceLock;

use rten_simd::SimdUnaryOp;
use rten_vecmath::Gelu;

use super::dense::Dense;
use super::int8::Int8Linear;
use super::rounding::ChannelStatistics;
use super::{Finish, Precision};
use crate::matrix::Matrix;

pub enum Linear {
    /// The statistics are those of the first input, which is the sample that loading runs.
    F32(Dense, OnceLock<ChannelStatistics>),
    Int8(Int8Linear),
}

impl From<Dense> for Linear {
    fn from(dense: Dense) -> Self {
        Self::F32(dense, OnceLock::new())
    }
}

impl Linear {
    /// Replaces the f32 weights. The layer must have been applied to a sample first.
    pub fn quantize(&mut self, precision: Precision) {
        if precision == Precision::F32 {
            return;
        }
        if let Self::F32(dense, statistics) = self {
            let statistics = statistics.get().expect("a sample ran through the layer");
            *self = Self::Int8(Int8Linear::new(dense, statistics, precision));
        }
    }

    /// Quantizes the layer for what it sees in `sample`.
    pub fn calibrated(dense: Dense, sample: &Matrix, precision: Precision) -> Self {
        let mut linear = Self::F32(dense, ChannelStatistics::of(sample).into());
        linear.quantize(precision);
        linear
    }

    pub fn apply(&self, input: &Matrix, finish: Finish, output: &mut Matrix) {
        match self {
            Self::Int8(layer) => layer.apply(input, finish, output),
            Self::F32(dense, statistics) => {
                statistics.get_or_init(|| ChannelStatistics::of(input));
                let mut result = dense.apply(input);
                match finish {
                    Finish::Store => {}
                    Finish::Gelu => Gelu {}.map_mut(&mut result.values),
                    Finish::Add => result.add(&output.values),
                }
                *output = result;
            }
        }
    }
}
