//! The HTTP client for Stripe and for the operator's webhook.

use std::error::Error;
use std::time::Duration;

use crate::ShopError;

pub const TIMEOUT: Duration = Duration::from_secs(15);

pub fn client() -> Result<reqwest::Client, ShopError> {
    let builder = reqwest::Client::builder().timeout(TIMEOUT);
    let built = builder.redirect(reqwest::redirect::Policy::none()).build();
    built.map_err(|error| ShopError::Setup(cause(error)))
}

/// Without the URL, which may hold a secret.
pub fn cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn Error), |it| (*it).source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}
