//! The way out for mail. Every mail is plain text.

use lettre::message::header::ContentType;
use lettre::message::{Mailbox, Message};
use lettre::transport::smtp::authentication::Credentials;
use lettre::{AsyncSmtpTransport, AsyncTransport, Tokio1Executor};
use weirgate_accounts::Delivery;

use super::Fate;
use super::letters::Letter;
use crate::{ShopError, web};

/// These refuse the recipient. Any other refusal may be of our own settings, which can be mended.
const NO_SUCH_MAILBOX: [&str; 3] = ["550", "551", "553"];

#[derive(Clone, Copy, Debug, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Security {
    Starttls,
    Implicit,
    None,
}

pub struct MailSettings {
    pub host: String,
    pub port: u16,
    pub security: Security,
    /// A name and a password.
    pub credentials: Option<(String, String)>,
    pub from: String,
}

pub struct Smtp {
    transport: AsyncSmtpTransport<Tokio1Executor>,
    from: Mailbox,
}

impl Smtp {
    pub fn new(settings: MailSettings) -> Result<Self, ShopError> {
        type Transport = AsyncSmtpTransport<Tokio1Executor>;
        let MailSettings { host, port, security, credentials, from } = settings;
        let builder = match security {
            Security::Starttls => Transport::starttls_relay(&host),
            Security::Implicit => Transport::relay(&host),
            Security::None => Ok(Transport::builder_dangerous(&host)),
        };
        let mut builder = builder.map_err(|error| ShopError::Setup(format!("[mail]: {error}")))?;
        if let Some((name, password)) = credentials {
            builder = builder.credentials(Credentials::new(name, password));
        }
        let expected = "[mail] from: expected a sender such as \"Acme <api@example.com>\"";
        let from = from.parse().map_err(|_| ShopError::Setup(expected.to_owned()))?;
        Ok(Self { transport: builder.port(port).build(), from })
    }

    /// A server's own words may repeat the address, so only its code is told.
    pub(super) async fn send(&self, delivery: &Delivery, letter: Letter) -> Fate {
        let id = format!("<{}@{}>", delivery.idempotency_key, self.from.email.domain());
        let message = delivery.recipient.parse().ok().and_then(|to| {
            let head = Message::builder().from(self.from.clone()).to(Mailbox::new(None, to));
            let head = head.message_id(Some(id)).subject(letter.subject);
            head.header(ContentType::TEXT_PLAIN).body(letter.body).ok()
        });
        let Some(message) = message else { return Fate::Refused("its address is none".into()) };
        let error = match tokio::time::timeout(2 * web::TIMEOUT, self.transport.send(message)).await
        {
            Ok(Ok(_)) => return Fate::Sent,
            Ok(Err(error)) => error,
            Err(_) => return Fate::Delayed("the mail server did not answer in time".to_owned()),
        };
        let Some(code) = error.status().map(|code| code.to_string()) else {
            return Fate::Delayed(format!("the mail server was not reached: {error}"));
        };
        let cause = format!("the mail server answered {code}");
        if NO_SUCH_MAILBOX.contains(&code.as_str()) {
            Fate::Refused(cause)
        } else {
            Fate::Delayed(cause)
        }
    }
}
