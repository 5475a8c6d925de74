//! The books' side of card payments. Whatever the processor reports may come twice and in any
//! order, and leaves the same state.

mod charges;
mod claims;
mod receipts;
mod wallets;

pub use self::charges::{CardCharge, ChargeEnd, RENEWAL_LEAD};
pub use self::claims::{CardClaim, ClaimKind};
pub use self::receipts::{CardPayment, Purchase, Receipt};
pub use self::wallets::{SavedCard, TopUp, Wallet};

/// In the audit record.
const ACTOR: &str = "card processor";
