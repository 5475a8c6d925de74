use rayon::prelude::*;
use rten_simd::SimdOp;
use rten_vecmath::{Normalize, NormalizeOptions, Sum, SumSquareSub};

use crate::LoadError;
use crate::config::Config;
use crate::matrix::Matrix;
use crate::weights::Weights;

/// Fewer rows are normalized faster than another thread can take them.
const MIN_ROWS_PER_TASK: usize = 32;

pub struct LayerNorm {
    weight: Vec<f32>,
    bias: Vec<f32>,
    epsilon: f32,
}

impl LayerNorm {
    pub fn load(weights: &Weights, name: &str, config: &Config) -> Result<Self, LoadError> {
        Ok(Self {
            weight: weights.read(&format!("{name}.weight"), &[config.hidden_size])?,
            bias: weights.read(&format!("{name}.bias"), &[config.hidden_size])?,
            epsilon: config.layer_norm_eps,
        })
    }

    pub fn apply(&self, hidden: &mut Matrix) {
        let rows = hidden.values.par_chunks_mut(hidden.columns);
        rows.with_min_len(MIN_ROWS_PER_TASK).for_each(|row| {
            let mean = Sum::new(row).dispatch() / row.len() as f32;
            let variance = SumSquareSub::new(row, mean).dispatch() / row.len() as f32;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: (variance + self.epsilon).sqrt().recip(),
                element_scale: Some(&self.weight),
                element_bias: Some(&self.bias),
                ..Default::default()
            };
            Normalize::new_mut(row, options).dispatch();
        });
    }
}
