//! The whole server, in process: real routes, limits and store, with fake models and a fake clock.

mod admin;
mod billing;
mod bounds;
mod capabilities;
mod classifiers;
mod command_line;
mod compatible;
mod confinement;
mod console;
mod consultation;
mod decision_servers;
mod examples;
mod gateway;
mod harness;
mod media;
mod pdf;
mod rate_limits;
mod rows;
mod shop;
mod slots;
mod store_faults;
mod stored_formats;
mod stores;
mod validation;
