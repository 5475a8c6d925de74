//! What a page says of the form that led to it.

use std::sync::atomic::{AtomicBool, Ordering};

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};

/// It carries a word of [`Done`] to the next page, and so no text of anyone's.
pub const DONE_COOKIE: &str = "weirgate_done";

#[derive(Clone, Copy, strum::AsRefStr, strum::EnumString)]
pub enum Done {
    SignedUp,
    OrganizationCreated,
    Saved,
    Erased,
    KeyRevoked,
    SessionsEnded,
    Refreshed,
    PaymentRecorded,
    Refunded,
    Placed,
    Paid,
    PaymentPending,
    CardRemoved,
    TopUpOn,
    TopUpOff,
    PlanCancelled,
    PlanRenews,
    PlanChanged,
    Invited,
    MemberRemoved,
    ClassifierLearnt,
    ClassifierDeleted,
}

impl Done {
    pub fn words(self) -> &'static str {
        match self {
            Self::SignedUp => "Welcome. Create a key to make your first call.",
            Self::OrganizationCreated => "The organization is created.",
            Self::Saved => "Saved.",
            Self::Erased => "The organization is erased. Its amounts stay in the books.",
            Self::KeyRevoked => "The key is revoked.",
            Self::SessionsEnded => "Everyone is signed out, and unused links are void.",
            Self::Refreshed => "Your access and tier are up to date.",
            Self::PaymentRecorded => "The payment is recorded.",
            Self::Refunded => "The payment is refunded.",
            Self::Placed => "The payment is credited.",
            Self::Paid => "Thank you. That has gone through.",
            Self::PaymentPending => {
                "Your payment is not confirmed yet. It will show here once it is."
            }
            Self::CardRemoved => "The card is removed. Nothing more will be charged to it.",
            Self::TopUpOn => "Auto top-up is on.",
            Self::TopUpOff => "Auto top-up is off.",
            Self::PlanCancelled => {
                "The plan is cancelled. It runs until the end that you paid for."
            }
            Self::PlanRenews => "The plan will be renewed.",
            Self::PlanChanged => "The plan is changed.",
            Self::Invited => "They are a member. A new member gets a link by mail.",
            Self::MemberRemoved => "The member is removed, and signed out.",
            Self::ClassifierLearnt => "The classifier is learnt.",
            Self::ClassifierDeleted => "The classifier and its examples are deleted.",
        }
    }

    pub fn then(self, url: &str) -> Response {
        let cookie =
            format!("{DONE_COOKIE}={}; Path=/console; Max-Age=60; HttpOnly", self.as_ref());
        ([(header::SET_COOKIE, cookie)], Redirect::to(url)).into_response()
    }
}

/// Why a form was refused.
pub struct Problem {
    pub status: StatusCode,
    message: String,
    is_shown: AtomicBool,
}

/// The API's "expected …" as a request.
fn in_plain_words(reason: &str) -> String {
    let reason = reason.trim_end_matches('.');
    let reason = match reason.strip_prefix("expected ") {
        Some(wanted) if wanted.starts_with("dollars as a string") => {
            "enter dollars, such as 12.50".into()
        }
        Some(wanted) => format!("enter {wanted}"),
        None => reason.to_owned(),
    };
    let mut letters = reason.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}

impl Problem {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, message: message.into(), is_shown: AtomicBool::new(false) }
    }

    /// The reason, if the message starts with this field's name or a path within it.
    pub fn take_for(&self, field: &str) -> Option<String> {
        let (path, reason) = self.message.split_once(": ")?;
        let is_own = path.split(['.', '[']).next() == Some(field);
        let words = || match path == field {
            true => in_plain_words(reason),
            false => format!("In {path}: {}", in_plain_words(reason)),
        };
        (is_own && !self.is_shown.swap(true, Ordering::Relaxed)).then(words)
    }

    /// The message, unless the page has shown it already.
    pub fn take(&self) -> Option<&str> {
        (!self.is_shown.swap(true, Ordering::Relaxed)).then_some(&self.message)
    }
}
