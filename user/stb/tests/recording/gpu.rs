// SPDX-License-Identifier: MIT OR Apache-2.0

//! `gpu_metrics` and DRM fdinfo.

use std::collections::BTreeMap;

use stb::gpu::{
    fdinfo::{self, Client, Meter},
    metrics::{parse, Refusal},
};

use super::real;

/// A table as the kernel makes one: all ones, but for its header and these 16-bit words.
fn table((format, content): (u8, u8), len: u16, words: &[(usize, u16)]) -> Vec<u8> {
    let mut bytes = vec![0xFF; len.into()];
    let version = u16::from_le_bytes([format, content]);
    for (offset, word) in [(0, len), (2, version)].iter().chain(words) {
        bytes[*offset..][..2].copy_from_slice(&word.to_le_bytes());
    }
    bytes
}

#[test]
fn each_version_gives_the_same_figures_in_its_own_units() {
    let apu = |busy, vcn, power| vec![(4, 5100), (28, busy), (30, vcn), (40, power)];
    let renoir = |power| [apu(7500, 40, power), vec![(16, 4000)]].concat();
    let strix = |vcn| vec![(4, 5100), (42, 75), (44, vcn), (112, 12_000), (114, 0)];
    for (version, len, words, vcn) in [
        (
            (1, 3),
            120,
            vec![(4, 51), (16, 75), (20, 40), (22, 12)],
            40.0,
        ),
        ((2, 1), 120, apu(7500, 40, 12_000), 0.4),
        ((2, 2), 128, renoir(12), 0.4),
        ((2, 2), 128, renoir(12_000), 0.4),
        ((2, 2), 128, apu(75, 40, 12_000), 40.0),
        ((2, 3), 152, apu(7500, 4000, 12_000), 40.0),
        ((2, 4), 168, apu(7500, 40, 12_000), 0.4),
        ((3, 0), 264, strix(40), 40.0),
        ((3, 0), 264, strix(4000), 40.0),
    ] {
        let bytes = table(version, len, &words);
        let it = parse(&bytes).unwrap();
        let figures = [
            it.gpu_celsius,
            it.busy_percent,
            it.vcn_percent,
            it.socket_watts,
        ];
        assert_eq!(figures, [51.0, 75.0, vcn, 12.0].map(Some), "{version:?}");

        let empty = parse(&table(version, len, &[])).unwrap();
        assert_eq!(
            empty,
            stb::gpu::metrics::Table {
                version,
                ..Default::default()
            }
        );
        for cut in 0..bytes.len() {
            assert_eq!(parse(&bytes[..cut]), Err(Refusal::Short));
        }
        assert_eq!(
            parse(&table(version, len, &[(0, len - 1)])),
            Err(Refusal::Short)
        );
    }
    assert_eq!(parse(&table((1, 5), 360, &[])), Err(Refusal::Version(1, 5)));
}

#[test]
fn real_tables_give_their_stated_values() {
    let Some(folder) = real::path("gpu_metrics") else {
        return;
    };
    let read = |name| parse(&std::fs::read(folder.join(format!("{name}.bin"))).unwrap());
    let assert_all = |found: &[Option<f64>], stated: &[f64]| {
        assert_eq!(found, Vec::from_iter(stated.iter().copied().map(Some)));
    };
    assert!(read("mangohud-gpu_metrics_invalid").is_err());

    let it = read("mangohud-gpu_metrics").unwrap();
    let found = [
        it.busy_percent,
        it.socket_watts,
        it.gfx_mhz,
        it.memory_mhz,
        it.gpu_celsius,
    ];
    assert_all(&found, &[64.0, 33.0, 2165.0, 1000.0, 36.0]);
    assert_eq!(it.throttlers, Some(0));

    let it = read("mangohud-gpu_metrics_apu").unwrap();
    let found = [
        it.busy_percent,
        it.gfx_watts,
        it.cpu_watts,
        it.gfx_mhz,
        it.memory_mhz,
    ];
    assert_all(&found, &[100.0, 6.161, 9.235, 1040.0, 687.0]);
    let degrees = [it.gpu_celsius, it.soc_celsius, it.cpu_celsius];
    assert_all(&degrees.map(|it| it.map(f64::floor)), &[81.0, 71.0, 80.0]);
    assert_ne!(it.throttlers.unwrap() & 0xFFFF, 0);

    for (name, stated) in [
        ("lact-phoenix", [25.0, 27.37, 0.79, 0.0, 3.401, 800.0]),
        ("lact-strixpoint", [38.12, 40.62, 3.0, 0.0, 9.839, 849.0]),
    ] {
        let it = read(name).unwrap();
        let (degrees, loads) = (
            [it.gpu_celsius, it.soc_celsius],
            [it.busy_percent, it.vcn_percent],
        );
        assert_all(
            &[degrees, loads, [it.socket_watts, it.gfx_mhz]].concat(),
            &stated,
        );
    }
    assert_eq!(read("lact-phoenix").unwrap().cpu_watts, None);

    for (name, stated) in [
        ("lact-rx7600s", [53.0, 54.0, 60.0, 0.0, 1.0]),
        ("lact-rx9070", [48.0, 52.0, 72.0, 25.0, 49.0]),
        ("lact-rx6900xt", [56.0, 59.0, 54.0, 3.0, 36.0]),
    ] {
        let it = read(name).unwrap();
        let degrees = [it.gpu_celsius, it.hotspot_celsius, it.memory_celsius];
        assert_all(
            &[&degrees[..], &[it.busy_percent, it.socket_watts]].concat(),
            &stated,
        );
    }
}

fn client(id: u64, engines: &str) -> Client {
    let text = format!("pos:\t0\ndrm-client-id:\t{id}\ndrm-pdev:\t0000:c1:00.0\n{engines}");
    fdinfo::parse(&text).unwrap()
}

fn jpeg(id: u64, ns: u64) -> Client {
    client(id, &format!("drm-engine-jpeg:\t{ns} ns\n"))
}

#[test]
fn only_a_drm_file_is_a_client() {
    assert_eq!(fdinfo::parse("pos:\t0\nflags:\t02\nmnt_id:\t25\n"), None);
    let odd = client(
        3,
        "drm-engine-gfx:\t12 cycles\ndrm-engine-dec:\t-1 ns\ndrm-engine-enc: 5 ns",
    );
    assert_eq!((&*odd.gpu, odd.id), ("0000:c1:00.0", 3));
    assert_eq!(odd.busy_ns, BTreeMap::from([("enc".into(), 5)]));
}

#[test]
fn a_client_counts_once_and_only_for_work_that_was_seen() {
    let mut meter = Meter::default();
    let mut load = |ns, clients: &[Client]| meter.measure(ns, clients).get("jpeg").copied();
    assert_eq!(load(1000, &[jpeg(1, 9000), client(2, "")]), None);
    // A duplicated descriptor, a client's first use of the engine, and a client with a past.
    let clients = [jpeg(1, 9100), jpeg(1, 9100), jpeg(2, 200), jpeg(3, 70_000)];
    assert_eq!(load(2000, &clients), Some(30.0));
    // A counter that falls, and then catches up.
    assert_eq!(load(3000, &[jpeg(1, 8000)]), Some(0.0));
    assert_eq!(load(4000, &[jpeg(1, 9150)]), Some(5.0));
    let two = client(
        1,
        "drm-engine-jpeg:\t10150 ns\ndrm-engine-capacity-jpeg:\t2\n",
    );
    assert_eq!(load(5000, &[two]), Some(50.0));
    assert_eq!(load(6000, &[]), None);
}
