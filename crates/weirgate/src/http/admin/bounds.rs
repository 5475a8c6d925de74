//! Changes to the models and limits of a key or an organization.

use weirgate_accounts::Bounds;
use weirgate_api::{AUDIO_MODEL, ApiError, MODEL};

use super::input::{invalid, set};
use crate::config::Size;

/// A name that no model has would lock the key out of the one that was meant.
pub fn check_models(
    models: Option<&Option<Vec<String>>>,
    engine_models: &[String],
) -> Result<(), ApiError> {
    let known: Vec<&str> =
        [MODEL, AUDIO_MODEL].into_iter().chain(engine_models.iter().map(String::as_str)).collect();
    match models.into_iter().flatten().flatten().find(|name| !known.contains(&name.as_str())) {
        Some(name) => {
            let known = known.join(", ");
            Err(invalid("models", format_args!("unknown model {name:?}; expected any of {known}")))
        }
        None => Ok(()),
    }
}

/// `sizes` are the requests and the tokens of a minute.
pub fn apply(
    bounds: &mut Bounds,
    sizes: [Option<Option<Size>>; 2],
    models: Option<Option<Vec<String>>>,
) {
    let units = |size: Option<Size>| size.map(|size| size.0.get());
    let [requests, tokens] = sizes.map(|size| size.map(units));
    set(&mut bounds.requests_per_minute, requests);
    set(&mut bounds.tokens_per_minute, tokens);
    set(&mut bounds.models, models);
}
