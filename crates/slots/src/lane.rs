//! Places for work that runs beside the slots. No organization can hold them all.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;

use crate::{Queue, Slot, SlotError};

pub struct Lane {
    shared: Arc<Queue>,
    /// The queue of each organization that holds a place or waits for one.
    own: Mutex<HashMap<u64, Weak<Queue>>>,
    places_each: usize,
    wait: Duration,
}

/// Dropping it passes it on.
pub struct Place {
    _shared: Slot,
    _own: Slot,
}

impl Lane {
    /// An organization gets half of the places at most, and one at least.
    pub fn new(places: usize, wait: Duration) -> Self {
        let places_each = (places / 2).max(1);
        Self { shared: Queue::new(places), own: Mutex::default(), places_each, wait }
    }

    /// Only the wait for other organizations' work can time out: one's own is no overload.
    pub async fn enter(&self, organization: u64, request: u64) -> Result<Place, SlotError> {
        let queue = self.queue_of(organization);
        let own = queue.join(organization, request).await.map_err(|_| SlotError::Overloaded)?;
        match tokio::time::timeout(self.wait, self.shared.join(organization, request)).await {
            Ok(Ok(shared)) => Ok(Place { _shared: shared, _own: own }),
            _ => Err(SlotError::Overloaded),
        }
    }

    fn queue_of(&self, organization: u64) -> Arc<Queue> {
        let mut own = self.own.lock();
        own.get(&organization).and_then(Weak::upgrade).unwrap_or_else(|| {
            own.retain(|_, queue| queue.strong_count() > 0);
            let queue = Queue::new(self.places_each);
            own.insert(organization, Arc::downgrade(&queue));
            queue
        })
    }
}
