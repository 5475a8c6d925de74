//! Why the meter refuses a call.

use std::sync::Arc;

use jiff::Timestamp;
use weirgate_accounts::{Budget, Usd};
use weirgate_limits::{Meter, StoreError};

use crate::Policy;

#[derive(Debug, thiserror::Error)]
pub enum MeterError {
    #[error("This organization is suspended. Contact the operator of this service.")]
    Suspended,
    #[error(
        "Production access is unavailable. Open Billing to refresh your status; buy a bundle of \
         at least ${} if you have no qualifying purchase.",
        .bundle.to_string().trim_end_matches(".00")
    )]
    NoProductionAccess { bundle: Usd },
    #[error(
        "Engine models open with this organization's first payment. Buy a credit bundle or a plan \
         in Billing."
    )]
    EnginesNeedPayment,
    /// What it would have been refused for follows.
    #[error("The plan {plan} ended at {}. Renew it in Billing. {refusal}",
        .ended_at.strftime("%Y-%m-%d %H:%M UTC"))]
    PlanLapsed { plan: String, ended_at: Timestamp, refusal: Box<MeterError> },
    #[error("This key may not call \"{0}\".")]
    ModelNotAllowed(Arc<str>),
    #[error("{0}")]
    RateLimited(RateLimit),
    #[error("This organization has no credits left. Add credits in Billing.")]
    NoCredits,
    #[error(
        "This organization has used its monthly test tokens. They renew on the first of the month \
         (UTC)."
    )]
    NoTestTokens,
    #[error("The {budget} is spent. {}", .budget.renewal_in_words(*.at))]
    BudgetSpent { budget: Budget, at: Timestamp },
    #[error("Calls cannot be metered at the moment. Retry later.")]
    StoreUnavailable,
}

#[derive(Debug)]
pub struct RateLimit {
    pub cause: LimitCause,
    pub policy: Policy,
    /// The limit is the key's own, not its organization's.
    pub is_of_key: bool,
    pub retry_after_seconds: u64,
}

#[derive(Debug)]
pub enum LimitCause {
    Bucket(Meter),
    BatchTooLarge { units: u64, per_minute: u64 },
    CreditHeld,
    BudgetHeld(Budget),
    NoPlace,
}

impl std::fmt::Display for RateLimit {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let what = match self.cause {
            LimitCause::Bucket(Meter::Requests) | LimitCause::BatchTooLarge { .. } => "requests",
            LimitCause::Bucket(Meter::Tokens)
            | LimitCause::CreditHeld
            | LimitCause::BudgetHeld(_) => "tokens",
            LimitCause::NoPlace => "requests at once",
        };
        let owner = if self.is_of_key { "key" } else { "organization" };
        write!(formatter, "Rate limit reached for {what} on this {owner}. ")?;
        match self.cause {
            LimitCause::BatchTooLarge { units, per_minute } => {
                return write!(
                    formatter,
                    "This call needs {units} request units and the limit is {per_minute} a minute: \
                     split the batch."
                );
            }
            LimitCause::CreditHeld => {
                formatter.write_str("Running calls hold the remaining balance. ")?
            }
            LimitCause::BudgetHeld(budget) => write!(
                formatter,
                "Running calls hold the rest of the {budget}; a lower max_tokens holds less. "
            )?,
            LimitCause::Bucket(_) | LimitCause::NoPlace => {}
        }
        write!(formatter, "Retry after {}s.", self.retry_after_seconds)
    }
}

impl From<StoreError> for MeterError {
    fn from(error: StoreError) -> Self {
        tracing::error!("{error}");
        Self::StoreUnavailable
    }
}
