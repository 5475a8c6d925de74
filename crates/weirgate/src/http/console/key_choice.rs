//! The choice of the key that a form's call is made with.

use maud::{Markup, html};
use weirgate_accounts::{Key, KeyId, KeyKind};

use super::layout::key_title;
use super::visit::Member;

pub struct KeyChoice {
    valid: Vec<Key>,
    pub chosen: Option<KeyId>,
}

impl KeyChoice {
    /// A key that spends credits is chosen unasked only where there has never been a test key.
    pub fn new(member: &Member, mut keys: Vec<Key>, typed: Option<&str>) -> Self {
        let is_test = |key: &Key| key.kind == KeyKind::Test;
        let (has_test_keys, now) = (keys.iter().any(is_test), member.0.app.accounts.now());
        keys.retain(|key| key.is_valid_at(now));
        let usual = keys.iter().find(|key| is_test(key) || !has_test_keys).map(|key| key.id);
        Self { chosen: typed.map_or(usual, |id| id.parse().ok()), valid: keys }
    }

    /// The end of a form. If the chosen key is no longer valid, no other takes its place.
    pub fn in_form(&self, member: &Member, purpose: &str, button: Markup) -> Markup {
        let (valid, chosen) = (&self.valid, self.chosen);
        let field = html! { label { "Key to charge" select name="key" required {
            @if valid.iter().all(|key| Some(key.id) != chosen) {
                option value="" selected { "Choose a key" }
            }
            @for key in valid {
                option value=(key.id) selected[Some(key.id) == chosen] { (key_title(key)) }
            }
        } } };
        html! { @if valid.is_empty() {
            p { a href=(member.url("keys")) { "Create a key" } " " (purpose) "." }
        } @else {
            div.row { (field) (member.0.stamp()) (button) }
        } }
    }
}
