//! The products with AVX-512 VNNI, which multiplies and adds a word in one instruction.
#![allow(unsafe_code)]

use std::arch::x86_64::*;

use super::{Sums, Tile, Words};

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
