//! An organization's Settings page. Its form carries the values that it showed, so saving it sends
//! only what the operator changed, and never undoes what has changed since it was opened.

use axum::Form;
use axum::http::{Method, StatusCode};
use maud::{Markup, html};
use serde_json::{Value, json};

use super::feedback::{Done, Problem};
use super::layout::{confirmed, day, shown_once};
use super::visit::{Member, Operator};
use super::{Fields, Page, budgets};

const SWITCHES: [(&str, &str); 3] = [
    ("sail", "Sail plan: its Sail keys are neither charged nor paced"),
    ("unmetered", "Unmetered: usage is recorded, and never charged"),
    ("suspended", "Suspended: every call is refused"),
];
const TIERS: [(&str, &str); 5] = [
    ("", "Earned by payments"),
    ("1", "Tier 1"),
    ("2", "Tier 2"),
    ("3", "Tier 3"),
    ("4", "Tier 4"),
];
const BOUNDS: [(&str, &str, &str); 4] = [
    ("models", "Models, with commas", "All"),
    ("requests_per_minute", "Requests a minute", "Default"),
    ("tokens_per_minute", "Tokens a minute", "Default"),
    ("budget_usd", "Budget in dollars", "None"),
];
/// Says that a plan which follows a lapsed one is meant to have no end.
const ENDLESS: &str = "endless";

/// The settings as a browser would send them from a form that nobody has touched.
fn as_fields(Member(visit, organization): &Member) -> Fields {
    let settings = &organization.settings;
    let now = visit.app.accounts.now();
    let switch = |is_on: bool| is_on.then(|| "on".to_owned());
    let bounds = &settings.bounds;
    let number = |size: u64| size.to_string();
    let fields = [
        ("name", Some(settings.name.clone())),
        ("plan", Some(organization.plan_at(now).to_owned())),
        ("plan_until", settings.plan_until.filter(|until| *until > now).map(|at| day(Some(at)))),
        ("tier_override", settings.tier_override.map(|tier| tier.number().to_string())),
        ("sail", switch(organization.has_sail_at(now))),
        ("unmetered", switch(settings.unmetered)),
        ("suspended", switch(settings.suspended)),
        ("models", bounds.models.as_ref().map(|models| models.join(", "))),
        ("requests_per_minute", bounds.requests_per_minute.map(number)),
        ("tokens_per_minute", bounds.tokens_per_minute.map(number)),
        ("budget_usd", bounds.budget.budget_usd.map(|most| most.to_string())),
        ("budget_period", Some(bounds.budget.budget_period.as_ref().to_owned())),
    ];
    fields.into_iter().map(|(name, text)| (name.to_owned(), text.unwrap_or_default())).collect()
}

/// What the admin API takes for a field. Text that is no number goes on, to be refused by name.
fn as_json(name: &str, text: &str) -> Value {
    match name {
        "name" | "plan" | "budget_period" => text.into(),
        "budget_usd" => budgets::amount_as_json(text),
        _ if SWITCHES.iter().any(|(switch, _)| *switch == name) => (!text.is_empty()).into(),
        _ if text.trim().is_empty() => Value::Null,
        "models" => text.split(',').map(str::trim).collect(),
        _ => text.trim().parse::<u64>().map_or_else(|_| text.into(), Value::from),
    }
}

/// The body of the `PATCH`, or the name of a setting that someone else has changed too.
fn changes<'a>(sent: &Fields, current: &'a Fields) -> Result<Value, &'a str> {
    let typed = |name: &str| super::sent(sent, name);
    let shown = |name: &str| typed(&format!("shown_{name}"));
    let is_edited = |name: &str| typed(name) != shown(name);
    let mut body = json!({});
    for (name, now) in current {
        // A plan and its end mean something only together.
        let is_meant = match name.as_str() {
            "plan" | "plan_until" => is_edited("plan") || is_edited("plan_until"),
            name => is_edited(name),
        };
        if is_meant && now != shown(name) && now != typed(name) {
            return Err(name);
        }
        // The form shows only the day of a plan's end, and saving it must not move the time.
        if is_edited(name) || (is_meant && name == "plan") {
            body[name] = as_json(name, typed(name));
        }
    }
    if sent.contains_key(ENDLESS) && is_edited("plan") && typed("plan_until").is_empty() {
        body["plan_until"] = Value::Null;
    }
    Ok(body)
}

pub async fn show(Operator(member): Operator<Member>) -> Page {
    page(&member, None)
}

