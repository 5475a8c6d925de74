//! The threads that run forward passes.

use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

/// A job that has shared nothing for this long is serial for now, such as one that decodes a file.
const IDLE_SPIN: Duration = Duration::from_millis(2);
const IDLE_NAP: Duration = Duration::from_micros(200);

type Job = Box<dyn FnOnce() + Send>;

/// One pool of threads for all forward passes. A thread without a job of its own helps with the
/// others' layers, so a lone job uses every core.
///
/// Jobs wait outside rayon's queues. Inside them, a thread that waits for half of a layer could
/// steal a whole other job, and bury a short call under long ones again and again.
pub struct ComputePool {
    shared: Arc<Shared>,
    _threads: rayon::ThreadPool,
}

#[derive(Default)]
struct Shared {
    queue: Mutex<Queue>,
    woken: Condvar,
    /// Mirrors the queue's length, so that helping threads need not take its lock.
    queued_jobs: AtomicUsize,
    running_jobs: AtomicUsize,
}

#[derive(Default)]
struct Queue {
    jobs: VecDeque<Job>,
    closed: bool,
}

impl ComputePool {
    pub fn new(threads: NonZeroUsize) -> std::io::Result<Self> {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads.get())
            .thread_name(|index| format!("compute-{index}"))
            .build()
            .map_err(std::io::Error::other)?;
        let shared = Arc::new(Shared::default());
        let for_threads = Arc::clone(&shared);
        // A thread must be inside its loop before any job can be shared out.
        let started = Arc::new(std::sync::Barrier::new(threads.get()));
        pool.spawn_broadcast(move |_| {
            started.wait();
            for_threads.work();
        });
        Ok(Self { shared, _threads: pool })
    }

    /// Queues a job. The caller bounds how many are in flight. A panic ends only that job.
    pub fn spawn(&self, job: impl FnOnce() + Send + 'static) {
        let mut queue = self.shared.queue.lock();
        queue.jobs.push_back(Box::new(job));
        self.shared.queued_jobs.store(queue.jobs.len(), Ordering::Relaxed);
        self.shared.woken.notify_all();
    }
}

impl Drop for ComputePool {
    fn drop(&mut self) {
        self.shared.queue.lock().closed = true;
        self.shared.woken.notify_all();
    }
}

impl Shared {
    fn work(&self) {
        loop {
            self.help_others();
            let mut queue = self.queue.lock();
            if let Some(job) = queue.jobs.pop_front() {
                self.queued_jobs.store(queue.jobs.len(), Ordering::Relaxed);
                self.running_jobs.fetch_add(1, Ordering::Relaxed);
                drop(queue);
                // The job's owner learns of a panic when its result never arrives.
                let _ = catch_unwind(AssertUnwindSafe(job));
                self.running_jobs.fetch_sub(1, Ordering::Relaxed);
            } else if queue.closed {
                return;
            } else if self.running_jobs.load(Ordering::Relaxed) == 0 {
                self.woken.wait(&mut queue);
            }
        }
    }

    /// Stays awake while a job shares out work: a layer's step is shorter than waking a thread.
    fn help_others(&self) {
        let mut helped_at = Instant::now();
        while self.running_jobs.load(Ordering::Relaxed) > 0
            && self.queued_jobs.load(Ordering::Relaxed) == 0
        {
            if rayon::yield_now() == Some(rayon::Yield::Executed) {
                helped_at = Instant::now();
            } else if helped_at.elapsed() < IDLE_SPIN {
                std::thread::yield_now();
            } else {
                std::thread::sleep(IDLE_NAP);
            }
        }
    }
}
