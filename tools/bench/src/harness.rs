// SPDX-License-Identifier: MIT OR Apache-2.0

//! Builds `stbread`, runs programs and judges their figures.

use std::{
    ffi::OsStr,
    fmt, fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::Instant,
};

use anyhow::{ensure, Context, Result};
use nix::sys::{
    resource::{getrusage, UsageWho},
    time::TimeValLike,
};
use tempfile::TempDir;

pub const MIB: f64 = (1 << 20) as f64;

pub const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// A child's own peak counts its parent's at the fork, so a small program must start it.
pub const GNU_TIME: &str = "/usr/bin/time";

pub struct Bench {
    stbread: PathBuf,
    scratch: TempDir,
    missed: bool,
}

/// What one command takes.
#[derive(Clone, Copy)]
pub struct Cost {
    /// The wall time of the fastest run: noise only adds to it.
    pub seconds: f64,
    /// The least processor time of any run, in the program and in the kernel.
    pub cpu_seconds: f64,
    /// The largest resident size in the first run.
    pub peak_mib: f64,
}

impl Cost {
    /// One row of a table, with the processor's time.
    pub fn print_with_processor(self, name: &str) {
        println!("  {name:25} {self} {:6.2} s of processor", self.cpu_seconds);
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:8.3} s {:7.1} MiB", self.seconds, self.peak_mib)
    }
}

/// Installs Debian's `package` unless `command` is there.
pub fn need(command: &str, package: &str) -> Result<()> {
    let script = Path::new(ROOT).join("tools/toolchain/need.sh");
    let status = Command::new(script).args([command, package]).status()?;
    ensure!(status.success(), "cannot install {package}");
    Ok(())
}

/// GNU time would cut this to hundredths, which is a fifth of what ripgrep takes.
fn childrens_cpu_seconds() -> Result<f64> {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    Ok((usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6)
}

fn build_stbread() -> Result<PathBuf> {
    let output = Command::new(env!("CARGO"))
        .args(["build", "--release", "--locked", "-p", "stbread"])
        .arg("--message-format=json-render-diagnostics")
        .current_dir(ROOT)
        .stderr(Stdio::inherit())
        .output()?;
    ensure!(output.status.success(), "cannot build stbread");
    serde_json::Deserializer::from_slice(&output.stdout)
        .into_iter::<serde_json::Value>()
        .find_map(|message| Some(message.ok()?["executable"].as_str()?.into()))
        .context("cargo names no executable")
}

impl Bench {
    pub fn new() -> Result<Self> {
        need(GNU_TIME, "time")?;
        Ok(Self {
            stbread: build_stbread()?,
            scratch: TempDir::new()?,
            missed: false,
        })
    }

    /// A path in a folder that is removed at the end.
    pub fn scratch(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    pub fn stbread(&self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
        let mut command = Command::new(&self.stbread);
        command.args(args);
        command
    }

    /// Runs each command `rounds` times, in turn, so that all meet the same noise. They run in the
    /// scratch folder, and their output is thrown away. The first round finds the peaks. GNU time
    /// is left out of the others, as its own start is a fifth of a short run.
    pub fn measure<const N: usize>(
        &self,
        rounds: usize,
        commands: [&Command; N],
    ) -> Result<[Cost; N]> {
        let mut costs = [Cost {
            seconds: f64::INFINITY,
            cpu_seconds: f64::INFINITY,
            peak_mib: 0.0,
        }; N];
        let peak_file = self.scratch("peak");
        for round in 0..rounds {
            for (command, cost) in commands.iter().zip(&mut costs) {
                let mut timed = Command::new(command.get_program());
                if round == 0 {
                    timed = Command::new(GNU_TIME);
                    timed.args(["-f", "%M", "-o"]).arg(&peak_file);
                    timed.arg(command.get_program());
                }
                timed.args(command.get_args());
                timed.current_dir(&self.scratch).stdout(Stdio::null());
                let (start, cpu_before) = (Instant::now(), childrens_cpu_seconds()?);
                let output = timed.output()?;
                cost.seconds = cost.seconds.min(start.elapsed().as_secs_f64());
                let errors = String::from_utf8_lossy(&output.stderr);
                ensure!(output.status.success(), "{command:?} failed: {errors}");
                cost.cpu_seconds = cost.cpu_seconds.min(childrens_cpu_seconds()? - cpu_before);
                if round == 0 {
                    cost.peak_mib = fs::read_to_string(&peak_file)?.trim().parse::<f64>()? / 1024.0;
                }
            }
        }
        Ok(costs)
    }

    pub fn at_least(&mut self, what: &str, figure: f64, target: f64) {
        self.judge(what, figure, "at least", target, figure >= target);
    }

    pub fn at_most(&mut self, what: &str, figure: f64, target: f64) {
        self.judge(what, figure, "at most", target, figure <= target);
    }

    fn judge(&mut self, what: &str, figure: f64, bound: &str, target: f64, met: bool) {
        let verdict = if met { "met" } else { "MISSED" };
        println!("{verdict:>6}  {what}: {figure:.2} ({bound} {target})");
        self.missed |= !met;
    }

    pub fn has_missed(&self) -> bool {
        self.missed
    }
}
