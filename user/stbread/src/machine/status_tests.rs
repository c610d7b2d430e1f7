// SPDX-License-Identifier: MIT OR Apache-2.0

use stb::abi::SocId;

use super::*;
use crate::machine::{module::Installation, DriverInfo};

/// A Phoenix with debugfs, and the driver installed but not loaded.
fn bare() -> Facts {
    Facts {
        installation: Installation {
            installed: true,
            ..Installation::default()
        },
        soc_id: Some(SocId {
            root: 0x14E8,
            family: 0x19,
            model: 0x74,
        }),
        debugfs: Some("/sys/kernel/debug".into()),
        ..Facts::default()
    }
}

fn bound(reason: &str) -> Facts {
    let info = format!("reason: {reason}\nlast_error: none");
    Facts {
        module_loaded: true,
        device_present: true,
        device_bound: true,
        info: Some(DriverInfo::parse(&info)),
        ..bare()
    }
}

#[track_caller]
fn expect(mut facts: Facts, change: fn(&mut Facts), route: Option<Route>, causes: &[&str]) {
    change(&mut facts);
    let status = Status::of(&facts);
    let found: Vec<_> = status.problems.iter().map(|p| p.cause).collect();
    assert_eq!((status.route, &found[..]), (route, causes));
    assert_eq!(status.works, route.is_some());
}

#[test]
fn on_another_soc_nothing_else_matters() {
    expect(Facts::default(), |f| f.denied = true, None, &["no_amd_soc"]);
    let unknown = |f: &mut Facts| f.soc_id = Some(SocId::default());
    expect(bare(), unknown, None, &["unknown_soc"]);
}

#[test]
fn every_missing_piece_is_named() {
    expect(bare(), |_| (), None, &["no_module"]);
    expect(bare(), |f| f.denied = true, None, &["no_root", "no_module"]);
    let unmounted = |f: &mut Facts| (f.debugfs, f.info) = (None, None);
    expect(bound("valid_region"), unmounted, None, &["no_debugfs"]);
    expect(bare(), |f| f.module_loaded = true, None, &["disabled"]);
    let unbound = |f: &mut Facts| (f.device_bound, f.info) = (false, None);
    expect(bound("valid_region"), unbound, None, &["unbound"]);
    expect(
        bound("valid_region"),
        |f| f.info = None,
        None,
        &["no_files"],
    );
}

#[test]
fn the_driver_works_in_s2d_and_fifo_mode_even_under_lockdown() {
    let works = Some(Route::AmdStb);
    expect(bound("valid_region"), |f| f.lockdown = true, works, &[]);
    expect(bound("no_s2d"), |_| (), works, &[]);
    expect(bound("bios_off"), |_| (), works, &["bios_off"]);
    expect(bound("pending"), |_| (), works, &["pending"]);
    expect(bound("from_a_newer_driver"), |_| (), works, &[]);
    let status = Status::of(&bound("unverified_port"));
    assert!(status.problems[0].fix.contains("allow_unverified_port=1"));
}

#[test]
fn amd_pmc_gives_the_entries_unless_locked_down() {
    let trace = |f: &mut Facts| f.amd_pmc_trace = true;
    let locked = |f: &mut Facts| (f.amd_pmc_trace, f.lockdown) = (true, true);
    expect(bare(), trace, Some(Route::AmdPmc), &["no_module"]);
    expect(bare(), locked, None, &["no_module", "lockdown"]);
    expect(bound("amd_pmc"), trace, Some(Route::Joined), &["amd_pmc"]);
    expect(bound("amd_pmc"), locked, None, &["amd_pmc", "lockdown"]);
    expect(bound("ryzen_smu"), |_| (), None, &["ryzen_smu"]);
}

#[test]
fn a_kernel_without_our_module_is_pointed_to_amd_pmc_where_that_is_safe() {
    let mut new = bare();
    new.installation.installed = false;
    let mut old = new.clone();
    for kernel in ["7.3.0", "7.10.1-arch1", "8.0"] {
        new.installation.kernel = kernel.into();
        expect(new.clone(), |_| (), None, &["no_module", "amd_pmc_off"]);
    }
    let locked = |f: &mut Facts| f.lockdown = true;
    expect(new.clone(), locked, None, &["no_module", "lockdown"]);
    let rembrandt = |f: &mut Facts| {
        let id = f.soc_id.as_mut().unwrap();
        (id.root, id.family, id.model) = (0x14B5, 0x19, 0x44);
    };
    expect(new, rembrandt, None, &["no_module"]);

    for kernel in ["", "6.12.1", "7.0.0-38-generic", "7.2.12"] {
        old.installation.kernel = kernel.into();
        expect(old.clone(), |_| (), None, &["no_module"]);
        assert!(!Status::of(&old).problems[0].fix.contains("enable_stb"));
    }
    old.amd_pmc_enabled = true;
    expect(old.clone(), |_| (), None, &["no_module", "amd_pmc_unbound"]);
    old.amd_pmc_bound = true;
    expect(old, |f| f.denied = true, None, &["no_root", "no_module"]);
}

#[test]
fn a_key_that_may_not_be_enrolled_is_named() {
    let mut facts = bare();
    expect(facts.clone(), |_| (), None, &["no_module"]);
    facts.needs_signature = true;
    expect(facts.clone(), |_| (), None, &["no_module", "secure_boot"]);
    let enrolled = |f: &mut Facts| f.installation.key_enrolled = true;
    expect(facts, enrolled, None, &["no_module"]);
}
