use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

const DECIMALS: usize = 9;
const NANOS_PER_DOLLAR: i64 = 1_000_000_000;
const NANOS_PER_CENT: i64 = NANOS_PER_DOLLAR / 100;

/// An amount in billionths of a dollar. As text it is an exact decimal string.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Usd(pub i64);

impl Usd {
    pub const fn dollars(dollars: i64) -> Self {
        Self(dollars * NANOS_PER_DOLLAR)
    }

    pub const fn cents(cents: i64) -> Self {
        Self(cents.saturating_mul(NANOS_PER_CENT))
    }

    /// Rounded down.
    pub fn in_cents(self) -> i64 {
        self.0.div_euclid(NANOS_PER_CENT)
    }

    pub fn rounded_down_to_cents(self) -> Self {
        Self::cents(self.in_cents())
    }

    /// The fraction `part / whole` of it, rounded down.
    pub fn share(self, part: i64, whole: i64) -> Self {
        Self(scaled(self.0, part, whole))
    }

    pub fn is_whole_cents(self) -> bool {
        self == self.rounded_down_to_cents()
    }
}

/// Rounds towards zero, and cannot overflow.
pub(crate) fn scaled(value: i64, times: i64, over: i64) -> i64 {
    let exact = i128::from(value) * i128::from(times) / i128::from(over.max(1));
    exact.try_into().unwrap_or(i64::MAX)
}

const EXPECTED: &str =
    "dollars as a string such as \"12.50\": digits and a point, with at most 9 on each side";

#[derive(Debug, thiserror::Error)]
#[error("expected {EXPECTED}")]
pub struct NotAnAmount;

impl FromStr for Usd {
    type Err = NotAnAmount;

    /// Refuses signs and separators: `1,250` is two different amounts in two countries.
    fn from_str(text: &str) -> Result<Self, NotAnAmount> {
        let (whole, fraction) = text.trim().split_once('.').unwrap_or((text.trim(), ""));
        let digits = format!("{whole}{fraction:0<DECIMALS$}");
        let is_plain = digits.bytes().all(|byte| byte.is_ascii_digit());
        if !is_plain || fraction.len() > DECIMALS || whole.len() + fraction.len() == 0 {
            return Err(NotAnAmount);
        }
        digits.parse().map(Self).map_err(|_| NotAnAmount)
    }
}

impl fmt::Display for Usd {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let sign = if self.0 < 0 { "-" } else { "" };
        let (whole, fraction) =
            ((self.0 / NANOS_PER_DOLLAR).abs(), (self.0 % NANOS_PER_DOLLAR).abs());
        let fraction = format!("{fraction:0DECIMALS$}");
        write!(formatter, "{sign}{whole}.{:0<2}", fraction.trim_end_matches('0'))
    }
}

impl schemars::JsonSchema for Usd {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Usd".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "type": "string", "pattern": r"^-?[0-9]+(\.[0-9]{1,9})?$",
            "description": "Dollars, exact." })
    }
}

impl Serialize for Usd {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Usd {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Amount;
        impl de::Visitor<'_> for Amount {
            type Value = Usd;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str(EXPECTED)
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Usd, E> {
                text.parse().map_err(E::custom)
            }
        }
        deserializer.deserialize_str(Amount)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_are_read_and_written_exactly() {
        for (text, nanos, written) in [
            ("10", 10_000_000_000, "10.00"),
            (" 0.1", 100_000_000, "0.10"),
            (".00000004", 40, "0.00000004"),
            ("9007199.254740993", 9_007_199_254_740_993, "9007199.254740993"),
        ] {
            assert_eq!(text.parse::<Usd>().unwrap(), Usd(nanos));
            assert_eq!(Usd(nanos).to_string(), written);
        }
        assert_eq!(Usd(-40).to_string(), "-0.00000004");
    }

    #[test]
    fn anything_ambiguous_is_refused() {
        for text in
            ["", ".", "-1", "+1", "1,250", "1e3", "$5", "1.2.3", "0.0000000001", "9999999999"]
        {
            assert!(text.parse::<Usd>().is_err(), "{text}");
        }
    }
}
