//! A semaphore whose waiters take turns: first by organization, and within one by request.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::oneshot;

/// Its length is bounded by its callers' open requests.
pub struct Queue(Mutex<State>);

struct State {
    slot_count: usize,
    taken_slots: usize,
    waiting: Rotation<Rotation<VecDeque<oneshot::Sender<Slot>>>>,
}

/// Whoever is served goes to the back.
type Rotation<T> = VecDeque<(u64, T)>;

/// The right to run. Dropping it passes it on.
pub struct Slot(Option<Arc<Queue>>);

impl Queue {
    pub fn new(slot_count: usize) -> Arc<Self> {
        Arc::new(Self(Mutex::new(State { slot_count, taken_slots: 0, waiting: Rotation::new() })))
    }

    /// A slot, if one is free. None is while anyone waits.
    pub fn try_take(self: &Arc<Self>) -> Option<Slot> {
        let mut state = self.0.lock();
        (state.taken_slots < state.slot_count && state.waiting.is_empty()).then(|| {
            state.taken_slots += 1;
            Slot(Some(Arc::clone(self)))
        })
    }

    /// Dropping the receiver leaves the queue.
    pub fn join(self: &Arc<Self>, organization: u64, request: u64) -> oneshot::Receiver<Slot> {
        let (sender, receiver) = oneshot::channel();
        {
            let waiting = &mut self.0.lock().waiting;
            let requests = entry(waiting, organization);
            // Those who left are at the front, and would pile up there while no slot is freed.
            while requests
                .front()
                .is_some_and(|(_, calls)| calls.iter().all(oneshot::Sender::is_closed))
            {
                requests.pop_front();
            }
            let calls = entry(requests, request);
            calls.retain(|call| !call.is_closed());
            calls.push_back(sender);
        }
        self.hand_out();
        receiver
    }

    /// Slots above a lower count end when their holders let go.
    pub fn resize(self: &Arc<Self>, slot_count: usize) {
        self.0.lock().slot_count = slot_count;
        self.hand_out();
    }

    pub fn taken_slots(&self) -> usize {
        self.0.lock().taken_slots
    }

    fn hand_out(self: &Arc<Self>) {
        while let Some(next) = self.take_for_next() {
            if let Err(mut unwanted) = next.send(Slot(Some(Arc::clone(self)))) {
                // The caller has just left. Dropping the slot as it is would recurse.
                unwanted.0 = None;
                self.0.lock().taken_slots -= 1;
            }
        }
    }

    fn take_for_next(&self) -> Option<oneshot::Sender<Slot>> {
        let mut state = self.0.lock();
        if state.taken_slots >= state.slot_count {
            return None;
        }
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
                state.taken_slots += 1;
                return Some(next);
            }
        }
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
        if let Some(queue) = self.0.take() {
            queue.0.lock().taken_slots -= 1;
            queue.hand_out();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn organizations_take_turns_and_so_do_their_requests() {
        let queue = Queue::new(1);
        let mut slot = queue.try_take().unwrap();
        let calls = [(1, 10), (1, 10), (1, 10), (1, 11), (2, 20), (2, 20)];
        let mut waiting: Vec<_> = calls
            .map(|(organization, request)| (request, queue.join(organization, request)))
            .into();
        let mut order = Vec::new();
        while !waiting.is_empty() {
            drop(slot);
            let index = waiting.iter().position(|(_, granted)| !granted.is_empty()).unwrap();
            let (request, mut granted) = waiting.remove(index);
            order.push(request);
            slot = granted.try_recv().unwrap();
        }
        assert_eq!(order, [10, 20, 11, 20, 10, 10]);
    }

    #[test]
    fn a_smaller_count_holds_once_slots_are_returned() {
        let queue = Queue::new(2);
        let first = queue.try_take();
        let _second = queue.try_take();
        let waiting = queue.join(1, 1);
        queue.resize(1);
        drop(first);
        assert!(waiting.is_empty());
        queue.resize(2);
        assert!(!waiting.is_empty());
    }
}
