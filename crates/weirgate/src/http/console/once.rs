//! A form has its effect once, however often a reload or a second press sends it.
//!
//! Each rendering of a form carries a stamp: its time and a random number. The store remembers the
//! stamp together with what was filled in, so a form that is sent again with other values counts.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use axum::http::StatusCode;
use jiff::Timestamp;
use maud::{Markup, html};
use weirgate_accounts::Secret;
use weirgate_api::ApiError;

use super::feedback::Problem;
use super::visit::Visit;

const STAMP: &str = "stamp";
/// The store forgets a form after this, so an older one is not taken.
const FORM_LIFETIME: Duration = Duration::from_hours(24);

fn rendered_at(stamp: &[u8]) -> Option<Timestamp> {
    let (second, _) = str::from_utf8(stamp).ok()?.split_once('.')?;
    Timestamp::from_second(second.parse().ok()?).ok()
}

impl Visit {
    pub fn stamp(&self) -> Markup {
        let second = self.app.accounts.now().as_second();
        let random = rand::random::<u128>();
        html! { input type="hidden" name=(STAMP) value=(format!("{second}.{random:x}")); }
    }

    /// Takes the stamp out of `fields`. If the form must have no effect, this is false and sets a
    /// [`Self::problem`], which for a repeat ends with `advice`.
    pub async fn is_first_sending(
        &mut self,
        fields: &mut HashMap<String, impl AsRef<[u8]>>,
        advice: &str,
    ) -> Result<bool, ApiError> {
        // Without a stamp it came from no page, and so from no reload.
        let Some(stamp) = fields.remove(STAMP) else { return Ok(true) };
        let now = self.app.accounts.now();
        let expires_at = rendered_at(stamp.as_ref())
            .filter(|at| at.duration_since(now).unsigned_abs() < FORM_LIFETIME)
            .and_then(|at| at.checked_add(FORM_LIFETIME).ok());
        let problem = match expires_at {
            None => "That page was more than a day old, so nothing was done.".to_owned(),
            Some(expires_at) => {
                let values =
                    fields.iter().map(|(name, value)| (name, Secret::hash_bytes(value.as_ref())));
                let (stamp, values) =
                    (Secret::hash_bytes(stamp.as_ref()), values.collect::<BTreeMap<_, _>>());
                let hash = Secret::hash(&format!("{stamp:?}{values:?}"));
                if self.app.accounts.note_form(&self.viewer, hash, expires_at).await? {
                    return Ok(true);
                }
                format!("This form was sent before, so nothing was done again. {advice}")
            }
        };
        self.problem = Some(Problem::new(StatusCode::CONFLICT, problem));
        Ok(false)
    }
}
