//! Integer matrix products for x86, on inputs that need no packing at run time.
//!
//! Both sides are cut along their depth into words of 32 bits: four bytes, or two 16-bit numbers.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod vnni;

pub const COLUMNS: usize = 64;
/// Byte products take a depth that is a multiple of this.
pub const GROUP_BYTES: usize = 8;

/// One word of each of [`COLUMNS`] columns.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Words<Word>(pub [Word; COLUMNS]);

pub type Sums = Words<i32>;

/// The weights that a byte product can take without overflow.
#[derive(Clone, Copy)]
pub enum WeightRange {
    /// The largest magnitude.
    Each(f32),
    /// The largest sum of the weights of one sign that meet in one 16-bit lane: the first two of
    /// both words of a group, or their last two.
    Lane(f32),
}

/// Proof that this processor has the instructions.
#[derive(Clone, Copy)]
pub struct Kernel(Instructions);

#[derive(Clone, Copy)]
enum Instructions {
    #[cfg(target_arch = "x86_64")]
    Vnni,
    #[cfg(target_arch = "x86_64")]
    Avx2,
}

impl Kernel {
    /// The fastest first.
    pub fn available() -> impl Iterator<Item = Self> {
        let kernels: [(bool, Instructions); _] = [
            #[cfg(target_arch = "x86_64")]
            (
                is_x86_feature_detected!("avx2")
                    && is_x86_feature_detected!("avx512f")
                    && is_x86_feature_detected!("avx512vnni"),
                Instructions::Vnni,
            ),
            #[cfg(target_arch = "x86_64")]
            (is_x86_feature_detected!("avx2"), Instructions::Avx2),
        ];
        kernels.into_iter().filter(|(is_there, _)| *is_there).map(|(_, kind)| Self(kind))
    }

    pub fn weight_range(self) -> WeightRange {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Instructions::Vnni => WeightRange::Each(127.0),
            // 255 × 127 fits in 16 bits.
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx2 => WeightRange::Lane(127.0),
        }
    }

    /// The rows that are multiplied at once: as many as leave registers for the operands.
    pub fn rows(self) -> usize {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Instructions::Vnni => 6,
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx2 => 4,
        }
    }

    /// A row of `left` has a word for each of `right`. `upcoming` is fetched into the cache meanwhile.
    pub fn multiply_bytes(
        self,
        left: &[[u8; 4]],
        right: &[Words<[i8; 4]>],
        upcoming: &[Words<[i8; 4]>],
        sums: &mut [Sums],
    ) {
        assert!((4 * right.len()).is_multiple_of(GROUP_BYTES));
        self.multiply::<false, _, _>(left, right, upcoming, sums);
    }

    pub fn multiply_pairs(self, left: &[[i16; 2]], right: &[Words<[i16; 2]>], sums: &mut [Sums]) {
        self.multiply::<true, _, _>(left, right, &[], sums);
    }

    /// For the first `columns` columns: `query` times the first table, and each column of `keys`
    /// times that of the second. A table's rows start `stride` words apart.
    #[allow(unsafe_code)]
    #[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
    pub fn multiply_positions(
        self,
        query: &[[i16; 2]],
        keys: &[Words<[i16; 2]>],
        (tables, stride): Tables,
        columns: usize,
        sums: &mut [Sums; 2],
    ) {
        assert!(tables.iter().all(|table| table.len() + stride >= keys.len() * stride + COLUMNS));
        let positions: Positions = match self.0 {
            #[cfg(target_arch = "x86_64")]
            Instructions::Vnni => vnni::positions_for(columns),
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx2 => avx2::positions_for(columns),
        };
        // SAFETY: `self` proves the instructions, and the tables' size was asserted above.
        unsafe { positions(query, keys, (tables, stride), sums) };
    }

    #[allow(unsafe_code)]
    fn multiply<const IS_PAIRS: bool, Left, Right>(
        self,
        left: &[Left],
        right: &[Words<Right>],
        upcoming: &[Words<Right>],
        sums: &mut [Sums],
    ) {
        const { assert!(size_of::<Left>() == 4 && size_of::<Right>() == 4) };
        assert_eq!(left.len(), sums.len() * right.len());
        for (index, (left, sums)) in
            left.chunks(self.rows() * right.len()).zip(sums.chunks_mut(self.rows())).enumerate()
        {
            // A tile fetches one cache line for each step, so four fetch as much as `right` holds.
            let ahead = upcoming
                .get(index * right.len() / 4..)
                .filter(|rest| !rest.is_empty())
                .unwrap_or(right);
            let tile: Tile<Left, Right> = match self.0 {
                #[cfg(target_arch = "x86_64")]
                Instructions::Vnni => vnni::tile_for::<IS_PAIRS, _, _>(sums.len()),
                #[cfg(target_arch = "x86_64")]
                Instructions::Avx2 => avx2::tile_for::<IS_PAIRS, _, _>(sums.len()),
            };
            // SAFETY: `self` proves the instructions, and the sizes were asserted above.
            unsafe { tile(left, right, ahead.as_ptr().cast(), sums) };
        }
    }
}

