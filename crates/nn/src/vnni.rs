//! Integer matrix products with AVX-512 VNNI, on inputs that need no packing at run time.
//!
//! Both sides are cut along their depth into words of 32 bits: four bytes, or two 16-bit numbers.

pub const COLUMNS: usize = 64;

/// One word of each of [`COLUMNS`] columns.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Words<Word>(pub [Word; COLUMNS]);

pub type Sums = Words<i32>;

/// Proof that this processor has the instructions.
#[derive(Clone, Copy)]
pub struct Vnni(());

impl Vnni {
    pub fn detect() -> Option<Self> {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512vnni") {
            return Some(Self(()));
        }
        None
    }

    /// A row of `left` has a word for each of `right`. `upcoming` is fetched into the cache meanwhile.
    pub fn multiply_bytes(
        self,
        left: &[[u8; 4]],
        right: &[Words<[i8; 4]>],
        upcoming: &[Words<[i8; 4]>],
        sums: &mut [Sums],
    ) {
        self.multiply::<false, _, _>(left, right, upcoming, sums);
    }

    pub fn multiply_pairs(self, left: &[[i16; 2]], right: &[Words<[i16; 2]>], sums: &mut [Sums]) {
        self.multiply::<true, _, _>(left, right, &[], sums);
    }

    #[cfg(not(target_arch = "x86_64"))]
    fn multiply<const IS_PAIRS: bool, Left, Right>(
        self,
        _: &[Left],
        _: &[Words<Right>],
        _: &[Words<Right>],
        _: &mut [Sums],
    ) {
        unreachable!("only x86 has VNNI");
    }

    #[cfg(target_arch = "x86_64")]
    #[allow(unsafe_code)]
    fn multiply<const IS_PAIRS: bool, Left, Right>(
        self,
        left: &[Left],
        right: &[Words<Right>],
        upcoming: &[Words<Right>],
        sums: &mut [Sums],
    ) {
        // Six rows of four vectors leave room in the 32 registers for the operands.
        const ROWS: usize = 6;
        const { assert!(size_of::<Left>() == 4 && size_of::<Right>() == 4) };
        assert_eq!(left.len(), sums.len() * right.len());
        for (index, (left, sums)) in
            left.chunks(ROWS * right.len()).zip(sums.chunks_mut(ROWS)).enumerate()
        {
            // A step fetches one cache line, so four tiles fetch as much as `right` holds.
            let ahead = upcoming
                .get(index * right.len() / 4..)
                .filter(|rest| !rest.is_empty())
                .unwrap_or(right);
            let tile = match sums.len() {
                1 => tile::<IS_PAIRS, 1, Left, Right>,
                2 => tile::<IS_PAIRS, 2, Left, Right>,
                3 => tile::<IS_PAIRS, 3, Left, Right>,
                4 => tile::<IS_PAIRS, 4, Left, Right>,
                5 => tile::<IS_PAIRS, 5, Left, Right>,
                _ => tile::<IS_PAIRS, ROWS, Left, Right>,
            };
            // SAFETY: `self` proves the instructions, and the sizes were asserted above.
            unsafe { tile(left, right, ahead.as_ptr().cast(), sums) };
        }
    }
}

/// # Safety
/// Both words are four plain bytes, and `left` has `ROWS` rows of `right.len()` words.
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
#[target_feature(enable = "avx512f,avx512vnni")]
unsafe fn tile<const IS_PAIRS: bool, const ROWS: usize, Left, Right>(
    left: &[Left],
    right: &[Words<Right>],
    ahead: *const i8,
    sums: &mut [Sums],
) {
    use std::arch::x86_64::*;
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
