// SPDX-License-Identifier: GPL-2.0

//! A job that runs later, never while devices sleep, and never after its owner is gone.

use kernel::{
    prelude::*,
    sync::Arc,
    workqueue::{self, impl_has_work, new_work, Work, WorkItem},
};

use super::bindings;

/// What a [`Deferred`] runs.
pub(crate) trait Job: Send + Sync + 'static {
    /// Does the job, in process context.
    fn run(&self);
}

#[pin_data]
struct Item<T: Job> {
    #[pin]
    work: Work<Self>,
    job: Arc<T>,
}

impl_has_work! {
    impl{T: Job} HasWork<Self> for Item<T> { self.work }
}

impl<T: Job> WorkItem for Item<T> {
    type Pointer = Arc<Self>;

    fn run(this: Arc<Self>) {
        this.job.run();
    }
}

/// Runs a [`Job`] on request. Dropping it waits for the job, so the module cannot unload under it.
pub(crate) struct Deferred<T: Job>(Arc<Item<T>>);

impl<T: Job> Deferred<T> {
    /// Allocates all that [`Self::schedule`] needs.
    pub(crate) fn new(job: Arc<T>) -> Result<Self> {
        let item = pin_init!(Item {
            work <- new_work!("amd_stb"),
            job,
        });
        Ok(Self(Arc::pin_init(item, GFP_KERNEL)?))
    }

    /// Makes the job run at least once more.
    pub(crate) fn schedule(&self) {
        // An error means that it is queued already.
        let _ = workqueue::system_freezable().enqueue(self.0.clone());
    }
}

impl<T: Job> Drop for Deferred<T> {
    fn drop(&mut self) {
        // SAFETY: We hold a reference to the item, whose work is initialised. Flushing, unlike
        // cancelling, lets a queued run drop the reference that it holds.
        unsafe { bindings::flush_work(Work::raw_get(&raw const self.0.work)) };
    }
}
