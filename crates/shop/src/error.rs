use weirgate_accounts::AccountsError;

#[derive(Debug, thiserror::Error)]
pub enum ShopError {
    #[error("The signature does not match, or is more than five minutes old.")]
    BadSignature,
    #[error("It is not what Stripe sends: {0}.")]
    Malformed(String),
    /// The same call may work later.
    #[error("Stripe could not be used: {0}.")]
    Unanswered(String),
    /// The words are Stripe's own.
    #[error("Stripe refused: {0}")]
    Refused(String),
    #[error("{0}")]
    Undelivered(String),
    #[error("{0}")]
    Setup(String),
    #[error(transparent)]
    Accounts(#[from] AccountsError),
}

impl ShopError {
    pub(crate) fn not_offered(message: &str) -> Self {
        AccountsError::Conflict(message.to_owned()).into()
    }
}
