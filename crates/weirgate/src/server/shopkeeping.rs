//! The shop's work between requests. Each kind has its own loop, so that a silent mail server holds
//! up no charge.

use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinSet;
use weirgate_shop::ShopError;

use crate::app::App;

const PAUSE: Duration = Duration::from_millis(500);
/// A round that hangs on the store is given up. All of its work can be done again.
const ROUND_DEADLINE: Duration = Duration::from_mins(30);

#[derive(Clone, Copy)]
enum Duty {
    Cards,
    Notices,
    Mails,
    Webhooks,
}

/// Links in mails lead to `origin`.
pub fn start(app: &Arc<App>, origin: &str, tasks: &mut JoinSet<()>) {
    let of_post = app.post.iter().flat_map(|_| [Duty::Notices, Duty::Mails, Duty::Webhooks]);
    for duty in app.till.iter().map(|_| Duty::Cards).chain(of_post) {
        tasks.spawn(repeat(Arc::clone(app), duty, origin.to_owned()));
    }
}

async fn round(app: &App, duty: Duty, origin: &str) -> Result<(), ShopError> {
    match (duty, &app.till, &app.post) {
        (Duty::Cards, Some(till), _) => till.tend(&app.catalog().prices).await,
        (Duty::Notices, _, Some(post)) => post.collect().await,
        (Duty::Mails, _, Some(post)) => post.send_mails(origin).await,
        (Duty::Webhooks, _, Some(post)) => post.send_webhooks().await,
        _ => Ok(()),
    }
}

async fn repeat(app: Arc<App>, duty: Duty, origin: String) {
    let mut last_failure = None;
    loop {
        let outcome = tokio::time::timeout(ROUND_DEADLINE, round(&app, duty, &origin)).await;
        let failure = outcome.ok().and_then(Result::err).map(|error| error.to_string());
        // An outage is told once, and not twice a second.
        if let Some(failure) = failure.as_ref().filter(|_| failure != last_failure) {
            tracing::error!("{failure}");
        }
        last_failure = failure;
        tokio::time::sleep(PAUSE).await;
    }
}
