// SPDX-License-Identifier: GPL-2.0

//! A call when the kernel panics, before pstore saves the log.

use kernel::{error::to_result, prelude::*, types::Opaque};

use super::bindings;

/// Hears of a panic, with interrupts off and the other CPUs stopped.
pub(crate) trait Witness: Send + 'static {
    /// Must not sleep, allocate or take a lock.
    fn panicked(&self);
}

#[repr(C)]
struct Block<T> {
    notifier: Opaque<bindings::notifier_block>,
    witness: T,
}

/// Keeps a [`Witness`] registered.
///
/// # Invariants
///
/// The block's `notifier` is on the panic chain, and only that chain's call uses its `witness`.
pub(crate) struct Notifier<T: Witness>(Pin<KBox<Block<T>>>);

// SAFETY: The block can be unregistered from any thread, and a `Witness` can be sent.
unsafe impl<T: Witness> Send for Notifier<T> {}

fn chain() -> *mut kernel::bindings::atomic_notifier_head {
    (&raw mut bindings::panic_notifier_list).cast()
}

impl<T: Witness> Notifier<T> {
    /// Registers `witness`.
    pub(crate) fn new(witness: T) -> Result<Self> {
        let notifier = Opaque::new(bindings::notifier_block {
            notifier_call: Some(Self::call),
            ..pin_init::zeroed()
        });
        let block = KBox::pin(Block { notifier, witness }, GFP_KERNEL)?;
        let whole = core::ptr::from_ref::<Block<T>>(&block).cast_mut();
        // SAFETY: The chain is the kernel's. The block starts with its notifier, which is
        // initialised and pinned, and `drop` unregisters it.
        to_result(unsafe { bindings::atomic_notifier_chain_register(chain(), whole.cast()) })?;
        // INVARIANT: Registered just above.
        Ok(Self(block))
    }

    /// # Safety
    ///
    /// The panic chain is calling `notifier`, which is that of a `Notifier<T>`.
    unsafe extern "C" fn call(
        notifier: *mut bindings::notifier_block,
        _event: usize,
        _message: *mut c_void,
    ) -> c_int {
        // SAFETY: `new` registered a pointer to the whole block, which lives until the chain has
        // let go of it. By the type invariant nobody else uses the witness, and one CPU alone
        // gets this far in a panic.
        unsafe { &(*notifier.cast::<Block<T>>()).witness }.panicked();
        bindings::NOTIFY_DONE as c_int
    }
}

impl<T: Witness> Drop for Notifier<T> {
    fn drop(&mut self) {
        // SAFETY: Registered, by the type invariant. The call waits for a running chain.
        unsafe { bindings::atomic_notifier_chain_unregister(chain(), self.0.notifier.get()) };
    }
}
