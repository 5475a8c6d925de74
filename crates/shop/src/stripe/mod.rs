//! The few calls that are made to Stripe.

mod http;
pub mod objects;

use serde::de::DeserializeOwned;
use serde_json::Value;

pub use self::http::OverHttp;
use crate::ShopError;

pub type Form = Vec<(&'static str, String)>;

/// One call. With an idempotency key it is a `POST`.
pub struct Exchange {
    pub path: String,
    pub form: Form,
    pub idempotency_key: Option<String>,
}

#[async_trait::async_trait]
pub trait Transport: Send + Sync {
    /// The status and the body, or why there was no answer.
    async fn send(&self, exchange: Exchange) -> Result<(u16, Value), String>;
}

pub struct Stripe(pub Box<dyn Transport>);

/// An id goes into a path, and may have come from a visitor's URL.
pub fn checked_id(id: &str) -> Result<&str, ShopError> {
    let is_plain = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    match is_plain && (1..=200).contains(&id.len()) {
        true => Ok(id),
        false => Err(ShopError::Malformed("an id has other signs than letters and digits".into())),
    }
}

/// The error names the field, and never its value.
pub fn read<Object: DeserializeOwned>(value: Value) -> Result<Object, ShopError> {
    serde_path_to_error::deserialize(value)
        .map_err(|error| ShopError::Malformed(format!("{} is missing or wrong", error.path())))
}

impl Stripe {
    /// `kind` is the plural, as in the path.
    pub async fn fetch<Object: DeserializeOwned>(
        &self,
        kind: &str,
        id: &str,
    ) -> Result<Object, ShopError> {
        self.list(&format!("{kind}/{}", checked_id(id)?), Vec::new()).await
    }

    pub async fn list<Object: DeserializeOwned>(
        &self,
        path: &str,
        form: Form,
    ) -> Result<Object, ShopError> {
        self.call(Exchange { path: path.to_owned(), form, idempotency_key: None }).await
    }

    pub async fn post<Object: DeserializeOwned>(
        &self,
        path: &str,
        form: Form,
        idempotency_key: String,
    ) -> Result<Object, ShopError> {
        let (path, idempotency_key) = (path.to_owned(), Some(idempotency_key));
        self.call(Exchange { path, form, idempotency_key }).await
    }

    async fn call<Object: DeserializeOwned>(
        &self,
        exchange: Exchange,
    ) -> Result<Object, ShopError> {
        let (status, body) = self.0.send(exchange).await.map_err(ShopError::Unanswered)?;
        match (status, body["error"]["message"].as_str()) {
            (200, _) => read(body),
            // Stripe's own message would repeat a part of the key.
            (401 | 403, _) => Err(ShopError::Unanswered("it does not take the secret key".into())),
            (400 | 402 | 404, Some(message)) => Err(ShopError::Refused(format!("{message:.300}"))),
            _ => Err(ShopError::Unanswered(format!("status {status}"))),
        }
    }
}
