//! A month's statement, as a page and as CSV.

use maud::{Markup, html};
use weirgate_accounts::{Month, StatementLine};

use crate::http::console::Page;
use crate::http::console::layout::{dollars, figure, tab, table};
use crate::http::console::visit::Member;

const LISTED_MONTHS: usize = 36;

pub fn months(member: &Member, shown: Option<Month>) -> Markup {
    let (first, last) = (Month::of(member.1.created_at), Month::of(member.0.app.accounts.now()));
    html! { nav.pills aria-label="Month" {
        @for month in (first.0..=last.0).rev().take(LISTED_MONTHS).map(Month) {
            (tab(&month.to_string(), &member.url(&format!("statements/{month}")),
                Some(month) == shown))
        }
    } }
}

fn lines(all: &[StatementLine]) -> Markup {
    let row = |line: &StatementLine| {
        html! {
            td { (line.kind) div { small { (line.reference.as_deref().unwrap_or_default()) } } }
            td.date { (line.day) } td.number { (dollars(line.amount_usd)) }
        }
    };
    table(&["What", "Day", ">Amount"], "Nothing happened in this month.", all.iter().map(row))
}

pub async fn show(member: Member) -> Page {
    let month: Month = member.0.path["month"].parse()?;
    let statement = member.0.app.accounts.statement(member.1.id, month).await?;
    let is_over = month < Month::of(member.0.app.accounts.now());
    member.page("Billing", html! {
        div.row {
            h2 { "Statement for " (month) " (UTC)" }
            a.end href=(member.url(&format!("statements/{month}/csv"))) { "Download CSV" }
        }
        (months(&member, Some(month)))
        dl.figures {
            (figure("Opening balance", &dollars(statement.opening_balance_usd), ""))
            (figure("Payments", &dollars(statement.payments_usd), "less refunds"))
            (figure("Usage", &dollars(statement.usage_usd), ""))
            (figure("Closing balance", &dollars(statement.closing_balance_usd), if is_over { "" }
                else { "so far" }))
        }
        section { (lines(&statement.lines)) }
        @if !statement.plan_payments.is_empty() { section {
            h2 { "Paid for plans" }
            p.quiet { "These leave the balance as it is. Each is less its refunds." }
            (lines(&statement.plan_payments))
        } }
    })
}

pub async fn csv(member: Member) -> Page {
    let month: Month = member.0.path["month"].parse()?;
    let path = format!("/orgs/{}/statements/{month}?format=csv", member.1.id);
    member.0.download(&path, &format!("statement-{month}.csv")).await
}
