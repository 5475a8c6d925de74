//! The routes that decide about one text, by the names that a file or an option gives them.

use serde_json::Value;
use weirgate_api::{ApiError, CAPABILITIES, Capability, Limits, Protocol, Request};

const SYSTEM_ONE: &str = "systemone";

#[derive(Clone, Copy)]
pub enum Route {
    Capability(&'static Capability),
    SystemOne,
}

impl Route {
    /// In any letter case, and with `_` for `-`.
    pub fn named(typed: &str) -> Result<Self, String> {
        let name = typed.trim().to_lowercase().replace('_', "-");
        match Capability::named(&name) {
            Some(capability) => Ok(Self::Capability(capability)),
            None if name == SYSTEM_ONE => Ok(Self::SystemOne),
            None => {
                let known = CAPABILITIES.map(|capability| capability.name).join(", ");
                Err(format!("unknown capability {typed:?}; use {known} or {SYSTEM_ONE}"))
            }
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Capability(capability) => capability.name,
            Self::SystemOne => SYSTEM_ONE,
        }
    }

    pub fn path(self) -> String {
        match self {
            Self::Capability(capability) => capability.path(),
            Self::SystemOne => format!("/v1/{SYSTEM_ONE}"),
        }
    }

    pub fn text_field(self) -> &'static str {
        match self {
            Self::Capability(_) => "text",
            Self::SystemOne => "state",
        }
    }

    pub fn takes_examples(self) -> bool {
        ["classify", "classify-tree", "rate", "yes-no"].contains(&self.name())
    }

    pub fn parse(self, body: Value, limits: &Limits) -> Result<Box<dyn Request>, ApiError> {
        match self {
            Self::Capability(capability) => capability.parse(body, limits),
            Self::SystemOne => Protocol::SystemOne.parse(&body, limits),
        }
    }
}
