//! The budgets on an organization's Keys page. The operator's form sets the operator's budget, and
//! a customer's sets their own beside it.

use maud::{Markup, html};
use serde_json::{Value, json};
use weirgate_accounts::{BudgetPeriod, Key, Party};

use super::fields::bare_amount;
use super::layout::{bar, day, dollars, key_title, table};
use super::visit::Member;
use super::{Failure, Fields, sent};
use crate::http::admin::BudgetView;

pub fn periods() -> [(&'static str, &'static str); 4] {
    BudgetPeriod::ALL.map(|period| (period.into(), period.in_words()))
}

fn row(view: &BudgetView, keys: &[Key]) -> Markup {
    let key = keys.iter().find(|key| Some(key.id) == view.key_id);
    let is_followed = keys
        .iter()
        .any(|it| it.budget_source_key_id.is_some() && it.budget_source_key_id == view.key_id);
    html! {
        td {
            (key.map_or("The organization".to_owned(), key_title))
            @if is_followed && view.set_by == Party::Operator { " and the keys that follow it" }
            div { small { "set by the " (view.set_by.as_ref()) } }
        }
        td.wide.minor {
            (bar("Share spent", (view.spent_usd.0 as f64 / view.budget_usd.0 as f64).min(1.0)))
        }
        td.number { (dollars(view.spent_usd)) }
        td.number { (dollars(view.budget_usd)) " " (view.budget_period.in_words()) }
        td.date { (day(view.renews_at)) }
    }
}

pub async fn section(member: &Member, keys: &[Key]) -> Result<Markup, Failure> {
    let Member(visit, organization) = member;
    let views = BudgetView::all_of(&visit.app.accounts, organization, keys).await?;
    let valid = keys.iter().filter(|key| key.is_valid_at(visit.app.accounts.now()));
    let choices: Vec<_> = valid.map(|key| (key.id.to_string(), key_title(key))).collect();
    let amount = html! {
        input name="budget_usd" value=(visit.typed("budget_usd", "")) inputmode="decimal"
            placeholder="None";
    };
    Ok(html! { section {
        h2 { "Budgets" }
        p.quiet { "They count list prices, whoever pays, by the UTC day, week and month." }
        (table(&["For", "?", ">Spent", ">Of", "Renews"], "No budget is set.",
            views.iter().map(|it| row(it, keys))))
        @if !choices.is_empty() { form.row method="post" action=(member.url("keys/budget")) {
            (visit.choice_field(("key", "Key", ""),
                choices.iter().map(|(id, title)| (&**id, &**title))))
            (visit.field("budget_usd", "Dollars, or empty for none", amount))
            (visit.choice_field(("budget_period", "Period", "month"), periods()))
            button { "Set budget" }
        } }
    } })
}

pub fn amount_as_json(typed: &str) -> Value {
    json!((!typed.trim().is_empty()).then(|| bare_amount(typed)))
}

/// The body of the `PATCH` that the form stands for.
pub fn changes(fields: &Fields) -> Value {
    let amount = amount_as_json(sent(fields, "budget_usd"));
    json!({ "budget_usd": amount, "budget_period": sent(fields, "budget_period") })
}
