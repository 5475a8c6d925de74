//! Sends what the outbox holds.

mod letters;
mod smtp;

use std::sync::Arc;
use std::time::Duration;

use reqwest::header::CONTENT_TYPE;
use serde_json::json;
use weirgate_accounts::{Accounts, Delivery};

use self::letters::Writer;
use self::smtp::Smtp;
pub use self::smtp::{MailSettings, Security};
use crate::{ShopError, sign, web};

const WARNINGS_INTERVAL: Duration = Duration::from_secs(5);
const DELIVERIES_PER_ROUND: usize = 100;

pub struct WebhookSettings {
    pub url: url::Url,
    pub secret: String,
}

pub struct Post {
    accounts: Arc<Accounts>,
    smtp: Option<Smtp>,
    webhook: Option<(reqwest::Client, WebhookSettings)>,
    takes_sign_ups: bool,
}

enum Fate {
    Sent,
    /// No later try would fare better.
    Refused(String),
    Delayed(String),
}

impl Post {
    pub fn new(
        accounts: Arc<Accounts>,
        mail: Option<MailSettings>,
        webhook: Option<WebhookSettings>,
        takes_sign_ups: bool,
    ) -> Result<Self, ShopError> {
        let webhook = webhook.map(|it| web::client().map(|client| (client, it))).transpose()?;
        Ok(Self { accounts, smtp: mail.map(Smtp::new).transpose()?, webhook, takes_sign_ups })
    }

    /// Finds new notices, and puts them in the outbox.
    pub async fn collect(&self) -> Result<(), ShopError> {
        if self.accounts.take_chore("warnings", WARNINGS_INTERVAL).await?.is_some() {
            self.accounts.note_warnings().await?;
        }
        Ok(self.accounts.post_notices(self.smtp.is_some(), self.webhook.is_some()).await?)
    }

    /// Links lead to `origin`, which must never come from a request's headers.
    pub async fn send_mails(&self, origin: &str) -> Result<(), ShopError> {
        let Some(smtp) = &self.smtp else { return Ok(()) };
        let writer =
            Writer { accounts: &self.accounts, origin, takes_sign_ups: self.takes_sign_ups };
        for _ in 0..DELIVERIES_PER_ROUND {
            let Some(delivery) = self.accounts.take_delivery(false).await? else { break };
            let fate = match writer.write(&delivery).await? {
                Some(letter) => smtp.send(&delivery, letter).await,
                None => Fate::Sent,
            };
            self.conclude(&delivery, fate).await?;
        }
        Ok(())
    }

    pub async fn send_webhooks(&self) -> Result<(), ShopError> {
        let Some((client, WebhookSettings { url, secret })) = &self.webhook else { return Ok(()) };
        for _ in 0..DELIVERIES_PER_ROUND {
            let Some(delivery) = self.accounts.take_delivery(true).await? else { break };
            let Some(notice) = self.accounts.notice(delivery.notice_id.unwrap_or(0)).await? else {
                self.accounts.finish_delivery(&delivery).await?;
                continue;
            };
            let mut body = json!(notice);
            body["id"] = json!(delivery.idempotency_key);
            let body = body.to_string();
            let signature = sign(secret, body.as_bytes(), self.accounts.now());
            let request = client.post(url.clone()).header("weirgate-signature", signature);
            let fate =
                match request.header(CONTENT_TYPE, "application/json").body(body).send().await {
                    Ok(reply) if reply.status().is_success() => Fate::Sent,
                    Ok(reply) => Fate::Delayed(format!("the webhook answered {}", reply.status())),
                    Err(error) => {
                        Fate::Delayed(format!("the webhook is silent: {}", web::cause(error)))
                    }
                };
            self.conclude(&delivery, fate).await?;
        }
        Ok(())
    }

    async fn conclude(&self, delivery: &Delivery, fate: Fate) -> Result<(), ShopError> {
        match fate {
            Fate::Sent => {}
            Fate::Delayed(cause) if !delivery.is_stale(self.accounts.now()) => {
                return Err(ShopError::Undelivered(format!("{cause}; it will be tried again")));
            }
            Fate::Refused(cause) | Fate::Delayed(cause) => {
                let (key, kind) = (&delivery.idempotency_key, delivery.kind.as_ref());
                tracing::error!("{key} ({kind}) is given up: {cause}");
            }
        }
        Ok(self.accounts.finish_delivery(delivery).await?)
    }
}
