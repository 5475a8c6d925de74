//! Reads the config file again, and takes its engines, prices, plans and certificate: all or none.

use std::path::Path;

use super::listener::Tls;
use super::{StartError, check_plans, tls};
use crate::app::App;
use crate::catalog::Catalog;
use crate::config::{Config, secret_from_environment};

pub async fn reload(app: &App, config_file: Option<&Path>, tls: &Tls) {
    match try_reload(app, config_file, tls).await {
        Ok(()) => tracing::info!(
            "reloaded the engines, prices, plans and certificate; other settings need a restart"
        ),
        Err(error) => tracing::error!("nothing was reloaded: {error}"),
    }
}

async fn try_reload(app: &App, config_file: Option<&Path>, tls: &Tls) -> Result<(), StartError> {
    let config = Config::load(config_file)?;
    check_plans(&config, &app.accounts).await?;
    let catalog = Catalog::new(&config, secret_from_environment, Some(&app.catalog()))?;
    let acceptor = tls::acceptor(&config.server)?;
    if acceptor.is_some() != tls.read().is_some() {
        return Err(StartError::NeedsRestart("switching TLS on or off"));
    } else if config.decisions.engine != app.config.decisions.engine
        || config.decides_by_systemone() != app.config.decides_by_systemone()
    {
        return Err(StartError::NeedsRestart("changing the engine that decides"));
    }
    *tls.write() = acceptor;
    app.catalogs.send_replace(catalog);
    Ok(())
}
