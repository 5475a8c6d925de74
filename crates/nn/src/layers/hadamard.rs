//! The Walsh-Hadamard transform.

use std::hint::black_box;

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdOp};

const LANES: usize = 16;
/// For each step within [`LANES`] values, which lanes take the difference.
static SIGNS: [[f32; LANES]; 4] = [signs(1), signs(2), signs(4), signs(8)];

/// Transforms over as large a power of two as divides the row's length. Applied to both sides of a
/// dot product, it multiplies the product by the gain that it returns.
pub fn spread(row: &mut [f32]) -> f32 {
    Spread(row).dispatch()
}

struct Spread<'row>(&'row mut [f32]);

impl SimdOp for Spread<'_> {
    type Output = f32;

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) -> f32 {
        let (row, ops) = (self.0, isa.f32());
        let (mut width, mut gain, lanes) = (row.len(), 1.0, ops.len());
        // Two steps at once halve the loads and stores.
        while width.is_multiple_of(4 * LANES) {
            for part in row.chunks_exact_mut(width) {
                let (low, high) = part.split_at_mut(width / 2);
                for ((a, b), (c, d)) in halves(low, lanes).zip(halves(high, lanes)) {
                    let [first, second] = butterfly(ops, ops.load(a), ops.load(c));
                    let [third, fourth] = butterfly(ops, ops.load(b), ops.load(d));
                    store(ops, butterfly(ops, first, third), [a, b]);
                    store(ops, butterfly(ops, second, fourth), [c, d]);
                }
            }
            (width, gain) = (width / 4, gain * 4.0);
        }
        if width.is_multiple_of(2 * LANES) {
            for part in row.chunks_exact_mut(width) {
                for (low, high) in halves(part, lanes) {
                    store(ops, butterfly(ops, ops.load(low), ops.load(high)), [low, high]);
                }
            }
            gain *= 2.0;
        }
        let (vectors, []) = row.as_chunks_mut::<LANES>() else { return gain };
        // Known signs would become separate sums and differences, in narrow vectors.
        let [one, two, four, eight] = *black_box(&SIGNS);
        for vector in vectors {
            // Across this loop's turns, the compiler would vectorize with slow gathers.
            black_box(());
            *vector = mix::<1>(mix::<2>(mix::<4>(mix::<8>(*vector, eight), four), two), one);
        }
        gain * LANES as f32
    }
}

/// Each vector of the first half, with its counterpart in the second.
#[inline(always)]
fn halves(values: &mut [f32], lanes: usize) -> impl Iterator<Item = (&mut [f32], &mut [f32])> {
    let (low, high) = values.split_at_mut(values.len() / 2);
    low.chunks_exact_mut(lanes).zip(high.chunks_exact_mut(lanes))
}

#[inline(always)]
fn butterfly<Ops: NumOps<f32>>(ops: Ops, left: Ops::Simd, right: Ops::Simd) -> [Ops::Simd; 2] {
    [ops.add(left, right), ops.sub(left, right)]
}

#[inline(always)]
fn store<Ops: BitOps<f32>>(ops: Ops, vectors: [Ops::Simd; 2], [first, second]: [&mut [f32]; 2]) {
    ops.store(vectors[0], first);
    ops.store(vectors[1], second);
}

const fn signs(distance: usize) -> [f32; LANES] {
    let (mut signs, mut lane) = ([1.0; LANES], 0);
    while lane < LANES {
        signs[lane | distance] = -1.0;
        lane += 1;
    }
    signs
}

/// One step within a vector, between the lanes that are `DISTANCE` apart.
#[inline(always)]
fn mix<const DISTANCE: usize>(vector: [f32; LANES], signs: [f32; LANES]) -> [f32; LANES] {
    let mut mixed = [0.0; LANES];
    for lane in 0..LANES {
        mixed[lane] = vector[lane].mul_add(signs[lane], vector[lane ^ DISTANCE]);
    }
    mixed
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::layers::dot;

    #[test]
    fn a_peak_is_spread_evenly_and_a_dot_product_grows_by_the_gain() {
        for (length, gain) in [(24, 1), (48, 16), (96, 32), (384, 128), (768, 256), (3_072, 1_024)]
        {
            let mut peak = vec![0.0; length];
            peak[5] = 1.0;
            assert_eq!(spread(&mut peak), gain as f32);
            assert_eq!(peak.iter().filter(|value| value.abs() == 1.0).count(), gain);

            let [mut left, mut right] = [3, 5].map(|period| {
                (0..length).map(|at| (at * at % period) as f32 - 1.0).collect::<Vec<_>>()
            });
            let before = dot(&left, &right);
            spread(&mut left);
            spread(&mut right);
            assert_eq!(dot(&left, &right), before * gain as f32);
        }
    }
}
