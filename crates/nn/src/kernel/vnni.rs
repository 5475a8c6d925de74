//! The products with AVX-512 VNNI, which multiplies and adds a word in one instruction.
#![allow(unsafe_code)]

use std::arch::x86_64::*;

use super::{Positions, Sums, Tables, Tile, Words};

pub fn tile_for<const IS_PAIRS: bool, Left, Right>(rows: usize) -> Tile<Left, Right> {
    match rows {
        1 => tile::<IS_PAIRS, 1, Left, Right>,
        2 => tile::<IS_PAIRS, 2, Left, Right>,
        3 => tile::<IS_PAIRS, 3, Left, Right>,
        4 => tile::<IS_PAIRS, 4, Left, Right>,
        5 => tile::<IS_PAIRS, 5, Left, Right>,
        _ => tile::<IS_PAIRS, 6, Left, Right>,
    }
}

/// # Safety
/// See [`Tile`].
#[target_feature(enable = "avx512f,avx512vnni")]
unsafe fn tile<const IS_PAIRS: bool, const ROWS: usize, Left, Right>(
    left: &[Left],
    right: &[Words<Right>],
    ahead: *const i8,
    sums: &mut [Sums],
) {
    let mut totals = [[_mm512_setzero_si512(); 4]; ROWS];
    for (step, words) in right.iter().enumerate() {
        _mm_prefetch::<_MM_HINT_T1>(ahead.wrapping_add(step * 64));
        // SAFETY: `Words` of four-byte words is four aligned vectors.
        let vectors = unsafe { std::ptr::from_ref(words).cast::<[__m512i; 4]>().read() };
        for (row, totals) in totals.iter_mut().enumerate() {
            // SAFETY: The caller vouches for the length. A bounds check here would halve the speed.
            let word = _mm512_set1_epi32(unsafe {
                left.as_ptr().add(row * right.len() + step).cast::<i32>().read_unaligned()
            });
            for (total, vector) in totals.iter_mut().zip(vectors) {
                *total = if IS_PAIRS {
                    _mm512_dpwssd_epi32(*total, word, vector)
                } else {
                    _mm512_dpbusd_epi32(*total, word, vector)
                };
            }
        }
    }
    for (sums, totals) in sums[..ROWS].iter_mut().zip(totals) {
        // SAFETY: Both are 64 integers.
        *sums = unsafe { std::mem::transmute::<[__m512i; 4], Sums>(totals) };
    }
}

pub fn positions_for(columns: usize) -> Positions {
    match columns.div_ceil(16) {
        1 => positions::<1>,
        2 => positions::<2>,
        3 => positions::<3>,
        _ => positions::<4>,
    }
}

/// # Safety
/// See [`Positions`].
#[target_feature(enable = "avx512f,avx512vnni")]
unsafe fn positions<const VECTORS: usize>(
    query: &[[i16; 2]],
    keys: &[Words<[i16; 2]>],
    (tables, stride): Tables,
    sums: &mut [Sums; 2],
) {
    let [mut of_query, mut of_keys] = [[_mm512_setzero_si512(); 4]; 2];
    for (row, (&[low, high], keys)) in query.iter().zip(keys).enumerate() {
        let word = _mm512_set1_epi32(i32::from(high) << 16 | i32::from(low as u16));
        for vector in 0..VECTORS {
            // SAFETY: The caller vouches for the tables, and `keys` is one such row.
            let load =
                |row: *const [i16; 2]| unsafe { _mm512_loadu_si512(row.add(16 * vector).cast()) };
            let as_keys = load(tables[0].as_ptr().wrapping_add(row * stride));
            let as_queries = load(tables[1].as_ptr().wrapping_add(row * stride));
            of_query[vector] = _mm512_dpwssd_epi32(of_query[vector], word, as_keys);
            of_keys[vector] =
                _mm512_dpwssd_epi32(of_keys[vector], load(keys.0.as_ptr()), as_queries);
        }
    }
    // SAFETY: Both are twice 64 integers.
    *sums = unsafe { std::mem::transmute::<[[__m512i; 4]; 2], [Sums; 2]>([of_query, of_keys]) };
}
