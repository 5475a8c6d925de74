//! The choice of the key that a form's call is made with.

use maud::{Markup, html};
use weirgate_accounts::{Key, KeyId, KeyKind};

use super::layout::key_title;

/// A key that spends credits is offered unasked only where there has never been a test key.
pub fn usual_key(keys: &[Key], valid: &[&Key]) -> Option<KeyId> {
    let is_test = |key: &Key| key.kind == KeyKind::Test;
    let has_test_keys = keys.iter().any(is_test);
    valid.iter().find(|key| is_test(key) || !has_test_keys).map(|key| key.id)
}

/// If the chosen key is no longer valid, no other takes its place.
pub fn key_field(valid: &[&Key], chosen: Option<KeyId>) -> Markup {
    html! { label { "Key to charge" select name="key" required {
        @if valid.iter().all(|key| Some(key.id) != chosen) {
            option value="" selected { "Choose a key" }
        }
        @for key in valid {
            option value=(key.id) selected[Some(key.id) == chosen] { (key_title(key)) }
        }
    } } }
}
