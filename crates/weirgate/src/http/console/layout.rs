//! The frame around every page, and the pieces that pages share. `html!` escapes whatever it is
//! given.

use std::time::Duration;

use axum::http::StatusCode;
use axum::response::IntoResponse;
use jiff::Timestamp;
use maud::{DOCTYPE, Markup, html};
use weirgate_accounts::{Access, Bounds, Key, Organization, Usd};

use super::Page;
use super::visit::{Member, Visit};

const OPERATOR_PAGES: [(&str, &str); 3] = [
    ("Organizations", "/console/orgs"),
    ("Plans", "/console/plans"),
    ("Status", "/console/status"),
];
const ORGANIZATION_PAGES: [(&str, &str); 7] = [
    ("Keys", "keys"),
    ("Billing", "billing"),
    ("Limits", "limits"),
    ("Usage", "usage"),
    ("Playground", "playground/classify"),
    ("Classifiers", "classifiers"),
    ("Settings", "settings"),
];

pub fn document(title: &str, head: Markup, body: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · Weirgate" }
                link rel="icon" href="/console/icon.svg";
                link rel="stylesheet" href="/console/style.css";
                (head)
            }
            body { (body) }
        }
    }
}

pub fn brand() -> Markup {
    html! {
        a.brand href="/console" {
            img src="/console/icon.svg" alt="" width="26" height="26"; "Weirgate"
        }
    }
}

pub fn lone_card(title: &str, content: Markup) -> Markup {
    document(
        title,
        html! {},
        html! { main.lone { (brand()) section { h1 { (title) } (content) } } },
    )
}

pub fn tab(name: &str, url: &str, is_current: bool) -> Markup {
    html! { a href=(url) aria-current=[is_current.then_some("page")] { (name) } }
}

impl Visit {
    pub fn page(&self, title: &str, content: Markup) -> Page {
        self.frame(title, title, html! { h1 { (title) } }, content)
    }

    fn frame(&self, title: &str, section: &str, heading: Markup, content: Markup) -> Page {
        let body = html! {
            a.skip href="#content" { "Skip to the content" }
            header {
                (brand())
                nav aria-label="Console" {
                    @for (name, url) in OPERATOR_PAGES.iter().filter(|_| self.is_operator()) {
                        (tab(name, url, *name == section))
                    }
                    a href="/console/reference" { "API reference" }
                }
                form method="post" action="/console/sign-out" { button.plain { "Sign out" } }
            }
            main {
                (heading)
                div #content .stack {
                    @for organization in &self.locked_out { (self.access_warning(organization)) }
                    @if let Some((_, problem)) = &self.problem {
                        p.notice.bad role="alert" { (problem) }
                    }
                    (content)
                }
            }
        };
        let status = self.problem.as_ref().map_or(StatusCode::OK, |(status, _)| *status);
        Ok((status, document(title, html! {}, body)).into_response())
    }

    fn is_offered(&self, page: &str) -> bool {
        match page {
            "Settings" => self.is_operator(),
            "Playground" => self.app.cascade().is_some(),
            "Classifiers" => self.app.classifiers().is_ok(),
            _ => true,
        }
    }

    /// A date stands for its start in UTC, so today is already past.
    pub fn future_date_field(&self, label: &str, name: &str, value: &str) -> Markup {
        let tomorrow = day(self.app.accounts.now().checked_add(Duration::from_hours(24)).ok());
        html! {
            label {
                (label) " (optional, 00:00 UTC)" input type="date" name=(name) value=(value)
                    min=(tomorrow.as_str().min(if value.is_empty() { &tomorrow } else { value }));
            }
        }
    }

    pub fn plan_field(&self, current: &str) -> Markup {
        html! { label { "Plan" select name="plan" {
            @for name in self.app.catalog().offer.plans.names() {
                option value=(name) selected[name == current] { (name) }
            }
        } } }
    }

    fn access_warning(&self, organization: &Organization) -> Markup {
        let accounts = &self.app.accounts;
        html! {
            p.notice.warn {
                strong {
                    (organization.settings.name) " has production keys, and no production access. "
                }
                @match organization.production_access(accounts.rules(), accounts.now()) {
                    Access::Suspended => "It is suspended. ",
                    Access::NeedsRefresh => "Its billing status needs a refresh. ",
                    _ => {
                        "Access starts with one payment of at least "
                        (dollars(accounts.rules().bundle)) ". "
                    }
                }
                a href={ "/console/orgs/" (organization.id) "/billing" } { "Open Billing" }
            }
        }
    }
}

impl Member {
    pub fn page(&self, title: &str, content: Markup) -> Page {
        let Self(visit, organization) = self;
        let heading = html! {
            h1 { (organization.settings.name) " " small { (organization.id) } }
            nav.tabs aria-label="Organization" {
                @for (name,
                    page) in ORGANIZATION_PAGES.iter().filter(|(name, _)| visit.is_offered(name)) {
                    (tab(name, &self.url(page), *name == title))
                }
            }
        };
        visit.frame(title, "Organizations", heading, content)
    }
}

/// A heading that starts with `>` is over a column of numbers, and one that ends with `?` over a
/// column of `minor` cells, which a narrow screen leaves out.
pub fn table(headings: &[&str], if_empty: &str, rows: impl IntoIterator<Item = Markup>) -> Markup {
    let rows: Vec<Markup> = rows.into_iter().collect();
    html! {
        @if rows.is_empty() { p.quiet { (if_empty) } } @else {
            div.scroll tabindex="0" { table {
                thead {
                    tr {
                        @for heading in headings {
                            th.number[heading.starts_with('>')].minor[heading.ends_with('?')] {
                                (heading.trim_matches(['>', '?']))
                            }
                        }
                    }
                }
                tbody { @for row in rows { tr { (row) } } }
            } }
        }
    }
}

pub fn figure(name: &str, value: &str, note: &str) -> Markup {
    html! { div.figure { dt { (name) } dd { (value) } dd.quiet { (note) } } }
}

pub fn badge(is_good: bool, [bad, good]: [&str; 2]) -> Markup {
    html! { span.badge.good[is_good] { (if is_good { good } else { bad }) } }
}

pub fn bar(name: &str, share: f64) -> Markup {
    html! {
        progress max="1" value=(format!("{:.4}",
            if share.is_finite() { share } else { 0.0 })) aria-label=(name) {}
    }
}

pub fn shown_once(what: &str, secret: &str) -> Markup {
    html! { div.notice.good role="status" { p { (what) } code.secret tabindex="0" { (secret) } } }
}

pub fn count(number: u64) -> String {
    let digits = number.to_string();
    digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect::<Vec<_>>().join(",")
}

pub fn dollars(amount: Usd) -> String {
    format!("{}${}", if amount.0 < 0 { "−" } else { "" }, Usd(amount.0.saturating_abs()))
}

pub fn day(time: Option<Timestamp>) -> String {
    time.map_or("Never".to_owned(), |time| time.strftime("%Y-%m-%d").to_string())
}

pub fn key_title(key: &Key) -> String {
    format!("{} {} …{}", key.settings.name, key.kind.as_ref(), key.last_four).trim().to_owned()
}

/// Empty if they confine nothing.
pub fn bounds_in_words(bounds: &Bounds) -> String {
    let limit = |size: Option<u64>, unit| Some(format!("{} {unit} a minute", count(size?)));
    let parts = [
        bounds.models.as_ref().map(|names| match names.is_empty() {
            true => "no model".to_owned(),
            false => format!("only {}", names.join(", ")),
        }),
        limit(bounds.requests_per_minute, "requests"),
        limit(bounds.tokens_per_minute, "tokens"),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
}