/// Multiplies the rows that it was chosen for, and fetches the memory at the pointer meanwhile.
///
/// # Safety
/// The processor has its instructions, both words are four plain bytes, and each row on the left
/// has a word for each one on the right.
type Tile<Left, Right> = unsafe fn(&[Left], &[Words<Right>], *const i8, &mut [Sums]);

/// Two tables of positions, and how many words apart their rows start.
type Tables<'a> = ([&'a [[i16; 2]]; 2], usize);

/// Multiplies the columns that it was chosen for. See [`Kernel::multiply_positions`].
///
/// # Safety
/// The processor has its instructions, and each table has a whole row of columns for each row of
/// the keys.
type Positions = unsafe fn(&[[i16; 2]], &[Words<[i16; 2]>], Tables, &mut [Sums; 2]);

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use std::array::from_fn;

    use super::*;

    fn plain<const N: usize, A: Copy + Into<i32>, B: Copy + Into<i32>>(
        left: &[[A; N]],
        right: &[Words<[B; N]>],
    ) -> Vec<[i32; COLUMNS]> {
        let sum = |row: &[[A; N]], column: usize| {
            let pairs = row.iter().zip(right).flat_map(|(a, b)| a.iter().zip(b.0[column]));
            pairs.map(|(&a, b)| a.into() * b.into()).sum()
        };
        left.chunks(right.len()).map(|row| from_fn(|column| sum(row, column))).collect()
    }

    #[test]
    fn every_kernel_gives_the_plain_product_for_any_count_of_rows() {
        let noise = |seed: usize| (seed * 2_654_435_761) >> 9;
        assert!(Kernel::available().next().is_some());
        for (kernel, rows) in Kernel::available().flat_map(|k| (1..14).map(move |rows| (k, rows))) {
            let mut sums = vec![Words([0; COLUMNS]); rows];
            let left: Vec<[u8; 4]> =
                (0..rows * 6).map(|at| from_fn(|i| noise(4 * at + i) as u8)).collect();
            let weight = |at: usize| (noise(at) % 63) as i8 - 31;
            let right: Vec<Words<[i8; 4]>> = (0..6)
                .map(|at| Words(from_fn(|c| from_fn(|i| weight(256 * at + 4 * c + i)))))
                .collect();
            kernel.multiply_bytes(&left, &right, &[], &mut sums);
            assert_eq!(sums.iter().map(|row| row.0).collect::<Vec<_>>(), plain(&left, &right));

            let number = |at: usize| (noise(at) % 8_191) as i16 - 4_095;
            let left: Vec<[i16; 2]> =
                (0..rows * 5).map(|at| from_fn(|i| number(2 * at + i))).collect();
            let right: Vec<Words<[i16; 2]>> = (0..5)
                .map(|at| Words(from_fn(|c| from_fn(|i| number(128 * at + 2 * c + i)))))
                .collect();
            kernel.multiply_pairs(&left, &right, &mut sums);
            assert_eq!(sums.iter().map(|row| row.0).collect::<Vec<_>>(), plain(&left, &right));
        }
    }

    #[test]
    fn position_products_pair_each_column_with_its_own() {
        let number = |at: usize| (((at * 2_654_435_761) >> 9) % 8_191) as i16 - 4_095;
        let word = |at: usize| [number(2 * at), number(2 * at + 1)];
        let query: [[i16; 2]; 3] = from_fn(word);
        let keys: [Words<[i16; 2]>; 3] = from_fn(|row| Words(from_fn(|c| word(9 + 64 * row + c))));
        let tables: [[[i16; 2]; 204]; 2] = from_fn(|side| from_fn(|at| word(300 * side + at)));
        let product = |a: [i16; 2], b: [i16; 2]| (0..2).map(move |i| a[i] as i32 * b[i] as i32);
        for (kernel, count) in Kernel::available().flat_map(|k| (1..=COLUMNS).map(move |n| (k, n)))
        {
            let mut sums = [Words([0; COLUMNS]); 2];
            kernel.multiply_positions(
                &query,
                &keys,
                ([&tables[0], &tables[1]], 70),
                count,
                &mut sums,
            );
            for (side, column) in (0..2).flat_map(|side| (0..count).map(move |c| (side, c))) {
                let left = |row: usize| [query[row], keys[row].0[column]][side];
                let rows =
                    (0..3).flat_map(|row| product(left(row), tables[side][70 * row + column]));
                assert_eq!(sums[side].0[column], rows.sum::<i32>());
            }
        }
    }
}
