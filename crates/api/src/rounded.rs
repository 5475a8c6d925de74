use serde::{Deserialize, Serialize, Serializer};

/// A probability or a score on the wire: three decimals, and whole values as `0` and `1`.
#[derive(Clone, Copy, Debug, Deserialize, schemars::JsonSchema)]
#[schemars(description = "")]
pub struct Rounded(pub f64);

impl Rounded {
    /// Probabilities that still sum to 1, which hundreds of small ones rounded alone would not.
    pub fn keeping_sum(probabilities: &[f64]) -> Vec<Self> {
        let mut thousandths: Vec<f64> =
            probabilities.iter().map(|probability| probability * 1_000.0).collect();
        let mut by_remainder: Vec<usize> = (0..thousandths.len()).collect();
        by_remainder.sort_by(|&a, &b| thousandths[b].fract().total_cmp(&thousandths[a].fract()));
        let missing = thousandths.iter().map(|share| share.fract()).sum::<f64>().round() as usize;
        by_remainder.iter().take(missing).for_each(|&index| thousandths[index] += 1.0);
        thousandths.into_iter().map(|share| Self(share.floor() / 1_000.0)).collect()
    }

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