fn page(member: &Member, link: Option<&str>) -> Page {
    let content = html! {
        @if let Some(link) = link {
            (shown_once("Send this link to the customer. It works once, within 7 days.", link))
        }
        section {
            h2 { "Customer sign-in" }
            p.quiet {
                "A link lets its holder manage this organization’s keys, and see its billing and "
                "usage, for 30 days."
            }
            div.row {
                form method="post" action=(member.url("links")) {
                    (member.0.stamp()) button { "Issue a link" }
                }
                form method="post" action=(member.url("links/revoke")) {
                    (member.0.stamp()) button.plain { "Sign everyone out" }
                }
            }
        }
        section { h2 { "Organization" } (form(member)) }
        section {
            h2 { "Erase" }
            p.quiet {
                "Revokes every key, and erases names, addresses, classifiers and requests. The \
                 amounts stay. This cannot be undone."
            }
            (confirmed(["Erase", "this organization"], &member.url("erase"),
                html! { button.danger { "Erase for good" } }))
        }
    };
    member.page("Settings", content)
}

fn form(member: &Member) -> Markup {
    let visit = &member.0;
    let fields = as_fields(member);
    let ended_at = member.1.settings.plan_until.filter(|until| *until <= visit.app.accounts.now());
    let is_on = |name: &str| {
        if visit.typed.is_empty() {
            !fields[name].is_empty()
        } else {
            visit.typed.contains_key(name)
        }
    };
    html! { form.stack method="post" action=(member.url("settings")) {
        (visit.stamp())
        @for (name, text) in &fields {
            @let name = format!("shown_{name}");
            input type="hidden" name=(name) value=(visit.typed(&name, text));
        }
        div.row {
            (visit.name_field("name", "Name", &fields["name"]))
            (visit.plan_field(&fields["plan"]))
            (visit.future_date_field("Plan ends", "plan_until", &fields["plan_until"]))
            (visit.choice_field(("tier_override", "Tier", &fields["tier_override"]), TIERS))
        }
        @if ended_at.is_some() { label.check {
            input type="checkbox" name=(ENDLESS);
            "No end: the last plan ran out on " (day(ended_at)) ", and the new one never does"
        } }
        @for (name, meaning) in SWITCHES { label.check {
            input type="checkbox" name=(name) checked[is_on(name)]; (meaning)
        } }
        p.quiet { "These bind every key of the organization. The limits are on engine models." }
        div.row { @for (name, label, unset) in BOUNDS {
            (visit.field(name, label, html! {
                input name=(name) value=(visit.typed(name, &fields[name])) placeholder=(unset);
            }))
        }
            (visit.choice_field(("budget_period", "Budget period", &fields["budget_period"]),
                budgets::periods()))
        }
        div { button { "Save" } }
    } }
}

async fn submit(member: Member, call: (Method, String, Value), done: Done) -> Page {
    member.submit(call, ("settings", done), async |member| page(&member, None)).await
}

pub async fn change(Operator(mut member): Operator<Member>, Form(mut sent): Form<Fields>) -> Page {
    if !member.0.is_first_sending(&mut sent, "These are the settings now.").await? {
        return page(&member, None);
    }
    let path = format!("/orgs/{}", member.1.id);
    match changes(&sent, &as_fields(&member)) {
        Ok(body) => {
            member.0.typed = sent;
            submit(member, (Method::PATCH, path, body), Done::Saved).await
        }
        Err(name) => {
            let problem = format!(
                "Nothing was saved: {name} has changed since the page was opened. These are the \
                 settings now."
            );
            member.0.problem = Some(Problem::new(StatusCode::CONFLICT, problem));
            page(&member, None)
        }
    }
}

pub async fn erase(Operator(member): Operator<Member>) -> Page {
    let call = (Method::DELETE, format!("/orgs/{}", member.1.id), json!({}));
    submit(member, call, Done::Erased).await
}

pub async fn issue_link(
    Operator(mut member): Operator<Member>,
    Form(mut sent): Form<Fields>,
) -> Page {
    if !member.0.is_first_sending(&mut sent, "A link is shown only once.").await? {
        return page(&member, None);
    }
    let path = format!("/orgs/{}/links", member.1.id);
    let link = member.0.change(Method::POST, &path, json!({})).await?;
    page(&member, link.as_ref().and_then(|link| link["url"].as_str()))
}

pub async fn revoke_links(
    Operator(mut member): Operator<Member>,
    Form(mut sent): Form<Fields>,
) -> Page {
    if !member.0.is_first_sending(&mut sent, "Press the button to do it again.").await? {
        return page(&member, None);
    }
    let path = format!("/orgs/{}/links", member.1.id);
    submit(member, (Method::DELETE, path, json!({})), Done::SessionsEnded).await
}
