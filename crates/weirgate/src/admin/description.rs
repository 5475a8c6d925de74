//! The admin calls in the API description.

use schemars::JsonSchema;
use weirgate_accounts::{AdminToken, AuditEntry, Key, LedgerEntry, Payment};
use weirgate_engines::EngineStatus;

use super::input::Cursor;
use super::{
    List, OrganizationView, PREFIX, keys, links, organizations, payments, records, tokens, usage,
};
use crate::openapi::schemas::{read, written};
use crate::openapi::{Group, Operation};

fn call<Reply: JsonSchema>(line: &str, summary: &str) -> Operation {
    Operation::new(
        Group::Admin,
        &line.replacen(' ', &format!(" {PREFIX}"), 1),
        summary,
        written::<Reply>(),
    )
}

fn listing<Item: JsonSchema>(line: &str, summary: &str) -> Operation {
    call::<List<Item>>(line, summary).query::<Cursor>()
}

pub fn operations() -> Vec<Operation> {
    let report = |line, summary| {
        call::<usage::Report>(line, summary).query::<usage::Selection>().or_reply_as("text/csv")
    };
    let requiring = |mut schema: serde_json::Value, field: &str| {
        schema["required"] = vec![field].into();
        schema
    };
    vec![
        call::<OrganizationView>("POST /orgs", "Create an organization")
            .body(requiring(read::<organizations::Changes>(), "name")),
        listing::<OrganizationView>("GET /orgs", "List organizations")
            .query::<organizations::Filter>(),
        call::<OrganizationView>("GET /orgs/{id}", "Read an organization"),
        call::<OrganizationView>("PATCH /orgs/{id}", "Change an organization")
            .body(read::<organizations::Changes>()),
        call::<OrganizationView>(
            "POST /orgs/{id}/billing/refresh",
            "Work out its tier and access again",
        ),
        call::<links::Link>("POST /orgs/{id}/links", "Issue a link to the console"),
        call::<links::Revoked>("DELETE /orgs/{id}/links", "End its links and console sessions"),
        call::<keys::NewKey>("POST /orgs/{id}/keys", "Create a key")
            .body(requiring(read::<keys::Changes>(), "kind")),
        listing::<Key>("GET /orgs/{id}/keys", "List its keys"),
        call::<Key>("GET /keys/{id}", "Read a key"),
        call::<Key>("PATCH /keys/{id}", "Change a key").body(read::<keys::Changes>()),
        call::<Key>("DELETE /keys/{id}", "Revoke a key"),
        call::<Payment>("POST /orgs/{id}/payments", "Record a payment")
            .body(read::<payments::PaymentFields>()),
        listing::<Payment>("GET /orgs/{id}/payments", "List its payments"),
        call::<Payment>("POST /payments/{reference}/refund", "Refund a payment, or a part")
            .body(read::<payments::RefundFields>()),
        report("GET /orgs/{id}/usage", "Report its usage"),
        report("GET /usage", "Report all usage"),
        listing::<LedgerEntry>("GET /orgs/{id}/ledger", "List its ledger, newest first"),
        listing::<records::Call>("GET /orgs/{id}/calls", "List its calls, newest first"),
        listing::<AuditEntry>("GET /audit", "List changes, newest first")
            .query::<records::AuditFilter>(),
        call::<List<EngineStatus>>("GET /engines", "List engines and their health"),
        call::<tokens::NewToken>("POST /tokens", "Create an admin token")
            .body(read::<tokens::TokenFields>()),
        listing::<AdminToken>("GET /tokens", "List admin tokens"),
        call::<AdminToken>("DELETE /tokens/{id}", "Revoke an admin token"),
    ]
}
