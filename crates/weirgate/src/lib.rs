//! The Weirgate server and its command line. `docs/architecture.md` shows how the parts fit.
#![forbid(unsafe_code)]

pub mod app;
mod batch;
mod calls;
mod catalog;
pub mod cli;
pub mod config;
mod deciding_engine;
mod eval;
mod fit;
mod health;
pub mod http;
mod learn;
mod metrics;
mod models;
mod rows;
pub mod server;
