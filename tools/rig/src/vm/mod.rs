// SPDX-License-Identifier: MIT OR Apache-2.0

//! A virtual machine whose SMU is the model.

mod acpi;
mod buttons;
mod device;
mod disk;
mod drives;
mod image;
mod libva;
mod qemu;
mod shell;

pub use disk::{Disk, Root};
pub use image::{build_release_stbread, build_stbread, repository, Image};
pub use shell::Output;

use crate::model::{Config, Dram, Smu, Soc};
use anyhow::{ensure, Context, Result};
use buttons::Buttons;
use drives::Drives;
use qemu::Qemu;
use shell::Shell;
use std::os::unix::net::UnixListener;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::thread;
use std::time::{Duration, Instant};

/// How often the firmware acts while the guest leaves it alone.
const FIRMWARE_PERIOD: Duration = Duration::from_millis(2);

/// What marks a kernel log line as a fault of the kernel or a module.
const SPLATS: [&str; 9] = [
    "WARNING:",
    "BUG",
    "Oops",
    "Call Trace:",
    "rust_kernel: panicked",
    "refusing to freeze",
    "conflicting memory types",
    "freeing invalid memtype",
    "sanity check",
];

/// What is fixed for the life of a guest.
#[derive(Clone, Copy, Debug)]
pub struct Machine {
    /// The SoC.
    pub soc: Soc,
    /// The number of CPUs. More than one is slow on a busy host, where they wait for each other.
    pub cpus: u8,
    /// More for the kernel's command line.
    pub kernel_arguments: &'static str,
    /// Whether the kernel's whole log goes to standard error as it is written.
    pub show_console: bool,
    /// Whether its firmware is OVMF, which has EFI variables and takes longer to boot.
    pub is_uefi: bool,
}

impl From<Soc> for Machine {
    fn from(soc: Soc) -> Self {
        Self {
            soc,
            cpus: 1,
            kernel_arguments: "",
            show_console: false,
            is_uefi: false,
        }
    }
}

#[derive(Clone)]
struct SharedSmu {
    smu: Arc<Mutex<Smu>>,
    epoch: Instant,
}

impl SharedSmu {
    /// The model, brought up to the present.
    fn lock(&self) -> MutexGuard<'_, Smu> {
        let mut smu = self.smu.lock().unwrap_or_else(PoisonError::into_inner);
        smu.advance(self.epoch.elapsed());
        smu
    }
}

/// A running guest. Its commands start in a folder that holds `amd_pmc.ko`, `amd_stb.ko` and
/// `ryzen_smu.ko`, none of them loaded.
pub struct Guest {
    smu: SharedSmu,
    shell: Shell,
    buttons: Arc<Buttons>,
    qemu: Qemu,
    machine: Machine,
    drives: Arc<Drives>,
}

impl Guest {
    /// Builds what has changed, and boots.
    pub fn boot(machine: impl Into<Machine>, config: Config) -> Result<Self> {
        Self::start_machine(machine.into(), config, Image::get()?, None)
    }

    /// As [`Self::boot`], with one more program. It may need no library that `stbread` does not.
    pub fn boot_with_program(
        machine: impl Into<Machine>,
        config: Config,
        program: &Path,
    ) -> Result<Self> {
        let name = program.file_name().context("a program has a name")?;
        let mut image = Image::get()?.clone();
        let bytes = image::without_debug_info(program)?;
        image.files.insert(Path::new("bin").join(name), bytes);
        Self::start_machine(machine.into(), config, &image, None)
    }

    /// Boots Debian with systemd, from a disk that outlives a reset. Scripts run in bash, once
    /// every unit has started.
    pub fn boot_systemd(machine: impl Into<Machine>, config: Config, disk: &Disk) -> Result<Self> {
        Self::start_machine(machine.into(), config, Image::get()?, Some(disk))
    }

    fn start_machine(
        machine: Machine,
        config: Config,
        image: &Image,
        disk: Option<&Disk>,
    ) -> Result<Self> {
        let drives = Drives::new(image, disk, machine.is_uefi)?;
        let (guest, ()) = Self::switch_on(machine, config, image, drives.into(), Self::await_boot)?;
        Ok(guest)
    }

    /// Starts QEMU, and has `await_life` wait until the guest answers.
    fn switch_on<T>(
        machine: Machine,
        config: Config,
        image: &Image,
        drives: Arc<Drives>,
        await_life: fn(&mut Self) -> Result<T>,
    ) -> Result<(Self, T)> {
        let dram = Dram::new().context("cannot allocate the guest's RAM")?;
        let ram = dram.path();
        let smu = Arc::new(Mutex::new(Smu::new(machine.soc, config, dram)));
        let smu = SharedSmu {
            smu,
            epoch: Instant::now(),
        };

        // QEMU holds all that it needs once it has booted, so nothing stays on disk after that.
        let folder = tempfile::Builder::new().prefix("stbread-rig.").tempdir()?;
        device::serve(&folder.path().join("smu"), smu.clone())?;
        if image.needs_fabric() {
            device::serve(&folder.path().join("fabric"), smu.clone())?;
        }
        let monitor = UnixListener::bind(folder.path().join("qmp"))?;
        let channel = UnixListener::bind(folder.path().join("shell"))?;
        let qemu = Qemu::start(&machine, image, &drives, &ram, folder.path())?;
        let shell = Shell::new(qemu.accept(&channel)?)?;
        let buttons = Arc::new(Buttons::new(qemu.accept(&monitor)?)?);
        run_firmware(smu.clone(), Arc::downgrade(&buttons));

        let mut guest = Self {
            smu,
            shell,
            buttons,
            qemu,
            machine,
            drives,
        };
        let answer = await_life(&mut guest)?;
        Ok((guest, answer))
    }

