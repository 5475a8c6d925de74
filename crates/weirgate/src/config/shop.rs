//! `[payments]`, `[mail]`, `[signup]` and `[notices]`: what lets strangers become customers.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Deserializer, de};
use weirgate_accounts::{Accounts, BillingRules};
use weirgate_shop::{MailSettings, OverHttp, Security, Till, WebhookSettings};

use super::server::Origin;
use super::{Secrets, bounded_duration, required_secret};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Payments {
    pub stripe: Option<Stripe>,
}

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Stripe {
    secret_key_env: String,
    webhook_secret_env: String,
    api_url: Origin,
    #[serde(deserialize_with = "bounded_duration")]
    reconcile_every: Duration,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mail {
    host: String,
    port: Option<u16>,
    tls: Option<Security>,
    username: Option<String>,
    password_env: Option<String>,
    from: String,
}

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SignUp {
    pub open: bool,
    /// For a self-made organization that has not paid.
    pub test_tokens_per_month: u64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Notices {
    #[serde(deserialize_with = "web_url")]
    webhook_url: url::Url,
    webhook_secret_env: String,
}

fn web_url<'de, D: Deserializer<'de>>(deserializer: D) -> Result<url::Url, D::Error> {
    let url = url::Url::parse(&String::deserialize(deserializer)?).ok();
    url.filter(|url| ["http", "https"].contains(&url.scheme()))
        .ok_or(de::Error::custom("expected an http or https URL"))
}

impl Default for Stripe {
    fn default() -> Self {
        Self {
            secret_key_env: "STRIPE_SECRET_KEY".to_owned(),
            webhook_secret_env: "STRIPE_WEBHOOK_SECRET".to_owned(),
            api_url: Origin("https://api.stripe.com".to_owned()),
            reconcile_every: Duration::from_mins(5),
        }
    }
}

impl Default for SignUp {
    fn default() -> Self {
        Self { open: false, test_tokens_per_month: BillingRules::default().trial_tokens_per_month }
    }
}

impl Stripe {
    pub fn till(&self, accounts: &Arc<Accounts>, secrets: Secrets) -> std::io::Result<Arc<Till>> {
        let secret = |name, setting| {
            required_secret(secrets, name, &format!("the {setting} of [payments.stripe]"))
        };
        let key = secret(&self.secret_key_env, "secret_key_env")?;
        let transport = OverHttp::new(&self.api_url.0, key).map_err(std::io::Error::other)?;
        let webhook_secret = secret(&self.webhook_secret_env, "webhook_secret_env")?;
        Ok(Till::new(Arc::clone(accounts), transport, webhook_secret, self.reconcile_every).into())
    }
}

impl Mail {
    /// Mail leaves the machine without TLS only where `tls` says so.
    pub fn settings(&self, secrets: Secrets) -> std::io::Result<MailSettings> {
        let is_local =
            self.host == "localhost" || self.host.parse().is_ok_and(|it: IpAddr| it.is_loopback());
        let security = self.tls.unwrap_or(match self.port {
            Some(465) => Security::Implicit,
            _ if is_local => Security::None,
            _ => Security::Starttls,
        });
        let port = self.port.unwrap_or(match security {
            Security::Implicit => 465,
            Security::Starttls => 587,
            Security::None => 25,
        });
        let credentials = match (&self.username, &self.password_env) {
            (None, None) => None,
            (Some(name), Some(variable)) => Some((
                name.clone(),
                required_secret(secrets, variable, "the password_env of [mail]")?,
            )),
            _ => return Err(std::io::Error::other("[mail] needs both username and password_env")),
        };
        Ok(MailSettings {
            host: self.host.clone(),
            port,
            security,
            credentials,
            from: self.from.clone(),
        })
    }
}

impl Notices {
    pub fn settings(&self, secrets: Secrets) -> std::io::Result<WebhookSettings> {
        let setting = "the webhook_secret_env of [notices]";
        let secret = required_secret(secrets, &self.webhook_secret_env, setting)?;
        Ok(WebhookSettings { url: self.webhook_url.clone(), secret })
    }
}
