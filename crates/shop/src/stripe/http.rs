//! Stripe's wire: forms go out, and JSON comes back.

use reqwest::header::CONTENT_TYPE;
use serde_json::Value;

use super::{Exchange, Transport};
use crate::{ShopError, web};

/// The calls follow this version, whatever the account's own is.
const API_VERSION: &str = "2026-12-16.endive";
/// A page of a hundred events takes about half a megabyte.
const MAX_REPLY_BYTES: usize = 16 << 20;

pub struct OverHttp {
    client: reqwest::Client,
    origin: String,
    secret_key: String,
}

impl OverHttp {
    pub fn new(origin: &str, secret_key: String) -> Result<Self, ShopError> {
        Ok(Self { client: web::client()?, origin: origin.to_owned(), secret_key })
    }
}

#[async_trait::async_trait]
impl Transport for OverHttp {
    async fn send(&self, exchange: Exchange) -> Result<(u16, Value), String> {
        let form = url::form_urlencoded::Serializer::new(String::new())
            .extend_pairs(&exchange.form)
            .finish();
        let url = format!("{}/v1/{}", self.origin, exchange.path);
        let request = match exchange.idempotency_key {
            Some(key) => (self.client.post(url).header("idempotency-key", key))
                .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
                .body(form),
            None if form.is_empty() => self.client.get(url),
            None => self.client.get(format!("{url}?{form}")),
        };
        let request = request.bearer_auth(&self.secret_key).header("stripe-version", API_VERSION);
        let (mut response, mut body) = (request.send().await.map_err(web::cause)?, Vec::new());
        while let Some(chunk) = response.chunk().await.map_err(web::cause)? {
            body.extend_from_slice(&chunk);
            if body.len() > MAX_REPLY_BYTES {
                return Err("its answer is too large".to_owned());
            }
        }
        Ok((response.status().as_u16(), serde_json::from_slice(&body).unwrap_or_default()))
    }
}
