//! An admitted call. It is settled exactly once, however it ends.

use std::sync::Arc;

use tokio::sync::oneshot;
use weirgate_accounts::{CallId, CallRecord, Caller, KeyId, OrganizationId, Outcome};
use weirgate_decide::Session;

use super::price::{Payer, Price, Tokens};
use super::settler::{Entry, Room};
use crate::app::App;
use crate::error::ApiError;

/// Owns the call's holds. axum drops a handler when its client leaves, so dropping it settles too.
pub struct Ticket {
    app: Arc<App>,
    id: CallId,
    organization_id: OrganizationId,
    key_id: KeyId,
    price: Price,
    payer: Payer,
    /// `None` once it is settled.
    room: Option<Room>,
}

impl Ticket {
    pub(super) fn new(
        app: Arc<App>,
        caller: &Caller,
        id: CallId,
        price: Price,
        payer: Payer,
        room: Room,
    ) -> Self {
        let (organization_id, key_id) = (caller.organization.id, caller.key.id);
        Self { app, id, organization_id, key_id, price, payer, room: Some(room) }
    }

    /// The built-in models, for this call.
    pub fn session(&self) -> Result<Session<'_>, ApiError> {
        let decider = self.app.decider.as_ref().ok_or(ApiError::ModelUnavailable)?;
        Ok(decider.session(self.organization_id.0.cast_unsigned())?)
    }

    /// Waits for the ledger. If that fails, the call costs nothing and must not be answered.
    pub(super) async fn complete(mut self, used: Tokens) -> Result<(), ApiError> {
        self.settle(Outcome::Completed, used).await.map_err(|_| ApiError::StoreUnavailable)
    }

    /// Waits too, so that a retry finds the holds released.
    pub(super) async fn fail(mut self, error: ApiError) -> ApiError {
        let _ = self.settle(Outcome::Failed, Tokens::default()).await;
        error
    }

    fn settle(&mut self, outcome: Outcome, used: Tokens) -> oneshot::Receiver<()> {
        let (recorded, receipt) = oneshot::channel();
        if let Some(room) = self.room.take() {
            let record = CallRecord {
                id: self.id,
                organization_id: self.organization_id,
                key_id: self.key_id,
                model: Arc::clone(&self.price.model),
                outcome,
                estimated: false,
                usage: self.payer.usage(&self.price, used),
            };
            self.app.settler.submit(Entry {
                record,
                payer: self.payer,
                recorded: Some(recorded),
                _room: room,
            });
        }
        receipt
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        if self.room.is_some() {
            drop(self.settle(Outcome::Abandoned, Tokens::default()));
        }
    }
}
