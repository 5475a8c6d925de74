use serde::{Serialize, Serializer};

/// A probability or a score on the wire: three decimals, and whole values as `0` and `1`.
#[derive(Clone, Copy, Debug)]
pub struct Rounded(pub f64);

impl Rounded {
    /// A probability that is compared with 0.5, and so must not be rounded up to it.
    pub fn keeping_side(probability: f64) -> Self {
        Self(if probability < 0.5 { probability.min(0.499) } else { probability })
    }
}

impl Serialize for Rounded {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let thousandths = (self.0 * 1_000.0).round() as i64;
        if thousandths % 1_000 == 0 {
            serializer.serialize_i64(thousandths / 1_000)
        } else {
            serializer.serialize_f64(thousandths as f64 / 1_000.0)
        }
    }
}
