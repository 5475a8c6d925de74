//! The operator's commands, and the admin call that each stands for.

use axum::http::Method;
use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::admin_call::Call;

#[derive(Subcommand)]
pub enum AdminCommand {
    /// Create, list and change organizations
    #[command(subcommand)]
    Org(OrgCommand),
    /// Create, list, change and revoke API keys
    #[command(subcommand)]
    Key(KeyCommand),
    /// Record a payment or a grant; a repeated reference counts once
    Pay {
        /// An organization's id or name
        org: String,
        /// Dollars, such as 25 or 12.50
        amount: String,
        /// Your own unique name for the payment, such as an invoice number
        #[arg(long)]
        reference: String,
        /// [default: credit, or plan with --plan]
        #[arg(long, value_parser = ["credit", "plan", "grant"])]
        kind: Option<String>,
        /// The plan that it starts, or extends by a month
        #[arg(long)]
        plan: Option<String>,
        /// When it was paid [default: now]
        #[arg(long, value_name = "TIME")]
        paid_at: Option<String>,
    },
    /// Take back a payment, or a part of it
    Refund {
        /// The payment's reference
        payment: String,
        /// Dollars [default: all that is left]
        #[arg(long, requires = "reference")]
        amount: Option<String>,
        /// A unique name for this partial refund
        #[arg(long, requires = "amount")]
        reference: Option<String>,
    },
    /// List an organization's payments, or all
    Payments {
        org: Option<String>,
        #[arg(long, conflicts_with_all = ["json", "org"])]
        csv: bool,
    },
    /// Print an organization's statement for a month, as CSV
    Statement {
        org: String,
        /// Such as 2027-03
        month: String,
    },
    /// Report usage, for one organization or for all
    Usage {
        org: Option<String>,
        /// The first day (UTC)
        #[arg(long, value_name = "DATE")]
        from: Option<String>,
        /// The last day (UTC)
        #[arg(long, value_name = "DATE")]
        to: Option<String>,
        /// Any of organization, key, model and day, with commas
        #[arg(long, value_name = "LIST")]
        group_by: Option<String>,
        #[arg(long, conflicts_with = "json")]
        csv: bool,
    },
    /// Create, list, replace and revoke admin tokens
    #[command(subcommand)]
    Token(TokenCommand),
    /// Show what became of a request
    Request {
        /// Its x-request-id
        id: String,
    },
    /// Show who changed what, newest first
    Audit,
}

#[derive(Subcommand)]
pub enum OrgCommand {
    Create {
        name: String,
        #[command(flatten)]
        settings: OrgSettings,
    },
    List,
    Show {
        org: String,
    },
    /// Change settings; "none" clears one
    Set {
        org: String,
        #[arg(long)]
        name: Option<String>,
        #[command(flatten)]
        settings: OrgSettings,
    },
    /// Issue a link that signs a customer in to the console, once
    Link {
        org: String,
    },
    /// List its budgets, and what is spent of each
    Budgets {
        org: String,
    },
    /// Revoke its keys, and erase its names, addresses, classifiers and requests for good
    Erase {
        org: String,
        /// Says that you mean it
        #[arg(long, required = true)]
        yes: bool,
    },
    /// Work out access and tier from the payments now
    Refresh {
        org: String,
    },
}

#[derive(Args)]
pub struct OrgSettings {
    #[arg(long)]
    plan: Option<String>,
    /// When the plan becomes pay-as-you-go
    #[arg(long, value_name = "TIME")]
    plan_until: Option<String>,
    /// Has the Sail plan
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    sail: Option<bool>,
    /// When Sail ends
    #[arg(long, value_name = "TIME")]
    sail_until: Option<String>,
    /// A tier from 1 to 4, whatever was paid; it also grants access
    #[arg(long, value_name = "TIER")]
    tier_override: Option<String>,
    /// Usage is recorded, and never charged
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    unmetered: Option<bool>,
    /// Every call is refused
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    suspended: Option<bool>,
    #[command(flatten)]
    bounds: Bounds,
}

