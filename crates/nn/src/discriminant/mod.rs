//! Fisher's discriminant in a kernel's space, which learns labels from a few rows in closed form.
//!
//! A row is a text's likeness to each of some landmarks. The space is stretched so that the rows of
//! one label spread alike in every direction, and a score is a row's projection on a label's mean.
//! Rows arrive in parts, so memory depends only on the landmarks.

mod algebra;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

use self::algebra::{add_scaled, flipped, product, view, whitening, zeros};
use crate::layers::dot;
use crate::matrix::Matrix;

/// Keeps landmarks that repeat each other from making the kernel singular.
const KERNEL_RIDGE: f32 = 1e-3;
/// The ridge stays above the rounding errors of the sums, which grow with the rows.
const LEAST_RIDGE_SHARE: f32 = 1e-5;
const LEAST_SPREAD: f32 = 1e-2;
const LEAST_DIVISOR: f32 = 1e-6;

/// Coordinates in which the kernel is a dot product.
pub struct Basis(Matrix);

/// Sums over labelled rows.
pub struct Moments {
    products: Matrix,
    sums: Matrix,
    counts: Vec<f32>,
}

pub struct Solution {
    /// From a row to the stretched space, where `centre` is the mean of the labels' means.
    stretch: Matrix,
    centre: Vec<f32>,
    /// From the centre.
    means: Matrix,
    squared_lengths: Vec<f32>,
    counts: Vec<f32>,
}

/// What is kept to score with. A label's own mean scores about 1.
#[derive(Clone, Deserialize, Serialize)]
pub struct Discriminant {
    weights: Vec<Vec<f32>>,
    biases: Vec<f32>,
}

fn matrix_of(rows: &[Vec<f32>]) -> Matrix {
    Matrix { values: rows.concat(), columns: rows.first().map_or(0, Vec::len) }
}

/// For each label, what turns a dot product with its mean into a score.
fn scales(squared_lengths: &[f32]) -> impl Iterator<Item = f32> {
    let mean = squared_lengths.iter().sum::<f32>() / squared_lengths.len() as f32;
    squared_lengths.iter().map(move |own| (own * mean).max(0.0).sqrt().max(LEAST_DIVISOR).recip())
}

impl Basis {
    /// From the landmarks' own rows, of which there is at least one.
    pub fn new(landmarks: &[Vec<f32>]) -> Self {
        Self(whitening(&matrix_of(landmarks), KERNEL_RIDGE))
    }

    pub fn moments(&self, rows: &[Vec<f32>], labels: &[usize], label_count: usize) -> Moments {
        let points = product(view(&matrix_of(rows)), flipped(&self.0));
        let size = points.columns;
        let (mut sums, mut counts) = (zeros(label_count, size), vec![0.0; label_count]);
        for (row, &label) in labels.iter().enumerate() {
            add_scaled(&mut sums.values[label * size..], points.row(row), 1.0);
            counts[label] += 1.0;
        }
        Moments { products: product(flipped(&points), view(&points)), sums, counts }
    }

    /// Every label has a row in `moments`. The ridge is `shrinkage` times one row's variance.
    pub fn solve(&self, Moments { products, sums, counts }: &Moments, shrinkage: f32) -> Solution {
        let size = products.columns;
        let mut means = zeros(counts.len(), size);
        for (label, mean) in means.values.chunks_mut(size).enumerate() {
            add_scaled(mean, sums.row(label), counts[label].recip());
        }
        let mut scatter = products.clone();
        add_scaled(&mut scatter.values, &product(flipped(&means), view(sums)).values, -1.0);
        let trace: f32 = scatter.values.iter().step_by(size + 1).sum();
        let free_rows = counts.iter().map(|count| count - 1.0).sum::<f32>().max(1.0);
        let ridge = shrinkage * (trace / free_rows).max(LEAST_SPREAD) + LEAST_RIDGE_SHARE * trace;
        let evening = whitening(&scatter, ridge);

        let mut means = product(view(&means), flipped(&evening));
        let mut centre = vec![0.0; size];
        for mean in means.values.chunks(size) {
            add_scaled(&mut centre, mean, (counts.len() as f32).recip());
        }
        means.values.chunks_mut(size).for_each(|mean| add_scaled(mean, &centre, -1.0));
        Solution {
            stretch: product(view(&evening), view(&self.0)),
            centre,
            squared_lengths: means.values.chunks(size).map(|mean| dot(mean, mean)).collect(),
            means,
            counts: counts.clone(),
        }
    }
}

impl Moments {
    pub fn add(&mut self, other: &Self) {
        self.products.add(&other.products.values);
        self.sums.add(&other.sums.values);
        add_scaled(&mut self.counts, &other.counts, 1.0);
    }
}

impl Solution {
    pub fn discriminant(&self) -> Discriminant {
        let weights = product(view(&self.means), view(&self.stretch));
        let of_label = |(label, scale): (usize, f32)| {
            let weights = weights.row(label).iter().map(|weight| weight * scale).collect();
            (weights, -scale * dot(self.means.row(label), &self.centre))
        };
        let (weights, biases) = scales(&self.squared_lengths).enumerate().map(of_label).unzip();
        Discriminant { weights, biases }
    }

    /// The scores that each of these fitted rows would get from a fit without it. Its label has
    /// another row. Taking one row out changes the scatter by rank one, so nothing is fitted again.
    pub fn left_out(&self, rows: &[Vec<f32>], labels: &[usize]) -> Vec<Vec<f32>> {
        let mut points = product(view(&matrix_of(rows)), flipped(&self.stretch));
        let size = points.columns;
        points.values.chunks_mut(size).for_each(|point| add_scaled(point, &self.centre, -1.0));
        let mut residuals = points.clone();
        for (residual, &label) in residuals.values.chunks_mut(size).zip(labels) {
            add_scaled(residual, self.means.row(label), -1.0);
        }
        let [point_dots, residual_dots] =
            [&points, &residuals].map(|rows| product(view(rows), flipped(&self.means)));

        let scores = |(row, &own): (usize, &usize)| {
            let residual = residuals.row(row);
            let (leverage, overlap) = (dot(residual, residual), dot(residual, points.row(row)));
            let others = self.counts[own] - 1.0;
            let gain = 1.0 / (others / self.counts[own] - leverage).max(LEAST_DIVISOR);
            // The centre and the row's own mean both move along its residual.
            let centre_shift = 1.0 / (others * self.counts.len() as f32);
            let overlap = overlap + centre_shift * leverage;
            let of_label = |label: usize| {
                let shift = centre_shift - if label == own { others.recip() } else { 0.0 };
                let along = residual_dots.row(row)[label];
                let moved = along + shift * leverage;
                let dot = point_dots.row(row)[label] + centre_shift * along + shift * overlap;
                let squared_length = self.squared_lengths[label] + shift * (along + moved);
                (dot + gain * overlap * moved, squared_length + gain * moved * moved)
            };
            let (dots, lengths): (Vec<f32>, Vec<f32>) =
                (0..self.counts.len()).map(of_label).unzip();
            dots.iter().zip(scales(&lengths)).map(|(dot, scale)| dot * scale).collect()
        };
        labels.iter().enumerate().map(scores).collect()
    }
}

impl Discriminant {
    pub fn scores(&self, row: &[f32]) -> Vec<f32> {
        self.weights.iter().zip(&self.biases).map(|(own, bias)| dot(own, row) + bias).collect()
    }

    pub fn size_bytes(&self) -> usize {
        self.weights.iter().map(|weights| size_of_val(&weights[..])).sum()
    }
}
