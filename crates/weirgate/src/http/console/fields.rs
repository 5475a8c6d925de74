//! A form's fields, each with its own error beside it.

use std::time::Duration;

use maud::{Markup, html};

use super::feedback::Problem;
use super::layout::day;
use super::visit::Visit;

/// A browser scrolls to what has the focus, so an error is in view without any script.
pub fn alert(words: Option<impl maud::Render>) -> Markup {
    html! { @if let Some(words) = words {
        p #outcome .notice.bad role="alert" tabindex="-1" autofocus { (words) }
    } }
}

pub fn field(problem: Option<&Problem>, name: &str, label: &str, control: Markup) -> Markup {
    html! {
        div.field { label { (label) (control) } (alert(problem.and_then(|it| it.take_for(name)))) }
    }
}

/// As people write an amount, less the currency and the commas between thousands.
pub fn bare_amount(typed: &str) -> String {
    let bare = typed.trim().trim_start_matches("US").trim_start_matches('$');
    let bare = bare.trim_end_matches("USD").trim();
    // Any other comma may be a decimal one, and is left to be refused.
    let mut groups = bare.split('.').next().unwrap_or_default().split(',').skip(1);
    let has_thousands =
        groups.all(|it| it.len() == 3) && bare.rfind(',') < bare.find('.').or(Some(bare.len()));
    if has_thousands && !bare.starts_with('0') { bare.replace(',', "") } else { bare.to_owned() }
}

impl Visit {
    pub fn field(&self, name: &str, label: &str, control: Markup) -> Markup {
        field(self.problem.as_ref(), name, label, control)
    }

    /// What a refused form held, or else `usual`.
    pub fn typed<'a>(&'a self, name: &str, usual: &'a str) -> &'a str {
        self.typed.get(name).map_or(usual, String::as_str)
    }

    pub fn name_field(&self, name: &str, label: &str, usual: &str) -> Markup {
        let value = self.typed(name, usual);
        self.field(name, label, html! { input name=(name) value=(value) maxlength="200" required; })
    }

    pub fn dollars_field(&self, name: &str, label: &str, usual: &str) -> Markup {
        let value = self.typed(name, usual);
        self.field(
            name,
            label,
            html! { input name=(name) value=(value) inputmode="decimal" required; },
        )
    }

    /// A date stands for its start in UTC, so today is already past.
    pub fn future_date_field(&self, label: &str, name: &str, usual: &str) -> Markup {
        let tomorrow = day(self.app.accounts.now().checked_add(Duration::from_hours(24)).ok());
        let least = tomorrow.as_str().min(if usual.is_empty() { &tomorrow } else { usual });
        let control =
            html! { input type="date" name=(name) value=(self.typed(name, usual)) min=(least); };
        self.field(name, &format!("{label} (optional, 00:00 UTC)"), control)
    }

    /// Each option is its value and its words.
    pub fn choice_field<'a>(
        &self,
        (name, label, usual): (&str, &str, &str),
        options: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Markup {
        self.field(
            name,
            label,
            html! { select name=(name) { @for (value, words) in options {
                option value=(value) selected[value == self.typed(name, usual)] { (words) }
            } } },
        )
    }

    pub fn plan_field(&self, usual: &str) -> Markup {
        let catalog = self.app.catalog();
        self.choice_field(("plan", "Plan", usual), catalog.offer.plans.names().map(|it| (it, it)))
    }
}