#[derive(Args)]
struct Bounds {
    /// The most for a key, on engine models
    #[arg(long, value_name = "COUNT")]
    requests_per_minute: Option<String>,
    /// The most for a key, on engine models
    #[arg(long, value_name = "COUNT")]
    tokens_per_minute: Option<String>,
    /// The only models that may be called, with commas
    #[arg(long, value_name = "LIST")]
    models: Option<String>,
    /// The most list cost in a period
    #[arg(long, value_name = "DOLLARS", alias = "budget")]
    budget_usd: Option<String>,
    /// In UTC [default: month]
    #[arg(long, value_parser = ["day", "week", "month", "total"])]
    budget_period: Option<String>,
}

#[derive(Subcommand)]
pub enum KeyCommand {
    /// Make a key, and show it this once
    Create {
        org: String,
        #[arg(long, value_parser = ["test", "production", "sail"], default_value = "production")]
        kind: String,
        #[command(flatten)]
        settings: KeySettings,
    },
    List {
        org: String,
    },
    /// Change settings; "none" clears one
    Set {
        id: String,
        #[command(flatten)]
        settings: KeySettings,
    },
    Revoke {
        id: String,
    },
}

#[derive(Args)]
pub struct KeySettings {
    #[arg(long)]
    name: Option<String>,
    #[arg(long, value_name = "TIME")]
    expires_at: Option<String>,
    #[command(flatten)]
    bounds: Bounds,
}

#[derive(Subcommand)]
pub enum TokenCommand {
    /// Make a token, and show it this once
    Create(TokenSettings),
    /// Revoke the token of this name, such as a lost one, and make a new one
    Replace(TokenSettings),
    List,
    Revoke {
        id: String,
    },
}

#[derive(Args)]
pub struct TokenSettings {
    #[arg(default_value = "default")]
    name: String,
    #[arg(long, value_parser = ["admin", "metrics", "payments"], default_value = "admin")]
    scope: String,
}

