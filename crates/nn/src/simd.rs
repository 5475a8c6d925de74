//! Vector code that picks its instruction set at run time.

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdOp};

/// [`multiply`] works on this many columns at once: two vectors of the widest instruction set.
pub const COLUMN_STEP: usize = 32;
const ROW_STEP: usize = 4;

/// Compiles plain loops for each instruction set. Mark the closure `#[inline(always)]`.
#[inline(always)]
pub fn vectorized<T>(body: impl FnOnce() -> T) -> T {
    struct Body<F>(F);
    impl<T, F: FnOnce() -> T> SimdOp for Body<F> {
        type Output = T;
        #[inline(always)]
        fn eval<I: Isa>(self, _: I) -> T {
            (self.0)()
        }
    }
    Body(body).dispatch()
}

/// Rows that start `stride` values apart.
#[derive(Clone, Copy)]
pub struct Strided<'a> {
    pub values: &'a [f32],
    pub stride: usize,
}

impl<'a> Strided<'a> {
    pub fn starting_at_row(self, row: usize) -> Self {
        Self { values: &self.values[row * self.stride..], ..self }
    }

    pub fn starting_at_column(self, column: usize) -> Self {
        Self { values: &self.values[column..], ..self }
    }

    pub fn row(self, row: usize, columns: usize) -> &'a [f32] {
        &self.values[row * self.stride..][..columns]
    }
}

/// `product = left × right`, for the small matrices of attention, where a general routine spends
/// more time packing than multiplying. `columns` is a multiple of [`COLUMN_STEP`].
pub fn multiply(left: Strided, right: Strided, depth: usize, columns: usize, product: &mut [f32]) {
    assert!(depth > 0 && columns.is_multiple_of(COLUMN_STEP));
    assert!(right.values.len() >= (depth - 1) * right.stride + columns);
    Multiply { left, right, depth, columns, product }.dispatch();
}

struct Multiply<'a> {
    left: Strided<'a>,
    right: Strided<'a>,
    depth: usize,
    columns: usize,
    product: &'a mut [f32],
}

impl SimdOp for Multiply<'_> {
    type Output = ();

    #[allow(unsafe_code)]
    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let Self { left, right, depth, columns, product } = self;
        let ops = isa.f32();
        let lanes = ops.len();
        let rows = product.len() / columns;
        assert!(COLUMN_STEP.is_multiple_of(2 * lanes));
        for first_column in (0..columns).step_by(2 * lanes) {
            for first_row in (0..rows).step_by(ROW_STEP) {
                // Past the last row it is repeated, and those sums are not stored.
                let lefts: [&[f32]; ROW_STEP] =
                    std::array::from_fn(|row| left.row((first_row + row).min(rows - 1), depth));
                let mut sums = [[ops.zero(); 2]; ROW_STEP];
                for step in 0..depth {
                    // SAFETY: `multiply` checked that `right` holds `columns` values in each of
                    // `depth` rows. A bounds check here would halve the speed.
                    let [low, high] = unsafe {
                        let start = right.values.as_ptr().add(step * right.stride + first_column);
                        [ops.load_ptr(start), ops.load_ptr(start.add(lanes))]
                    };
                    for (sum, left) in sums.iter_mut().zip(lefts) {
                        let factor = ops.splat(left[step]);
                        *sum =
                            [ops.mul_add(factor, low, sum[0]), ops.mul_add(factor, high, sum[1])];
                    }
                }
                for (row, sum) in (first_row..rows).zip(sums) {
                    let cells = &mut product[row * columns + first_column..];
                    ops.store(sum[0], cells);
                    ops.store(sum[1], &mut cells[lanes..]);
                }
            }
        }
    }
}
