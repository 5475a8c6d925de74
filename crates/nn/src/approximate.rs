//! Functions as short polynomials, which vectorize and err far less than 8-bit rounding does.
//! Call them inside [`vectorized`](crate::simd::vectorized).

/// Adding it leaves a float's nearest integer in its low bits. Unlike `as`, this vectorizes.
const ROUNDER: f32 = 12_582_912.0;

/// Its low 16 bits are the nearest integer, in two's complement.
#[inline(always)]
pub fn nearest(value: f32) -> u32 {
    (value + ROUNDER).to_bits()
}

/// The coefficients start with the highest power's.
#[inline(always)]
fn polynomial<const TERMS: usize>(coefficients: [f32; TERMS], x: f32) -> f32 {
    coefficients[1..].iter().fold(coefficients[0], |sum, coefficient| sum.mul_add(x, *coefficient))
}

/// A minimax fit of the normal distribution up to 4, past which it counts as 0 or 1.
#[inline(always)]
pub fn gelu(x: f32) -> f32 {
    let scaled = (x * 0.25).clamp(-1.0, 1.0);
    let odd_part = polynomial(
        [-0.47032472, 3.3909738, -9.689105, 15.047077, -14.464026, 9.256767, -4.1641083, 1.5927464],
        scaled * scaled,
    );
    x * scaled.mul_add(odd_part, 0.5)
}

/// Two to a power that is at most 0.
#[inline(always)]
pub fn exp2(power: f32) -> f32 {
    let power = if power > -60.0 { power } else { -60.0 };
    let fraction = power - ((power + ROUNDER) - ROUNDER);
    let of_fraction = polynomial([0.055171765, 0.24261123, 0.69326097, 0.99992806], fraction);
    f32::from_bits(of_fraction.to_bits().wrapping_add(nearest(power) << 23))
}

#[cfg(test)]
mod tests {
    use rten_simd::SimdUnaryOp;

    #[test]
    fn the_errors_are_small() {
        for x in (-3_000..3_000).map(|step| step as f32 / 100.0) {
            assert!((super::gelu(x) - rten_vecmath::Gelu {}.scalar_eval(x)).abs() < 3e-4, "{x}");
            assert!((super::exp2(-x.abs()) / (-x.abs()).exp2() - 1.0).abs() < 2e-4, "{x}");
        }
    }
}
