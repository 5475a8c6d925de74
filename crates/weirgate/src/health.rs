//! Whether the parts of this node work.

use schemars::JsonSchema;
use serde::Serialize;
use weirgate_decide::Cascade;
use weirgate_limits::Scope;

use crate::app::App;

#[derive(Serialize, JsonSchema)]
pub struct Health {
    /// `ok` or `unavailable`.
    status: &'static str,
    pub store: bool,
    pub limits: bool,
    pub models: bool,
    draining: bool,
}

impl Health {
    pub fn is_ok(&self) -> bool {
        self.status == "ok"
    }

    pub async fn of(app: &App) -> Self {
        let books = async {
            let accounts = &app.accounts;
            tokio::try_join!(accounts.check_writable(), accounts.follow_changes())
        };
        let (books, limits) = tokio::join!(books, app.gate.limits.read_plan(Scope(0)));
        let store = books.is_ok() && app.gate.settler.is_writable();
        let limits = limits.is_ok();
        let models = app.cascade().is_none_or(Cascade::is_ready);
        let draining = app.is_draining();
        let status = if store && limits && models && !draining { "ok" } else { "unavailable" };
        Self { status, store, limits, models, draining }
    }
}
