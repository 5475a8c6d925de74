//! Limits a call's cached count to what its organization has sent before, on any node.

use weirgate_api::ApiError;
use weirgate_engines::{Call, Counts, Prefixes};
use weirgate_limits::Scope;
use weirgate_meter::Ticket;

use crate::app::App;

/// A prompt that is still to be remembered, if its engine shares one cache among callers.
pub struct SentPrompt(Option<Prefixes>);

impl SentPrompt {
    pub async fn recall(app: &App, call: &mut Call, ticket: &Ticket) -> Result<Self, ApiError> {
        if !call.shares_a_cache() {
            return Ok(Self(None));
        }
        let catalog = app.catalog();
        // Boxed, since it runs once and every call would carry the room for it.
        let load = || Box::pin(app.accounts.prompt_hash_key());
        let prefixes = call.prefixes(catalog.prompt_hash_key.get_or_try_init(load).await?);
        let recalled =
            app.gate.limits.recall(Scope(ticket.tenant().organization), &prefixes.hashes()).await?;
        call.limit_cached(prefixes.own_part(&recalled));
        Ok(Self(Some(prefixes)))
    }

    /// Waits for the engine's own count. It comes before the answer's end, and so before the next
    /// turn.
    pub async fn remember(&mut self, counts: Counts, ticket: &Ticket) {
        let Some(prefixes) = self.0.take_if(|_| !counts.is_input_estimated) else { return };
        let marks = prefixes.to_remember(counts.input);
        if let Err(error) =
            ticket.gate().limits.remember(Scope(ticket.tenant().organization), &marks).await
        {
            tracing::warn!("{error}");
        }
    }
}
