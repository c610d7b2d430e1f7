// SPDX-License-Identifier: MIT OR Apache-2.0

//! Calls libva from two threads, as a player would. The guest has no GPU, so there is no display,
//! and each call returns `VA_STATUS_ERROR_INVALID_DISPLAY`.

use std::{
    ffi::{c_int, c_uint, c_void},
    ptr::null_mut,
    thread,
    time::Duration,
};

const FRAMES: usize = 5;

#[link(name = "libva.so.2", modifiers = "+verbatim")]
unsafe extern "C" {
    fn vaInitialize(display: *mut c_void, major: &mut c_int, minor: &mut c_int) -> c_int;
    fn vaBeginPicture(display: *mut c_void, context: c_uint, surface: c_uint) -> c_int;
    fn vaEndPicture(display: *mut c_void, context: c_uint) -> c_int;
    fn vaSyncSurface(display: *mut c_void, surface: c_uint) -> c_int;
    fn vaTerminate(display: *mut c_void) -> c_int;
}

fn each_frame(name: &str, work: fn()) -> thread::JoinHandle<()> {
    let frames = move || {
        for _ in 0..FRAMES {
            work();
            thread::sleep(Duration::from_millis(16));
        }
    };
    let builder = thread::Builder::new().name(name.into());
    builder.spawn(frames).expect("a thread")
}

fn main() {
    // SAFETY: each of these functions returns at once if its display is null.
    unsafe {
        println!("{}", vaInitialize(null_mut(), &mut 0, &mut 0));
        let decode = each_frame("decode", || {
            vaBeginPicture(null_mut(), 0, 0);
            vaEndPicture(null_mut(), 0);
        });
        let present = each_frame("present", || {
            vaSyncSurface(null_mut(), 0);
        });
        decode.join().and(present.join()).expect("no panic");
        vaTerminate(null_mut());
    }
}
