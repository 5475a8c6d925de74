//! The capabilities on the default models.

mod documents;
mod faults;

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::OnceCell;
use weirgate_decide::*;
use weirgate_nn::{ComputePool, Hub};

async fn session() -> Session<'static> {
    static DECIDER: OnceCell<Decider> = OnceCell::const_new();
    let load = async || {
        let count = NonZeroUsize::new(2).unwrap();
        let decider = Decider::new(Slots::new(
            count,
            Duration::from_hours(1),
            ComputePool::new(count).unwrap(),
        ));
        let (hub, names) = (Hub::from_env().unwrap(), ModelNames::default());
        let (networks, readers) =
            tokio::join!(BuiltinNetworks::load(&hub, &names), BuiltinReaders::load(&hub, &names));
        decider.provide(Arc::new(networks.unwrap()));
        decider.provide_readers(Arc::new(readers.unwrap()));
        decider
    };
    DECIDER.get_or_init(load).await.session(1).unwrap()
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
