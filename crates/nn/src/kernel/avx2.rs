//! The products with AVX2. Widening a sum to 32 bits costs as much as multiplying, so the
//! products of two words of bytes are first added in 16 bits. The weights are rounded to fit.
#![allow(unsafe_code)]

use std::arch::x86_64::*;

use super::{Positions, Sums, Tables, Tile, Words};

const VECTORS: usize = 8;

pub fn tile_for<const IS_PAIRS: bool, Left, Right>(rows: usize) -> Tile<Left, Right> {
    match rows {
        1 => tile::<IS_PAIRS, 1, 8, Left, Right>,
        2 => tile::<IS_PAIRS, 2, 2, Left, Right>,
        3 => tile::<IS_PAIRS, 3, 2, Left, Right>,
        _ => tile::<IS_PAIRS, 4, 2, Left, Right>,
    }
}

/// Takes the columns `WIDTH` vectors at a time.
///
/// # Safety
/// See [`Tile`].
#[target_feature(enable = "avx2")]
unsafe fn tile<const IS_PAIRS: bool, const ROWS: usize, const WIDTH: usize, Left, Right>(
    left: &[Left],
    right: &[Words<Right>],
    mut ahead: *const i8,
    sums: &mut [Sums],
) {
    let steps = if IS_PAIRS { 1 } else { 2 };
    for first in (0..VECTORS).step_by(WIDTH) {
        let mut totals = [[_mm256_setzero_si256(); WIDTH]; ROWS];
        for (index, group) in right.chunks_exact(steps).enumerate() {
            _mm_prefetch::<_MM_HINT_T1>(ahead);
            ahead = ahead.wrapping_add(64 * steps * WIDTH / VECTORS);
            for (row, totals) in totals.iter_mut().enumerate() {
                // SAFETY: The caller vouches for the length. A bounds check would halve the speed.
                let word = |step: usize| unsafe {
                    let place = left.as_ptr().add(row * right.len() + index * steps + step);
                    _mm256_set1_epi32(place.cast::<i32>().read_unaligned())
                };
                for (vector, total) in (first..).zip(totals) {
                    // SAFETY: `Words` of four-byte words is `VECTORS` aligned vectors.
                    let weights = |step: usize| unsafe {
                        std::ptr::from_ref(&group[step]).cast::<__m256i>().add(vector).read()
                    };
                    let products = if IS_PAIRS {
                        _mm256_madd_epi16(word(0), weights(0))
                    } else {
                        let narrow = |step| _mm256_maddubs_epi16(word(step), weights(step));
                        _mm256_madd_epi16(
                            _mm256_add_epi16(narrow(0), narrow(1)),
                            _mm256_set1_epi16(1),
                        )
                    };
                    *total = _mm256_add_epi32(*total, products);
                }
            }
        }
        sums[..ROWS].iter_mut().zip(totals).for_each(|(sums, totals)| store(totals, first, sums));
    }
}

pub fn positions_for(columns: usize) -> Positions {
    if columns <= 32 { positions::<4> } else { positions::<VECTORS> }
}

/// # Safety
/// See [`Positions`].
#[target_feature(enable = "avx2")]
unsafe fn positions<const COUNT: usize>(
    query: &[[i16; 2]],
    keys: &[Words<[i16; 2]>],
    (tables, stride): Tables,
    sums: &mut [Sums; 2],
) {
    const WIDTH: usize = 4;
    for first in (0..COUNT).step_by(WIDTH) {
        let mut totals = [[_mm256_setzero_si256(); WIDTH]; 2];
        for (row, (&[low, high], keys)) in query.iter().zip(keys).enumerate() {
            let word = _mm256_set1_epi32(i32::from(high) << 16 | i32::from(low as u16));
            let [of_query, of_keys] = &mut totals;
            for (vector, (of_query, of_keys)) in of_query.iter_mut().zip(of_keys).enumerate() {
                // SAFETY: The caller vouches for the tables, and `keys` is one such row.
                let load = |row: *const [i16; 2]| unsafe {
                    _mm256_loadu_si256(row.add(8 * (first + vector)).cast())
                };
                let as_keys = load(tables[0].as_ptr().wrapping_add(row * stride));
                let as_queries = load(tables[1].as_ptr().wrapping_add(row * stride));
                *of_query = _mm256_add_epi32(*of_query, _mm256_madd_epi16(word, as_keys));
                let own = load(keys.0.as_ptr());
                *of_keys = _mm256_add_epi32(*of_keys, _mm256_madd_epi16(own, as_queries));
            }
        }
        sums.iter_mut().zip(totals).for_each(|(sums, totals)| store(totals, first, sums));
    }
}

/// Writes `totals` from the vector `first` on.
#[inline(always)]
fn store<const WIDTH: usize>(totals: [__m256i; WIDTH], first: usize, sums: &mut Sums) {
    for (cells, total) in sums.0.as_chunks_mut::<8>().0[first..].iter_mut().zip(totals) {
        // SAFETY: Both are eight integers.
        *cells = unsafe { std::mem::transmute::<__m256i, [i32; 8]>(total) };
    }
}
