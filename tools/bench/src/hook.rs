// SPDX-License-Identifier: MIT OR Apache-2.0

//! What the hook before a sleep costs without emulation, against a program that does nothing.

use std::process::Command;

use anyhow::Result;

use crate::harness::{need, Bench};

/// In a namespace in which `/sys` is empty, so that nothing of this machine is touched.
fn apart(command: &Command) -> Command {
    let mut wrapped = Command::new("unshare");
    wrapped.args(["--map-root-user", "--mount", "sh", "-ec"]);
    wrapped.args([r#"mount -t tmpfs none /sys; exec "$@""#, "sh"]);
    wrapped.arg(command.get_program()).args(command.get_args());
    wrapped
}

pub fn run(bench: &mut Bench) -> Result<()> {
    need("unshare", "util-linux")?;
    let store = bench.scratch("store");
    std::fs::create_dir(&store)?;
    let mut hook = bench.stbread(["hook", "sleep", "--store"]);
    hook.arg(&store);
    let [nothing, hook] = bench.measure(20, [&apart(&Command::new("true")), &apart(&hook)])?;
    println!("{nothing}  true\n{hook}  hook sleep");
    let notes = std::fs::read_dir(store.join("notes"))?.count();
    anyhow::ensure!(notes > 0, "the hook wrote no note");
    let added_ms = (hook.seconds - nothing.seconds) * 1e3;
    bench.at_most("ms added, with the disk's syncs", added_ms, 50.0);
    Ok(())
}
