//! What a server does between requests.

use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinSet;
use tokio::time::sleep;
use weirgate_accounts::CACHE_STALENESS_BOUND;
use weirgate_limits::Scope;

use super::store_care::ago;
use crate::app::App;

const LIMITS_CHECK_INTERVAL: Duration = Duration::from_secs(5);
const REFUSALS_INTERVAL: Duration = Duration::from_millis(500);
const ERASING_INTERVAL: Duration = Duration::from_mins(5);
/// Upkeep commits in steps, so the next round goes on where one was given up.
const UPKEEP_DEADLINE: Duration = Duration::from_mins(30);

/// The work stops when the set is dropped.
pub async fn start(app: &Arc<App>) -> JoinSet<()> {
    // A status that went stale while the server was down must not refuse the first calls. The
    // others are still good, and are synchronized once the server is listening.
    let nearly_stale = app.accounts.rules().status_lifetime.saturating_sub(billing_interval(app));
    synchronize_billing(app, nearly_stale).await;
    let mut tasks = JoinSet::new();
    tasks.spawn(load_models(Arc::clone(app)));
    tasks.spawn(follow_changes(Arc::clone(app)));
    tasks.spawn(watch_limits(Arc::clone(app)));
    tasks.spawn(keep_books(Arc::clone(app)));
    tasks.spawn(erase_unused_examples(Arc::clone(app)));
    tasks.spawn(watch_engines(Arc::clone(app)));
    tasks.spawn(save_refusals(Arc::clone(app)));
    tasks
}

async fn save_refusals(app: Arc<App>) {
    loop {
        sleep(REFUSALS_INTERVAL).await;
        if let Err(error) = app.accounts.save_refusals().await {
            tracing::warn!("some refused requests were not recorded: {error}");
        }
    }
}

async fn watch_engines(app: Arc<App>) {
    let mut catalogs = app.catalogs.subscribe();
    loop {
        let catalog = Arc::clone(&catalogs.borrow_and_update());
        let _watchers: JoinSet<()> = catalog
            .engines
            .values()
            .map(|served| Arc::clone(&served.engine).watch_health())
            .collect();
        if catalogs.changed().await.is_err() {
            return;
        }
    }
}

async fn load_models(app: Arc<App>) {
    crate::models::load_for_serving(app.cascade()).await;
    if let Ok(classifiers) = app.classifiers()
        && let Err(error) = classifiers.refit_outdated().await
    {
        tracing::warn!("outdated classifiers are left until they are used: {error}");
    }
}

/// A change erases what it replaces, so this finds only what a crash or an outage left.
async fn erase_unused_examples(app: Arc<App>) {
    loop {
        if let Err(error) = app.accounts.erase_unused_classifier_files().await {
            tracing::error!("unused examples were not erased: {error}");
        }
        sleep(ERASING_INTERVAL).await;
    }
}

async fn follow_changes(app: Arc<App>) {
    loop {
        sleep(CACHE_STALENESS_BOUND / 3).await;
        // A request that finds the cache stale tries again itself, and reports the failure.
        let _ = app.accounts.keep_current().await;
    }
}

/// A load balancer sends no call to a node that is not ready, so no call would report the cause.
async fn watch_limits(app: Arc<App>) {
    let mut was_working = true;
    loop {
        match app.gate.limits.read_plan(Scope(0)).await {
            Err(error) if std::mem::take(&mut was_working) => tracing::error!("{error}"),
            Ok(_) if !std::mem::replace(&mut was_working, true) => {
                tracing::info!("the limits store answers again")
            }
            _ => {}
        }
        sleep(LIMITS_CHECK_INTERVAL).await;
    }
}

async fn keep_books(app: Arc<App>) {
    loop {
        synchronize_billing(&app, Duration::ZERO).await;
        let expiring = async {
            app.accounts.expire_calls(ago(&app.accounts, app.config.store.keep_calls)).await?;
            app.accounts.expire_post().await
        };
        if let Err(error) = app.accounts.within(UPKEEP_DEADLINE, expiring).await {
            tracing::error!("old calls were not expired: {error}");
        }
        sleep(billing_interval(&app)).await;
    }
}

/// Every status is renewed before it can go stale.
fn billing_interval(app: &App) -> Duration {
    let half_lifetime = app.accounts.rules().status_lifetime / 2;
    half_lifetime.clamp(Duration::from_secs(1), Duration::from_hours(1))
}

async fn synchronize_billing(app: &App, older_than: Duration) {
    let synchronizing = app.accounts.synchronize_billing(ago(&app.accounts, older_than));
    if let Err(error) = app.accounts.within(UPKEEP_DEADLINE, synchronizing).await {
        tracing::error!("billing was not synchronized: {error}");
    }
}
