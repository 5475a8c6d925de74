//! The few operations on whole matrices that a discriminant needs.

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_tensor::NdTensorView;

use crate::matrix::Matrix;

pub type View<'a> = NdTensorView<'a, f32, 2>;

pub fn view(matrix: &Matrix) -> View<'_> {
    NdTensorView::from_data([matrix.rows(), matrix.columns], &matrix.values[..])
}

pub fn flipped(matrix: &Matrix) -> View<'_> {
    view(matrix).transposed()
}

pub fn zeros(rows: usize, columns: usize) -> Matrix {
    Matrix { values: vec![0.0; rows * columns], columns }
}

pub fn product(left: View, right: View) -> Matrix {
    use rten_tensor::Layout;
    let mut product = zeros(left.size(0), right.size(1));
    let (left, right) = (GemmInputA::Unpacked(left), GemmInputB::Unpacked(right));
    GemmExecutor::<f32>::new()
        .gemm(&mut product.values, left, right, GemmOptions::default())
        .expect("the shapes agree");
    product
}

pub fn add_scaled(sums: &mut [f32], values: &[f32], factor: f32) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
}

/// The lower triangle `W` for which `W (spread + ridge I) Wᵀ = I`: the inverse Cholesky factor.
/// It is found by halves, so that nearly all the work is matrix products.
pub fn whitening(spread: &Matrix, ridge: f32) -> Matrix {
    let size = spread.columns;
    if size == 1 {
        // Rounding can push a pivot below zero, which it never is in exact arithmetic.
        let pivot = spread.values[0].max(0.0) + ridge;
        return Matrix { values: vec![pivot.sqrt().recip()], columns: 1 };
    }
    let half = size / 2;
    let block = |rows: std::ops::Range<usize>, columns: std::ops::Range<usize>| Matrix {
        values: rows.flat_map(|row| &spread.row(row)[columns.clone()]).copied().collect(),
        columns: columns.len(),
    };
    let upper = whitening(&block(0..half, 0..half), ridge);
    let coupling = product(view(&block(half..size, 0..half)), flipped(&upper));
    let mut rest = block(half..size, half..size);
    add_scaled(&mut rest.values, &product(view(&coupling), flipped(&coupling)).values, -1.0);
    let lower = whitening(&rest, ridge);
    let corner = product(view(&lower), view(&product(view(&coupling), view(&upper))));

    let mut whole = zeros(size, size);
    for (index, row) in whole.values.chunks_mut(size).enumerate() {
        match index.checked_sub(half) {
            None => row[..half].copy_from_slice(upper.row(index)),
            Some(below) => {
                add_scaled(&mut row[..half], corner.row(below), -1.0);
                row[half..].copy_from_slice(lower.row(below));
            }
        }
    }
    whole
}