/// The fields that were given.
fn given(fields: impl IntoIterator<Item = (&'static str, Option<Value>)>) -> Value {
    fields.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}

/// A setting that "none" clears.
fn clearable(text: Option<String>, read: fn(&str) -> Value) -> Option<Value> {
    text.map(|text| if text.eq_ignore_ascii_case("none") { Value::Null } else { read(&text) })
}

/// Anything else is passed on as text, for the API to refuse by name.
fn number(text: &str) -> Value {
    text.parse::<u64>().map_or_else(|_| json!(text), Value::from)
}

impl Bounds {
    fn beside(self, others: impl IntoIterator<Item = (&'static str, Option<Value>)>) -> Value {
        given(others.into_iter().chain([
            ("requests_per_minute", clearable(self.requests_per_minute, number)),
            ("tokens_per_minute", clearable(self.tokens_per_minute, number)),
            ("models", clearable(self.models, |names| names.split(',').map(str::trim).collect())),
            ("budget_usd", clearable(self.budget_usd, |amount| json!(amount))),
            ("budget_period", self.budget_period.map(Value::from)),
        ]))
    }
}

impl OrgSettings {
    fn body(self, name: Option<String>) -> Value {
        self.bounds.beside([
            ("name", name.map(Value::from)),
            ("plan", self.plan.map(Value::from)),
            ("plan_until", clearable(self.plan_until, |time| json!(time))),
            ("sail", self.sail.map(Value::from)),
            ("sail_until", clearable(self.sail_until, |time| json!(time))),
            ("tier_override", clearable(self.tier_override, number)),
            ("unmetered", self.unmetered.map(Value::from)),
            ("suspended", self.suspended.map(Value::from)),
        ])
    }
}

impl KeySettings {
    fn body(self, kind: Option<String>) -> Value {
        self.bounds.beside([
            ("kind", kind.map(Value::from)),
            ("name", self.name.map(Value::from)),
            ("expires_at", clearable(self.expires_at, |time| json!(time))),
        ])
    }
}

impl From<AdminCommand> for Call {
    fn from(command: AdminCommand) -> Self {
        match command {
            AdminCommand::Org(command) => command.into(),
            AdminCommand::Key(command) => command.into(),
            AdminCommand::Token(command) => command.into(),
            AdminCommand::Pay { org, amount, reference, kind, plan, paid_at } => {
                let body = json!({
                    "reference": reference,
                    "amount_usd": amount,
                    "kind": kind,
                    "plan": plan,
                    "paid_at": paid_at,
                });
                Self::to(Method::POST, &["payments"]).of(org).with(body)
            }
            AdminCommand::Refund { payment, amount, reference } => {
                let body = given([
                    ("amount_usd", amount.map(Value::from)),
                    ("reference", reference.map(Value::from)),
                ]);
                Self::to(Method::POST, &["payments", &payment, "refund"]).with(body)
            }
            AdminCommand::Payments { org, csv } => {
                let query = csv.then(|| ("format", "csv".to_owned())).into_iter().collect();
                Self { organization: org, query, ..Self::to(Method::GET, &["payments"]) }
            }
            AdminCommand::Statement { org, month } => {
                let query = vec![("format", "csv".to_owned())];
                Self { query, ..Self::to(Method::GET, &["statements", &month]).of(org) }
            }
            AdminCommand::Usage { org, from, to, group_by, csv } => {
                let query = [
                    ("from", from),
                    ("to", to),
                    ("group_by", group_by),
                    ("format", csv.then(|| "csv".into())),
                ];
                let query =
                    query.into_iter().filter_map(|(name, value)| Some((name, value?))).collect();
                Self { organization: org, query, ..Self::to(Method::GET, &["usage"]) }
            }
            AdminCommand::Request { id } => Self::to(Method::GET, &["requests", &id]),
            AdminCommand::Audit => Self::to(Method::GET, &["audit"]),
        }
    }
}

impl From<OrgCommand> for Call {
    fn from(command: OrgCommand) -> Self {
        const COLUMNS: &[&str] =
            &["id", "name", "plan", "tier", "production_access", "balance_usd", "test_tokens_left"];
        match command {
            OrgCommand::Create { name, settings } => {
                Self::to(Method::POST, &["orgs"]).with(settings.body(Some(name)))
            }
            OrgCommand::List => Self { columns: COLUMNS, ..Self::to(Method::GET, &["orgs"]) },
            OrgCommand::Show { org } => Self::to(Method::GET, &[]).of(org),
            OrgCommand::Set { org, name, settings } => {
                Self::to(Method::PATCH, &[]).of(org).with(settings.body(name))
            }
            OrgCommand::Budgets { org } => Self::to(Method::GET, &["budgets"]).of(org),
            OrgCommand::Erase { org, .. } => Self::to(Method::DELETE, &[]).of(org),
            OrgCommand::Link { org } => Self::to(Method::POST, &["links"]).of(org),
            OrgCommand::Refresh { org } => Self::to(Method::POST, &["billing", "refresh"]).of(org),
        }
    }
}

impl From<KeyCommand> for Call {
    fn from(command: KeyCommand) -> Self {
        const COLUMNS: &[&str] = &[
            "id", "name", "kind", "created_by", "last_four", "models", "requests_per_minute",
            "tokens_per_minute", "last_used_at", "expires_at", "revoked_at",
        ];
        match command {
            KeyCommand::Create { org, kind, settings } => {
                Self::to(Method::POST, &["keys"]).of(org).with(settings.body(Some(kind)))
            }
            KeyCommand::List { org } => {
                Self { columns: COLUMNS, ..Self::to(Method::GET, &["keys"]).of(org) }
            }
            KeyCommand::Set { id, settings } => {
                Self::to(Method::PATCH, &["keys", &id]).with(settings.body(None))
            }
            KeyCommand::Revoke { id } => Self::to(Method::DELETE, &["keys", &id]),
        }
    }
}

impl From<TokenCommand> for Call {
    fn from(command: TokenCommand) -> Self {
        let create = |TokenSettings { name, scope }, replace: bool| {
            Self::to(Method::POST, &["tokens"])
                .with(json!({ "name": name, "scope": scope, "replace": replace }))
        };
        match command {
            TokenCommand::Create(settings) => create(settings, false),
            TokenCommand::Replace(settings) => create(settings, true),
            TokenCommand::List => Self::to(Method::GET, &["tokens"]),
            TokenCommand::Revoke { id } => Self::to(Method::DELETE, &["tokens", &id]),
        }
    }
}
