//! Puts off Ctrl-C and its like while a file is being written.

use std::{mem::MaybeUninit, ptr};

/// The signals that arrive on this thread while it lives take effect when it is dropped.
pub(super) struct HeldSignals {
    before: MaybeUninit<libc::sigset_t>,
}

#[allow(unsafe_code)]
impl HeldSignals {
    pub(super) fn new() -> Self {
        let (mut all, mut before) = (MaybeUninit::zeroed(), MaybeUninit::zeroed());
        // SAFETY: both sets are valid to write, and `all` is filled before it is read.
        unsafe {
            libc::sigfillset(all.as_mut_ptr());
            libc::pthread_sigmask(libc::SIG_BLOCK, all.as_ptr(), before.as_mut_ptr());
        }
        Self { before }
    }
}

#[allow(unsafe_code)]
impl Drop for HeldSignals {
    fn drop(&mut self) {
        // SAFETY: `new` filled the set.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, self.before.as_ptr(), ptr::null_mut()) };
    }
}
