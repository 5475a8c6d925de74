use rayon::prelude::*;
use rten_simd::SimdOp;
use rten_vecmath::{Normalize, NormalizeOptions, Sum, SumSquareSub};

use super::Geometry;
use crate::LoadError;
use crate::matrix::Matrix;
use crate::weights::Weights;

/// Fewer rows are normalized faster than another thread can take them.
const MIN_ROWS_PER_TASK: usize = 12;

pub struct LayerNorm {
    weight: Vec<f32>,
    bias: Vec<f32>,
    epsilon: f32,
    /// Off for Llama's root-mean-square norm.
    subtracts_mean: bool,
}

impl LayerNorm {
    /// A norm without a bias is a root-mean-square norm.
    pub fn load(weights: &Weights, name: &str, geometry: &Geometry) -> Result<Self, LoadError> {
        Ok(Self {
            weight: weights.read(&format!("{name}.weight"), &[geometry.hidden_size])?,
            bias: weights.read_bias(name, geometry.hidden_size)?,
            epsilon: geometry.norm_epsilon,
            subtracts_mean: weights.contains(&format!("{name}.bias")),
        })
    }

    pub fn apply(&self, hidden: &mut Matrix) {
        let rows = hidden.values.par_chunks_mut(hidden.columns);
        rows.with_min_len(MIN_ROWS_PER_TASK).for_each(|row| self.normalize(row));
    }

    /// Leaves `input` as it is, for the residual connection.
    pub fn apply_into<'a>(&self, input: &Matrix, output: &'a mut Matrix) -> &'a Matrix {
        output.reshape(input.rows(), input.columns);
        let rows = (output.values.par_chunks_mut(input.columns))
            .zip(input.values.par_chunks(input.columns));
        rows.with_min_len(MIN_ROWS_PER_TASK).for_each(|(row, source)| {
            row.copy_from_slice(source);
            self.normalize(row);
        });
        output
    }

    fn normalize(&self, row: &mut [f32]) {
        let count = row.len() as f32;
        let mean = if self.subtracts_mean { Sum::new(row).dispatch() / count } else { 0.0 };
        let variance = SumSquareSub::new(row, mean).dispatch() / count;
        let options = NormalizeOptions {
            pre_scale_bias: mean,
            scale: (variance + self.epsilon).sqrt().recip(),
            element_scale: Some(&self.weight),
            element_bias: Some(&self.bias),
            ..Default::default()
        };
        Normalize::new_mut(row, options).dispatch();
    }
}
