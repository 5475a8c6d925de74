//! An embedding at a byte for each channel.

use serde::{Deserialize, Serialize};

use crate::simd::vectorized;

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Direction {
    channels: Vec<i8>,
    /// What brings the channels to unit length.
    scale: f32,
}

impl Direction {
    pub fn of(vector: &[f32]) -> Self {
        let peak = vector.iter().fold(f32::MIN_POSITIVE, |peak, value| peak.max(value.abs()));
        let channels: Vec<i8> = vector.iter().map(|it| (it / peak * 127.0).round() as i8).collect();
        Self { scale: (dot(&channels, &channels).max(1) as f32).sqrt().recip(), channels }
    }

    pub fn cosine(&self, other: &Self) -> f32 {
        dot(&self.channels, &other.channels) as f32 * self.scale * other.scale
    }

    pub fn size_bytes(&self) -> usize {
        size_of::<Self>() + self.channels.len()
    }
}

fn dot(left: &[i8], right: &[i8]) -> i32 {
    vectorized(
        #[inline(always)]
        || left.iter().zip(right).map(|(a, b)| i32::from(*a) * i32::from(*b)).sum(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_keeps_the_angle() {
        let [left, right] = [[3.0, 4.0, 0.0], [0.04, 0.03, 0.0]].map(|it| Direction::of(&it));
        assert!((left.cosine(&right) - 0.96).abs() < 0.005);
        assert_eq!(Direction::of(&[0.0; 3]).cosine(&left), 0.0);
    }
}
