// SPDX-License-Identifier: GPL-2.0

//! Read-only debugfs files whose contents are fixed at open.
//!
//! `kernel::debugfs` will not do: its files have no state per open, and no `owner`, so closing one
//! after `rmmod` can oops.

use core::{ops::Range, ptr};

use kernel::{
    error::from_result,
    prelude::*,
    sync::Arc,
    uaccess::{UserPtr, UserSlice},
};

use super::{bindings, compat, lend::Loan};

/// What an open file holds: bytes of its own, and then two spans of borrowed ones.
pub(crate) struct Contents {
    /// The start of the file.
    pub(crate) own: KVVec<u8>,
    /// The rest.
    pub(crate) borrowed: Option<(Loan, [Range<usize>; 2])>,
}

impl Contents {
    /// The longest unbroken run of bytes at `offset`. Empty at the end of the file.
    fn at(&self, mut offset: usize) -> &[u8] {
        let borrowed = self.borrowed.iter();
        let spans = borrowed.flat_map(|(loan, spans)| spans.clone().map(|span| loan.get(span)));
        for part in Iterator::chain([&self.own[..]].into_iter(), spans.flatten()) {
            match offset.checked_sub(part.len()) {
                Some(further) => offset = further,
                None => return &part[offset..],
            }
        }
        &[]
    }
}

impl From<KVVec<u8>> for Contents {
    fn from(own: KVVec<u8>) -> Self {
        Self {
            own,
            borrowed: None,
        }
    }
}

/// A file, and how to make its contents from a `T`.
pub(crate) struct File<T> {
    /// The file's name.
    pub(crate) name: &'static CStr,
    /// Called at each open.
    pub(crate) open: fn(&T) -> Result<Contents>,
}

/// A directory at the top of debugfs.
///
/// # Invariants
///
/// `dentry` is a directory that this value owns, or an error pointer. Each file in it has the
/// contents of `_data` as its private pointer, and a `&'static File<T>` as its auxiliary one.
pub(crate) struct Dir<T> {
    dentry: *mut bindings::dentry,
    _data: Arc<T>,
}

// SAFETY: A directory can be removed from any thread, and an `Arc<T>` can be sent given this bound.
unsafe impl<T: Send + Sync> Send for Dir<T> {}

impl<T: Send + Sync + 'static> Dir<T> {
    const OPERATIONS: &'static bindings::file_operations = &bindings::file_operations {
        owner: compat::THIS_MODULE,
        open: Some(Self::open),
        read: Some(read),
        llseek: Some(bindings::default_llseek),
        release: Some(release),
        ..pin_init::zeroed()
    };

    /// Creates the directory. As is usual with debugfs, a failure only means that it is not there.
    pub(crate) fn new(name: &CStr, data: Arc<T>, files: &'static [File<T>]) -> Self {
        // SAFETY: `name` is a C string, and a null parent is the root.
        let dentry = unsafe { bindings::debugfs_create_dir(name.as_char_ptr(), ptr::null_mut()) };
        for file in files {
            // SAFETY: The name is a C string, the parent may be an error pointer, the operations
            // are static, and the two other pointers are those that `open` expects.
            unsafe {
                bindings::debugfs_create_file_full(
                    file.name.as_char_ptr(),
                    // Lockdown refuses any file with a write bit.
                    0o400,
                    dentry,
                    Arc::as_ptr(&data).cast_mut().cast(),
                    ptr::from_ref(file).cast(),
                    Self::OPERATIONS,
                )
            };
        }
        // INVARIANT: Created just above.
        Self {
            dentry,
            _data: data,
        }
    }

    /// # Safety
    ///
    /// debugfs is opening `file` on `inode`, which is a file of a `Dir<T>`.
    unsafe extern "C" fn open(inode: *mut bindings::inode, file: *mut bindings::file) -> c_int {
        // SAFETY: By the type invariant these are a `T` and a `File<T>`. debugfs holds off the
        // directory's removal, and so the drop of `_data`, until we return.
        let (data, kind) = unsafe {
            (
                &*(*inode).i_private.cast::<T>(),
                &*bindings::debugfs_get_aux(file).cast::<File<T>>(),
            )
        };
        from_result(|| {
            let contents = KBox::new((kind.open)(data)?, GFP_KERNEL)?;
            // SAFETY: Nobody else can see `file` while it is being opened.
            unsafe { (*file).private_data = KBox::into_raw(contents).cast() };
            Ok(0)
        })
    }
}

impl<T> Drop for Dir<T> {
    fn drop(&mut self) {
        // SAFETY: By the type invariant this is our directory or an error pointer, which the callee
        // ignores. It waits for running calls, and after it only `release` is called.
        unsafe { bindings::debugfs_remove(self.dentry) };
    }
}

/// # Safety
///
/// `file` was opened by [`Dir::open`] and is not yet released. `offset` is valid and ours alone.
unsafe extern "C" fn read(
    file: *mut bindings::file,
    to: *mut c_char,
    len: usize,
    offset: *mut bindings::loff_t,
) -> isize {
    // SAFETY: By this function's contract. The contents never change after open.
    let (contents, offset) = unsafe { (&*(*file).private_data.cast::<Contents>(), &mut *offset) };
    let mut writer = UserSlice::new(UserPtr::from_ptr(to.cast()), len).writer();
    from_result(|| {
        let start = usize::try_from(*offset)?;
        let mut done = 0;
        // No overflow: `done` grows only while `start + done` is within the contents.
        while let written @ 1.. = writer.write_slice_partial(contents.at(start + done), 0)? {
            done += written;
        }
        *offset += done as bindings::loff_t;
        Ok(done as isize)
    })
}

/// # Safety
///
/// `file` was opened by [`Dir::open`], and this is the last call on it.
unsafe extern "C" fn release(_inode: *mut bindings::inode, file: *mut bindings::file) -> c_int {
    // SAFETY: By this function's contract this is the box that `open` left, and is not used again.
    drop(unsafe { KBox::from_raw((*file).private_data.cast::<Contents>()) });
    0
}

/// Whether debugfs has `file` in its top-level directory `dir`, mounted or not.
pub(crate) fn exists(dir: &CStr, file: &CStr) -> bool {
    // SAFETY: The name is a C string, and a null parent is the root.
    let dir = unsafe { bindings::debugfs_lookup(dir.as_char_ptr(), ptr::null_mut()) };
    if dir.is_null() {
        return false;
    }
    // SAFETY: The name is a C string, and we hold a reference to `dir`.
    let file = unsafe { bindings::debugfs_lookup(file.as_char_ptr(), dir) };
    // SAFETY: This drops the references that the lookups took; `dput` ignores null.
    unsafe {
        bindings::dput(file);
        bindings::dput(dir);
    }
    !file.is_null()
}
