//! A linear layer in f32: the reference, and the source from which int8 layers are made.

use rten_gemm::{BiasVector, GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_tensor::NdTensorView;

use crate::LoadError;
use crate::matrix::Matrix;
use crate::simd::vectorized;
use crate::weights::Weights;

#[derive(Default)]
pub struct Dense {
    /// One row for each output.
    pub weight: Matrix,
    pub bias: Vec<f32>,
}

impl Dense {
    pub fn load(
        weights: &Weights,
        name: &str,
        inputs: usize,
        outputs: usize,
    ) -> Result<Self, LoadError> {
        Self::load_shaped(weights, name, &[outputs, inputs])
    }

    /// For a convolution too, whose inputs are its kernel's cells. `shape` starts with the outputs.
    pub fn load_shaped(weights: &Weights, name: &str, shape: &[usize]) -> Result<Self, LoadError> {
        let values = weights.read(&format!("{name}.weight"), shape)?;
        let weight = Matrix { values, columns: shape[1..].iter().product() };
        Ok(Self { weight, bias: weights.read_bias(name, shape[0])? })
    }

    /// Adds the outputs of a layer that reads the same input, so that one product serves both.
    pub fn join(mut self, other: Self) -> Self {
        self.weight.values.extend(other.weight.values);
        self.bias.extend(other.bias);
        self
    }

    pub fn scaled(mut self, factor: f32) -> Self {
        self.weight.values.iter_mut().chain(&mut self.bias).for_each(|value| *value *= factor);
        self
    }

    pub fn apply(&self, input: &Matrix) -> Matrix {
        let (inputs, outputs) = (self.weight.columns, self.bias.len());
        let mut values = vec![0.0; input.rows() * outputs];
        let left = NdTensorView::from_data([input.rows(), inputs], &input.values[..]);
        let right = NdTensorView::from_data([outputs, inputs], &self.weight.values[..]);
        let options = GemmOptions { bias: Some(BiasVector::Row(&self.bias)), ..Default::default() };
        GemmExecutor::<f32>::new()
            .gemm(
                &mut values,
                GemmInputA::Unpacked(left),
                GemmInputB::Unpacked(right.transposed()),
                options,
            )
            .expect("the shapes were checked at load");
        Matrix { values, columns: outputs }
    }

    /// For a model's head, which sees one row of each sequence.
    pub fn apply_to_row(&self, input: &[f32]) -> Vec<f32> {
        let rows = self.weight.values.chunks_exact(self.weight.columns);
        rows.zip(&self.bias).map(|(weights, bias)| dot(weights, input) + bias).collect()
    }
}

/// The dot product of two vectors of one length.
pub fn dot(left: &[f32], right: &[f32]) -> f32 {
    const LANES: usize = 32;
    let ((left_chunks, left_rest), (right_chunks, right_rest)) =
        (left.as_chunks::<LANES>(), right.as_chunks::<LANES>());
    let sums = vectorized(
        #[inline(always)]
        || {
            let mut sums = [0.0; LANES];
            for (left, right) in left_chunks.iter().zip(right_chunks) {
                for lane in 0..LANES {
                    sums[lane] += left[lane] * right[lane];
                }
            }
            sums
        },
    );
    sums.into_iter().chain(left_rest.iter().zip(right_rest).map(|(a, b)| a * b)).sum()
}

/// As a share of the length of `from`.
pub fn relative_distance(from: &[f32], to: &[f32]) -> f32 {
    let gap: Vec<f32> = from.iter().zip(to).map(|(from, to)| from - to).collect();
    (dot(&gap, &gap) / dot(from, from)).sqrt()
}
