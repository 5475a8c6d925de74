//! What lets a stranger become a customer: the [`Till`] takes cards, and the [`Post`] sends mails
//! and webhooks. A saved card's charge, a mail or a webhook is first a row in the store.
#![forbid(unsafe_code)]

mod error;
mod post;
mod prices;
mod signature;
mod stripe;
mod till;
mod web;

pub use error::ShopError;
pub use post::{MailSettings, Post, Security, WebhookSettings};
pub use prices::{PriceList, check_price};
pub use signature::sign;
pub use stripe::{Exchange, OverHttp, Transport};
pub use till::{Order, Till};
