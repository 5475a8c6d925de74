//! The Weirgate server and its command line. `docs/architecture.md` shows how the parts fit.
#![forbid(unsafe_code)]

mod advisor;
pub mod app;
pub mod catalog;
pub mod cli;
pub mod config;
mod eval;
mod health;
pub mod http;
mod metrics;
mod models;
pub mod server;
