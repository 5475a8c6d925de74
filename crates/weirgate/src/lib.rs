//! The Weirgate server and its command line. `docs/architecture.md` shows how the parts fit.
#![forbid(unsafe_code)]

mod admin;
mod advisor;
pub mod app;
pub mod catalog;
pub mod cli;
pub mod config;
mod console;
mod decisions;
mod error;
mod eval;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod observe;
mod openapi;
mod pipeline;
pub mod routes;
pub mod server;
mod wire;
