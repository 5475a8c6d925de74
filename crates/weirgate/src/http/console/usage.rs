//! Usage by day, key and model.

use axum::extract::Query;
use jiff::ToSpan;
use jiff::civil::Date;
use jiff::tz::Offset;
use maud::{Markup, html};
use serde::Deserialize;
use weirgate_accounts::{Dimension, UsageQuery, UsageRow, UsageTotals};

use super::Page;
use super::layout::{bar, count, dollars, figure, tab, table};
use super::visit::Member;

const PERIODS_DAYS: [i32; 4] = [7, 30, 90, 365];
const CHART_HEIGHT: u64 = 100;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Period {
    days: Option<Days>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "i32")]
struct Days(i32);

impl TryFrom<i32> for Days {
    type Error = String;

    fn try_from(days: i32) -> Result<Self, String> {
        let is_offered = PERIODS_DAYS.contains(&days);
        is_offered.then_some(Self(days)).ok_or_else(|| format!("expected one of {PERIODS_DAYS:?}"))
    }
}

impl Period {
    fn days(&self) -> i32 {
        self.days.map_or(30, |Days(days)| days)
    }

    fn dates(&self, member: &Member) -> (Date, Date) {
        let today = Offset::UTC.to_datetime(member.0.app.accounts.now()).date();
        (today.saturating_sub((self.days() - 1).days()), today)
    }
}

fn tokens(totals: &UsageTotals) -> u64 {
    totals.usage.input_tokens + totals.usage.output_tokens
}

pub async fn show(member: Member, Query(period): Query<Period>) -> Page {
    let (from, to) = period.dates(&member);
    let by = async |dimension| {
        member
            .0
            .app
            .accounts
            .usage(&UsageQuery {
                organization: Some(member.1.id),
                from,
                to,
                group_by: vec![dimension],
            })
            .await
    };
    let ((totals, days), (_, keys), (_, models)) =
        (by(Dimension::Day).await?, by(Dimension::Key).await?, by(Dimension::Model).await?);
    member.page("Usage", html! {
        div.row {
            nav.pills aria-label="Period" {
                @for days in PERIODS_DAYS {
                    (tab(&format!("{days} days"), &format!("?days={days}"), days == period.days()))
                }
            }
            a.end href=(member.url(&format!("usage.csv?days={}", period.days()))) { "Download CSV" }
        }
        dl.figures {
            (figure("Calls", &count(totals.calls),
                &format!("{} request units", count(totals.usage.requests))))
            (figure("Input tokens", &count(totals.usage.input_tokens),
                &format!("{} cached", count(totals.usage.cached_tokens))))
            (figure("Output tokens", &count(totals.usage.output_tokens), ""))
            (figure("Cost", &dollars(totals.usage.cost),
                &format!("and {} test tokens", count(totals.usage.test_tokens))))
            (figure("List cost", &dollars(totals.usage.list_cost), "whoever paid"))
        }
        section { h2 { "Tokens by day (UTC)" } (chart(&days, from, to, period.days())) }
        section { h2 { "By key" } (shares("Key", keys)) }
        section { h2 { "By model" } (shares("Model", models)) }
    })
}

fn chart(days: &[UsageRow], from: Date, to: Date, day_count: i32) -> Markup {
    let most = days.iter().map(|row| tokens(&row.totals)).max().unwrap_or(0);
    html! {
        @if days.is_empty() { p.quiet { "No calls in this period." } } @else {
            p.quiet { "The busiest day had " (count(most)) " tokens." }
            svg.chart viewBox={ "0 0 " (day_count * 10) " " (CHART_HEIGHT) }
            preserveAspectRatio="none" role="img"
                aria-label="Tokens by day. The CSV has the figures." {
                @for (day, totals) in days.iter().filter_map(|row| Some((row.day?, &row.totals))) {
                    @let height = (tokens(totals) * CHART_HEIGHT).div_ceil(most.max(1));
                    rect x=((day - from).get_days() * 10 + 1) y=(CHART_HEIGHT - height) width="8"
                        height=(height) {
                        title {
                            (day) ": " (count(tokens(totals))) " tokens, "
                            (dollars(totals.usage.cost))
                        }
                    }
                }
            }
            p.row.quiet { span { (from) } span.end { (to) } }
        }
    }
}

fn shares(heading: &str, mut rows: Vec<UsageRow>) -> Markup {
    rows.sort_by_key(|row| std::cmp::Reverse(tokens(&row.totals)));
    let most = rows.first().map_or(1, |row| tokens(&row.totals));
    let cells = |UsageRow { key_id, key_name, model, totals, .. }: &UsageRow| {
        html! {
            td {
                (model.as_deref().or(key_name.as_deref()).unwrap_or_default()) @if let Some(id) =
                    key_id { " " small { (id) } }
            }
            td.wide.minor { (bar("Share of tokens", tokens(totals) as f64 / most as f64)) }
            td.number { (count(totals.calls)) } td.number { (count(tokens(totals))) }
            td.number { (dollars(totals.usage.cost)) }
            td.number.minor { (dollars(totals.usage.list_cost)) }
        }
    };
    table(
        &[heading, "?", ">Calls", ">Tokens", ">Cost", ">List cost?"],
        "No calls in this period.",
        rows.iter().map(cells),
    )
}

pub async fn csv(member: Member, Query(period): Query<Period>) -> Page {
    let (from, to) = period.dates(&member);
    let path = format!(
        "/orgs/{}/usage?from={from}&to={to}&group_by=day,key,model&format=csv",
        member.1.id
    );
    member.0.download(&path, "usage.csv").await
}
