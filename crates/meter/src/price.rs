//! What a call may use, and what that costs.

use std::sync::Arc;

use weirgate_accounts::{Usage, Usd};
use weirgate_engines::Counts;

const TEMPLATE_TOKENS: u64 = 64;
const TOKENS_PER_PRICE: u128 = 1_000_000;
/// No call costs more, whatever an engine reports, so no sum of charges can overflow.
const MAX_CHARGE: u128 = 1 << 47;

/// Dollars for a million tokens.
#[derive(Clone, Copy, Debug)]
pub struct Tariff {
    pub input: Usd,
    pub cached_input: Usd,
    pub output: Usd,
}

impl Tariff {
    pub fn input_only(price: Usd) -> Self {
        Self { input: price, cached_input: price, output: Usd(0) }
    }

    /// The exact cost, in millionths of the smallest amount.
    fn exact_cost(&self, tokens: Counts) -> u128 {
        let parts = [
            (tokens.uncached_input(), self.input),
            (tokens.cached, self.cached_input),
            (tokens.output, self.output),
        ];
        let cost =
            |(count, price): (u64, Usd)| u128::from(count) * u128::from(price.0.unsigned_abs());
        parts.into_iter().map(cost).fold(0, u128::saturating_add)
    }
}

/// The model that is called picks the policy, and the wording of limits on the wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    Builtin,
    Engine,
}

#[derive(Clone, Debug)]
pub struct Price {
    pub model: Arc<str>,
    pub policy: Policy,
    pub units: u64,
    pub tariff: Tariff,
    /// The most that the call could use, with an engine's prompt as estimated.
    pub most: Counts,
    pub metering: Metering,
}

impl Price {
    /// What it holds of credit and budgets. An engine's prompt is only estimated, and its template
    /// adds to it, so a burst of calls that held just the estimate could overdraw them together.
    pub(crate) fn hold(&self, payer: Payer) -> Usage {
        let input = match self.policy {
            Policy::Builtin => self.most.input,
            Policy::Engine => 2 * self.most.input + TEMPLATE_TOKENS,
        };
        payer.usage(self, Counts { input, ..self.most })
    }

    pub fn of_engine(model: &Arc<str>, tariff: Tariff, most: Counts, metering: Metering) -> Self {
        Self { model: Arc::clone(model), policy: Policy::Engine, units: 1, tariff, most, metering }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Metering {
    Usual,
    /// Its tokens are paid for, and kept out of the minute's limit.
    BilledAfterwards,
    /// No tokens, no money and no place.
    UnitsOnly,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Payer {
    Credits,
    /// It pays by value, and a test token is worth a token at this price.
    TestAllowance {
        price: Usd,
    },
    /// The usage is recorded at no cost.
    Nobody,
}

impl Payer {
    /// A fraction rounds up, once for the call.
    pub fn usage(self, price: &Price, tokens: Counts) -> Usage {
        let charge = |divisor: u128| {
            price.tariff.exact_cost(tokens).div_ceil(divisor).min(MAX_CHARGE) as u64
        };
        let list_cost = charge(TOKENS_PER_PRICE);
        let (cost, test_tokens) = match self {
            Self::Credits => (list_cost, 0),
            Self::TestAllowance { price } => (0, charge(price.0.unsigned_abs().into())),
            Self::Nobody => (0, 0),
        };
        Usage {
            requests: price.units,
            input_tokens: tokens.input,
            cached_tokens: tokens.cached,
            output_tokens: tokens.output,
            cost: Usd(cost.cast_signed()),
            list_cost: Usd(list_cost.cast_signed()),
            test_tokens,
        }
    }
}
