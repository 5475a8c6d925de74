//! The pieces that pages share. `html!` escapes whatever it is given.

use jiff::Timestamp;
use maud::{DOCTYPE, Markup, html};
use weirgate_accounts::{Bounds, Key, MailAddress, Usd};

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

/// A form that shows only after a first press. A screen reader is told the deed's object too.
pub fn confirmed([deed, object]: [&str; 2], action: &str, content: Markup) -> Markup {
    html! { details.confirm {
        summary aria-label={ (deed) " " (object) } { (deed) }
        form method="post" action=(action) { (content) }
    } }
}

/// Whom to ask, as a link if it is an address.
pub fn contact(words: Option<&str>) -> Markup {
    let words = words.unwrap_or("the operator of this service");
    let link = match words.parse::<MailAddress>() {
        Ok(address) => Some(format!("mailto:{}", address.as_str())),
        Err(_) => (words.starts_with("https://") || words.starts_with("http://"))
            .then(|| words.to_owned()),
    };
    html! { @match link { Some(link) => a.words href=(link) { (words) }, None => (words) } }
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
        bounds.budget.budget_usd.map(|most| {
            format!("within {} {}", dollars(most), bounds.budget.budget_period.in_words())
        }),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
}
