//! `weirgate models`.

use weirgate_nn::Hub;

use super::CliError;
use crate::config::Config;

#[derive(clap::Subcommand)]
pub enum ModelsCommand {
    /// Download and check every configured model, for a machine that will have no network
    Pull,
}

pub async fn pull(config: &Config) -> Result<String, CliError> {
    let hub = Hub::from_env()?;
    for name in config.models.names.all() {
        hub.fetch(name).await?;
        tracing::info!("{name} is here");
    }
    Ok(format!(
        "The models are in {}. Copy that folder to another machine's cache, links included.\n",
        hub.cache_folder().display()
    ))
}
