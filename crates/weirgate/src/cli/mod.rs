//! The command line.

mod admin_call;
mod commands;
mod engines_check;
mod models;
mod store;
mod table;

use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use tokio::runtime::Builder;
use tracing_subscriber::EnvFilter;
use weirgate_accounts::AccountsError;
use weirgate_media::pdf::worker;

use crate::batch::{self, BatchError};
use crate::calls::Site;
use crate::config::{Config, ConfigError, core_count};
use crate::eval::{self, EvalError};
use crate::fit::{self, FitError};
use crate::learn::{self, LearnError};
use crate::server::data_folder::DataFolder;
use crate::server::{self, DEFAULT_ADDRESS, StartError};

/// Turns this machine into a metered inference API.
#[derive(Parser)]
#[command(name = "weirgate", version)]
struct Arguments {
    /// The TOML config file [default for the operator's commands: the one that the server used]
    #[arg(long, global = true, value_name = "FILE", env = "WEIRGATE_CONFIG")]
    config: Option<PathBuf>,
    /// Where the store is kept [default: the platform's data folder]
    #[arg(long, global = true, value_name = "DIR", env = "WEIRGATE_DATA_DIR")]
    data_dir: Option<PathBuf>,
    /// How to write the log
    #[arg(
        long,
        global = true,
        default_value = "text",
        env = "WEIRGATE_LOG_FORMAT",
        ignore_case = true
    )]
    log_format: LogFormat,
    /// Print JSON, for scripts
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

#[derive(Subcommand)]
enum Command {
    /// Run the server
    Serve {
        #[arg(
            long,
            value_name = "ADDR",
            default_value = DEFAULT_ADDRESS,
            env = "WEIRGATE_LISTEN"
        )]
        listen: String,
    },
    /// Teach a stored classifier from a CSV or JSONL file of labelled texts
    Learn(learn::Arguments),
    /// Run one request over a CSV or JSONL file, or over a folder of documents
    Batch(batch::Arguments),
    /// Measure accuracy and latency on a CSV or JSONL file of labelled cases
    Eval(eval::Arguments),
    /// Fit a profile for the configured models on .jsonl files of labelled cases
    Fit(fit::Arguments),
    #[command(flatten)]
    Admin(commands::AdminCommand),
    /// Work with the configured engines
    #[command(subcommand)]
    Engines(EnginesCommand),
    /// Copy the store to a new file; safe while a server runs
    Backup { file: PathBuf },
    /// Put a backup in place of the store, and keep the old one aside; stop the server first
    Restore { file: PathBuf },
    /// Work with the built-in models
    #[command(subcommand)]
    Models(models::ModelsCommand),
    /// Work with the store as a whole
    #[command(subcommand)]
    Store(store::StoreCommand),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

#[derive(Subcommand)]
enum EnginesCommand {
    /// Call each replica, and say what works and which flag is missing
    Check,
}

#[derive(Debug, thiserror::Error)]
enum CliError {
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    Start(#[from] StartError),
    #[error(transparent)]
    Accounts(#[from] AccountsError),
    #[error(transparent)]
    Learn(#[from] LearnError),
    #[error(transparent)]
    Batch(#[from] BatchError),
    #[error(transparent)]
    Eval(#[from] EvalError),
    #[error(transparent)]
    Fit(#[from] FitError),
    #[error(transparent)]
    Models(#[from] weirgate_nn::LoadError),
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    System(#[from] std::io::Error),
}

pub fn main() -> ExitCode {
    // The server starts itself this way for each PDF, with no config, log or threads.
    if std::env::args_os().skip(1).eq([worker::COMMAND]) {
        return worker::work().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    let arguments = Arguments::parse();
    // A check says everything in its report.
    let usual = if matches!(arguments.command, Command::Engines(_)) {
        "off"
    } else {
        "error,symphonia=off,weirgate=info"
    };
    let filter = EnvFilter::try_from_env("WEIRGATE_LOG").unwrap_or_else(|_| EnvFilter::new(usual));
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_target(false);
    let logs = logs
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal())
        .log_internal_errors(false);
    match arguments.log_format {
        LogFormat::Text => logs.init(),
        LogFormat::Json => logs.json().flatten_event(true).with_span_list(false).init(),
    }

    // On one core, a scheduler for several would only add hand-overs.
    let mut builder = if core_count().get() == 1 {
        Builder::new_current_thread()
    } else {
        Builder::new_multi_thread()
    };
    let finished = builder.enable_all().build().map_err(CliError::from).and_then(|runtime| {
        let output = runtime.block_on(run(arguments));
        // A model may still be loading, and is not worth waiting for.
        runtime.shutdown_background();
        Ok(std::io::stdout().write_all(output?.as_bytes())?)
    });
    match finished {
        Err(CliError::System(error)) if error.kind() == std::io::ErrorKind::BrokenPipe => {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("weirgate: {error}");
            ExitCode::FAILURE
        }
        Ok(()) => ExitCode::SUCCESS,
    }
}

fn printed(report: impl serde::Serialize + std::fmt::Display, json: bool) -> String {
    if json { format!("{:#}\n", serde_json::json!(report)) } else { report.to_string() }
}

/// Returns what to print.
async fn run(
    Arguments { config, data_dir, json, command, .. }: Arguments,
) -> Result<String, CliError> {
    let folder = || DataFolder::locate(data_dir.as_deref());
    let config_file = match command {
        Command::Admin(_)
        | Command::Engines(_)
        | Command::Store(_)
        | Command::Backup { .. }
        | Command::Restore { .. } => config.or(folder()?.remembered_config()),
        _ => config,
    };
    let config = Config::load(config_file.as_deref())?;
    let site = Site { config_file: config_file.clone(), data_dir: data_dir.clone() };
    match command {
        Command::Serve { listen } => {
            server::serve(config, config_file.as_deref(), &folder()?, &listen).await?;
            Ok(String::new())
        }
        Command::Learn(arguments) => Ok(printed(learn::run(&arguments, site).await?, json)),
        Command::Batch(arguments) => Ok(printed(batch::run(&arguments, site).await?, json)),
        Command::Eval(arguments) => Ok(printed(eval::run(&arguments, site).await?, json)),
        Command::Fit(arguments) => Ok(printed(fit::run(&arguments, &config).await?, json)),
        Command::Admin(command) => admin_call::run(command, config, &folder()?, json).await,
        Command::Engines(EnginesCommand::Check) => engines_check::run(&config).await,
        Command::Models(models::ModelsCommand::Pull) => models::pull(&config).await,
        Command::Store(command) => store::run(command, &config, &folder()?, json).await,
        Command::Backup { file } => store::back_up(&file, &config, &folder()?, json).await,
        Command::Restore { file } => store::restore(&file, &config, &folder()?, json).await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "weirgate", &mut script);
            Ok(String::from_utf8_lossy(&script).into_owned())
        }
    }
}