    /// The model. The guest's accesses wait while it is held.
    pub fn smu(&self) -> MutexGuard<'_, Smu> {
        self.smu.lock()
    }

    /// Starts a shell script, which stops at the first command that fails.
    pub fn start(&mut self, script: &str) -> Result<()> {
        self.talk(|shell| shell.send(script))
    }

    /// Waits for the script that was started.
    pub fn finish(&mut self) -> Result<Output> {
        self.talk(Shell::receive)
    }

    /// Runs a script to its end.
    pub fn run(&mut self, script: &str) -> Result<Output> {
        self.start(script)?;
        self.finish().with_context(|| format!("running `{script}`"))
    }

    /// The output of a script that must succeed.
    pub fn bytes(&mut self, script: &str) -> Result<Vec<u8>> {
        let Output {
            status,
            stdout,
            stderr,
        } = self.run(script)?;
        ensure!(
            status == 0,
            "`{script}` ended with status {status}: {stderr}"
        );
        Ok(stdout)
    }

    /// As [`Self::bytes`], but returns text.
    pub fn text(&mut self, script: &str) -> Result<String> {
        Ok(String::from_utf8(self.bytes(script)?)?)
    }

    /// Waits until the model satisfies `condition`.
    pub fn await_smu(&self, condition: impl Fn(&Smu) -> bool) -> Result<()> {
        let deadline = Instant::now() + Duration::from_secs(120);
        while !condition(&self.smu()) {
            ensure!(
                Instant::now() < deadline,
                "the model never reached the awaited state"
            );
            thread::sleep(FIRMWARE_PERIOD);
        }
        Ok(())
    }

    /// Presses the reset button, and waits for the new boot.
    pub fn reset(&mut self) -> Result<()> {
        self.buttons.press_reset()?;
        self.await_boot()
    }

    /// Holds the power button, and boots again: QEMU is killed, and only the disks and UEFI's
    /// variables outlive it.
    pub fn cut_power(&mut self) -> Result<()> {
        self.replace_qemu(Self::await_boot)
    }

    /// Cuts the power in a hibernation. Its script then ends in the boot that restores the image.
    pub fn cut_power_and_restore(&mut self) -> Result<Output> {
        self.replace_qemu(Self::finish)
    }

    fn replace_qemu<T>(&mut self, await_life: fn(&mut Self) -> Result<T>) -> Result<T> {
        self.qemu.kill();
        let (config, drives) = (self.smu().config.clone(), self.drives.clone());
        let answer;
        (*self, answer) = Self::switch_on(self.machine, config, Image::get()?, drives, await_life)?;
        Ok(answer)
    }

    /// Slows the writes to each disk to so many bytes a second. With 0 there is no limit.
    pub fn limit_writes(&self, bytes: u64) -> Result<()> {
        let disks = 1 + usize::from(self.drives.disk.is_some());
        Ok((0..disks).try_for_each(|disk| self.buttons.limit_writes(disk, bytes))?)
    }

    /// The flash that holds UEFI's variables.
    pub fn variable_store(&self) -> Result<Vec<u8>> {
        let flash = self.drives.variables.as_ref().context("it has no UEFI")?;
        Ok(std::fs::read(drives::path(flash))?)
    }

    /// Starts a script, and waits until the console prints `text`. Returns what it has printed.
    pub fn start_until(&mut self, script: &str, text: &str) -> Result<String> {
        self.qemu.clear_console();
        self.start(script)?;
        let deadline = Instant::now() + Duration::from_secs(300);
        while !self.console().contains(text) {
            let is_in_time = Instant::now() < deadline;
            ensure!(
                is_in_time,
                "no {text:?} on the console:\n{}",
                self.console()
            );
            thread::sleep(Duration::from_millis(50));
        }
        Ok(self.console())
    }

    /// Has systemd shut down cleanly and boot again.
    pub fn reboot(&mut self) -> Result<()> {
        self.start("systemctl reboot; sleep infinity")?;
        self.await_boot()
    }

    /// Waits for the boot that follows a script which ends the kernel, as a panic does.
    pub fn await_boot(&mut self) -> Result<()> {
        self.talk(Shell::await_boot)
    }

    /// The last lines of the serial console.
    pub fn console(&self) -> String {
        self.qemu.console_tail()
    }

    /// Fails if the kernel has warned or the protocol was breached. Empties the kernel log.
    pub fn check_health(&mut self) -> Result<()> {
        let log = self.text("dmesg -c")?;
        let splat = log
            .lines()
            .find(|line| SPLATS.iter().any(|splat| line.contains(splat)));
        ensure!(
            splat.is_none(),
            "the kernel warned: {}\n{log}",
            splat.unwrap_or_default()
        );
        let violations = std::mem::take(&mut self.smu().log.violations);
        ensure!(
            violations.is_empty(),
            "the guest breached the protocol: {violations:#?}"
        );
        Ok(())
    }

    fn talk<T>(&mut self, exchange: impl FnOnce(&mut Shell) -> Result<T>) -> Result<T> {
        exchange(&mut self.shell)
            .with_context(|| format!("the guest's console ends:\n{}", self.qemu.console_tail()))
    }
}

/// Keeps the model's time moving and wakes the guest, for as long as the guest has buttons.
fn run_firmware(smu: SharedSmu, buttons: Weak<Buttons>) {
    thread::spawn(move || {
        while let Some(buttons) = buttons.upgrade() {
            let wake = smu.lock().take_wake_request();
            if wake && buttons.press_power().is_err() {
                return;
            }
            thread::sleep(FIRMWARE_PERIOD);
        }
    });
}
