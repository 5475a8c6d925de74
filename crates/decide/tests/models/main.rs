//! The capabilities on the default models, and the cascade and the fitting on fakes.

mod cascade;
mod documents;
mod faults;
mod fitting;
mod foreign;
mod languages;
mod mail;
mod personal;
mod questions;
mod ranking;
mod schemas;
mod tables;
mod teaching;
mod values;

use std::num::NonZeroUsize;
use std::time::Duration;

use tokio::sync::OnceCell;
use weirgate_decide::*;
use weirgate_nn::ComputePool;

fn cascade_without_tiers(names: Option<&ModelNames>, calibration: &Calibration) -> Cascade {
    let count = NonZeroUsize::new(2).unwrap();
    let slots = Slots::new(count, Duration::from_hours(1), ComputePool::new(count).unwrap());
    Cascade::new(slots, Models::new(names), calibration)
}

/// A request to the default models, as a server makes it.
async fn inquiry() -> Inquiry<'static> {
    static CASCADE: OnceCell<Cascade> = OnceCell::const_new();
    let load = async || {
        let names = ModelNames::default();
        let cascade = cascade_without_tiers(Some(&names), &Calibration::in_use(&names, None));
        let models = cascade.models();
        tokio::try_join!(models.load(Group::Networks), models.load(Group::SpanFinders)).unwrap();
        cascade.then(NetworksTier::default(), 0.0)
    };
    Inquiry::new(CASCADE.get_or_init(load).await, 1)
}

fn labels(names: &[&str]) -> Vec<Label> {
    names
        .iter()
        .map(|name| Label { name: (*name).to_owned(), description: String::new() })
        .collect()
}

/// Distinct sentences about nothing much.
fn filler(characters: usize) -> String {
    let subjects = [
        "The gardening club", "Our choir", "The library", "A neighbour", "The school", "My aunt",
        "The museum",
    ];
    let doings = [
        "met in the hall", "planted tulips", "held a quiz", "painted the fence", "baked bread",
        "went for a walk",
    ];
    let sentence =
        |n: usize| format!("{} {} in week {}. ", subjects[n % 7], doings[n % 6], n / 3 + 1);
    let mut text = String::new();
    for n in 0.. {
        if text.len() >= characters {
            break;
        }
        text += &sentence(n);
    }
    text
}
