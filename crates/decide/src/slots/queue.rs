//! Who gets the next free slot.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::oneshot;

/// Its length is bounded by the open requests, each of which waits for at most one call a slot.
pub struct Queue(Mutex<State>);

struct State {
    free_slots: usize,
    waiting: Rotation<Rotation<VecDeque<oneshot::Sender<Slot>>>>,
}

/// Whoever is served goes to the back.
type Rotation<T> = VecDeque<(u64, T)>;

/// The right to run. Dropping it passes it on.
pub struct Slot(Option<Arc<Queue>>);

impl Queue {
    pub fn new(slot_count: usize) -> Arc<Self> {
        Arc::new(Self(Mutex::new(State { free_slots: slot_count, waiting: Rotation::new() })))
    }

    pub fn join(self: &Arc<Self>, organization: u64, request: u64) -> oneshot::Receiver<Slot> {
        let (sender, receiver) = oneshot::channel();
        let mut state = self.0.lock();
        if state.free_slots > 0 {
            state.free_slots -= 1;
            drop(state);
            let _ = sender.send(Slot(Some(Arc::clone(self))));
        } else {
            entry(entry(&mut state.waiting, organization), request).push_back(sender);
        }
        receiver
    }

    /// The next waiting call. If there is none, the slot becomes free.
    fn next_or_free(&self) -> Option<oneshot::Sender<Slot>> {
        let mut state = self.0.lock();
        while let Some((organization, mut requests)) = state.waiting.pop_front() {
            while let Some((request, mut calls)) = requests.pop_front() {
                // Calls that were withdrawn do not use up their organization's turn.
                calls.retain(|call| !call.is_closed());
                let Some(next) = calls.pop_front() else { continue };
                if !calls.is_empty() {
                    requests.push_back((request, calls));
                }
                if !requests.is_empty() {
                    state.waiting.push_back((organization, requests));
                }
                return Some(next);
            }
        }
        state.free_slots += 1;
        None
    }
}

fn entry<T: Default>(rotation: &mut Rotation<T>, id: u64) -> &mut T {
    let index = rotation.iter().rposition(|(other, _)| *other == id).unwrap_or_else(|| {
        rotation.push_back((id, T::default()));
        rotation.len() - 1
    });
    &mut rotation[index].1
}

impl Drop for Slot {
    fn drop(&mut self) {
        let Some(queue) = self.0.take() else { return };
        while let Some(next) = queue.next_or_free() {
            match next.send(Slot(Some(Arc::clone(&queue)))) {
                Ok(()) => return,
                // The caller has just left. Disarm the slot, or dropping it would recurse.
                Err(mut unwanted) => unwanted.0 = None,
            }
        }
    }
}
