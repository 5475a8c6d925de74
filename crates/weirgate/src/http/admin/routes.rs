//! The admin calls, each with its description.

use schemars::JsonSchema;
use weirgate_accounts::{
    AdminToken, AuditEntry, CardPayment, Key, LedgerEntry, Membership, Payment, RequestRecord,
    Statement,
};
use weirgate_api::schemas::{read, written};
use weirgate_engines::EngineStatus;

use super::input::Cursor;
use super::{
    Admin, List, OrganizationView, budgets, engines, keys, links, members, organizations, payments,
    records, requests, statements, tokens, usage,
};
use crate::http::openapi::{Group, Operation, Route};

fn call<Reply: JsonSchema>(line: &str, summary: &str) -> Operation {
    Operation::new(Group::Admin, line, summary, written::<Reply>())
}

fn listing<Item: JsonSchema>(line: &str, summary: &str) -> Operation {
    call::<List<Item>>(line, summary).query::<Cursor>()
}

fn report(line: &str, summary: &str) -> Operation {
    call::<usage::Report>(line, summary).query::<usage::Selection>().or_reply_as("text/csv")
}

fn statement() -> Route<Admin> {
    call::<Statement>("GET /orgs/{id}/statements/{month}", "Its statement for a month, as 2027-03")
        .query::<statements::Shape>()
        .or_reply_as("text/csv")
        .served_by(statements::of_month)
}

/// What the console may call in a customer's name. It checks whose the ids are.
pub fn of_customer() -> Vec<Route<Admin>> {
    vec![
        call::<()>("POST /orgs/{id}/billing/refresh", "").served_by(organizations::refresh),
        call::<()>("POST /orgs/{id}/keys", "").served_by(keys::create_for_customer),
        call::<()>("PATCH /keys/{id}", "").served_by(keys::change_for_customer),
        call::<()>("DELETE /keys/{id}", "").served_by(keys::revoke_for_customer),
        report("GET /orgs/{id}/usage", "").served_by(usage::of_one),
        statement(),
        call::<()>("POST /orgs/{id}/members", "").served_by(members::add),
        call::<()>("DELETE /orgs/{id}/members/{member}", "")
            .served_by(members::remove_for_customer),
    ]
}

pub fn of_operator() -> Vec<Route<Admin>> {
    let requiring = |mut schema: serde_json::Value, field: &str| {
        schema["required"] = vec![field].into();
        schema
    };
    vec![
        call::<OrganizationView>("POST /orgs", "Create an organization")
            .body(requiring(read::<organizations::Changes>(), "name"))
            .served_by(organizations::create),
        listing::<OrganizationView>("GET /orgs", "List organizations")
            .query::<organizations::Filter>()
            .served_by(organizations::list),
        call::<OrganizationView>("GET /orgs/{id}", "Read an organization")
            .served_by(organizations::show),
        call::<OrganizationView>("PATCH /orgs/{id}", "Change an organization")
            .body(read::<organizations::Changes>())
            .served_by(organizations::change),
        call::<OrganizationView>(
            "DELETE /orgs/{id}",
            "Erase an organization, and keep its amounts",
        )
        .served_by(organizations::erase),
        call::<List<budgets::BudgetView>>(
            "GET /orgs/{id}/budgets",
            "List its budgets, and their use",
        )
        .served_by(budgets::list),
        call::<OrganizationView>(
            "POST /orgs/{id}/billing/refresh",
            "Work out its tier and access again",
        )
        .served_by(organizations::refresh),
        call::<links::Link>("POST /orgs/{id}/links", "Issue a link to the console")
            .served_by(links::create),
        call::<links::Revoked>("DELETE /orgs/{id}/links", "End its links and console sessions")
            .served_by(links::revoke),
        call::<Membership>("POST /orgs/{id}/members", "Add a member, and mail them a link")
            .body(read::<members::Invitee>())
            .served_by(members::add),
        call::<List<Membership>>("GET /orgs/{id}/members", "List its members")
            .served_by(members::list),
        call::<Membership>("DELETE /orgs/{id}/members/{member}", "Remove a member")
            .served_by(members::remove),
        call::<keys::NewKey>("POST /orgs/{id}/keys", "Create a key")
            .body(requiring(read::<keys::Changes>(), "kind"))
            .served_by(keys::create),
        listing::<Key>("GET /orgs/{id}/keys", "List its keys").served_by(keys::list),
        call::<Key>("GET /keys/{id}", "Read a key").served_by(keys::show),
        call::<Key>("PATCH /keys/{id}", "Change a key")
            .body(read::<keys::Changes>())
            .served_by(keys::change),
        call::<Key>("DELETE /keys/{id}", "Revoke a key").served_by(keys::revoke),
        call::<Payment>("POST /orgs/{id}/payments", "Record a payment")
            .body(read::<payments::PaymentFields>())
            .served_by(payments::create),
        listing::<Payment>("GET /orgs/{id}/payments", "List its payments")
            .served_by(payments::list),
        call::<Payment>("POST /payments/{reference}/refund", "Refund a payment, or a part")
            .body(read::<payments::RefundFields>())
            .served_by(payments::refund),
        listing::<statements::NamedPayment>("GET /payments", "List or export all payments")
            .query::<statements::Shape>()
            .or_reply_as("text/csv")
            .served_by(statements::all_payments),
        listing::<CardPayment>("GET /unplaced-payments", "List card payments that credited nobody")
            .served_by(payments::unplaced),
        call::<Payment>("POST /unplaced-payments/{reference}", "Credit one to an organization")
            .body(read::<payments::Placement>())
            .served_by(payments::place),
        statement(),
        report("GET /orgs/{id}/usage", "Report its usage").served_by(usage::of_one),
        report("GET /usage", "Report all usage").served_by(usage::of_all),
        listing::<LedgerEntry>("GET /orgs/{id}/ledger", "List its ledger, newest first")
            .served_by(records::ledger),
        listing::<records::Call>("GET /orgs/{id}/calls", "List its calls, newest first")
            .served_by(records::calls),
        listing::<RequestRecord>("GET /orgs/{id}/requests", "Search its requests, newest first")
            .query::<requests::Search>()
            .served_by(requests::list),
        call::<requests::Request>("GET /requests/{id}", "Read a request, by its x-request-id")
            .served_by(requests::show),
        listing::<AuditEntry>("GET /audit", "List changes, newest first")
            .query::<records::AuditFilter>()
            .served_by(records::audit),
        call::<List<EngineStatus>>("GET /engines", "List engines and their health")
            .served_by(engines::list),
        call::<tokens::NewToken>("POST /tokens", "Create an admin token")
            .body(read::<tokens::TokenFields>())
            .served_by(tokens::create),
        listing::<AdminToken>("GET /tokens", "List admin tokens").served_by(tokens::list),
        call::<AdminToken>("DELETE /tokens/{id}", "Revoke an admin token")
            .served_by(tokens::revoke),
    ]
}
