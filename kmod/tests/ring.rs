// SPDX-License-Identifier: GPL-2.0

//! Copying a ring that firmware keeps writing.

use proptest::{
    collection::vec,
    prelude::*,
    test_runner::{Config, RngSeed},
};

use crate::{
    fake::{entries, parse, stored, Fake, MIB},
    smu::Error,
};

const SLOTS: usize = MIB / 8;

#[test]
fn only_what_is_new_is_copied() {
    let fake = Fake::new();
    let mut source = fake.source();
    fake.state().copied = 0;
    fake.state().spill(SLOTS + 100);
    source.fetch().unwrap();
    assert_eq!(fake.state().copied, MIB);

    fake.state().spill(9);
    source.fetch().unwrap();
    // With the closing marker, and the old entry that shows that the ring goes on.
    assert_eq!(fake.state().copied, MIB + 11 * 8);
    assert!(entries(&source) == fake.newest(SLOTS));
    assert!(stored(&source) == &fake.state().dram[..MIB]);
}

#[test]
fn what_the_writer_overwrote_is_dropped_and_counted() {
    let fake = Fake::new();
    let mut source = fake.source();
    fake.state().spill(SLOTS + 99);
    fake.state().during_copy.push_back(40);
    let fetched = source.fetch().unwrap();
    assert_eq!(fetched.pushed_after - source.ring().pushed(), 40 * 8);
    assert_eq!(source.ring().lost(), 40 * 8);
    assert!(entries(&source) == fake.newest(SLOTS)[..SLOTS - 40]);
    assert_eq!(stored(&source)[100 * 8..140 * 8], [0; 40 * 8]);

    source.fetch().unwrap();
    assert_eq!(source.ring().lost(), 0);
    assert!(entries(&source) == fake.newest(SLOTS));
}

#[test]
fn a_writer_that_laps_every_copy_is_an_error() {
    let fake = Fake::new();
    let mut source = fake.source();
    fake.state().spill(SLOTS - 1);
    fake.state().during_copy.extend([SLOTS; 3]);
    assert_eq!(source.fetch(), Err(Error::Outrun));
    source.fetch().unwrap();
    assert!(entries(&source) == fake.newest(SLOTS));
}

#[test]
fn a_count_that_wraps_keeps_the_whole_ring() {
    let fake = Fake::new();
    let mut source = fake.source();
    fake.state().count = 0u32.wrapping_sub(MIB as u32 + 80);
    fake.state().spill(SLOTS);
    source.fetch().unwrap();
    fake.state().spill(20);
    source.fetch().unwrap();
    assert_eq!(fake.state().count, 96);
    assert_eq!(source.ring().pushed(), (1 << 32) + 96);
    assert_eq!(source.ring().restarts(), 0);
    assert!(entries(&source) == fake.newest(SLOTS));
}

#[test]
fn a_writer_that_starts_again_leaves_nothing_stale() {
    // The second passes its old count before we look.
    for (before, after) in [(2 * SLOTS, 7), (7, 30)] {
        let fake = Fake::new();
        let mut source = fake.source();
        fake.state().spill(before);
        source.fetch().unwrap();
        fake.state().count = 0;
        fake.state().spill(after);
        source.fetch().unwrap();
        assert_eq!(entries(&source), fake.newest(after + 1));
        assert_eq!(source.ring().restarts(), 1);
    }
}

#[test]
fn efr_is_unrotated_with_the_slots_under_the_writer_empty() {
    let fake = Fake::new();
    let mut source = fake.source();
    fake.state().dram[MIB..].fill(0x5A);
    fake.state().spill(2 * SLOTS - 3);
    fake.state().during_copy.push_back(5);
    let efr = source.efr().unwrap();

    let mut expected = fake.state().dram[..15 * MIB].to_vec();
    expected[MIB - 16..MIB].fill(0);
    expected[..24].fill(0);
    assert!(efr == expected);
    assert_eq!(parse(&efr[MIB - 24..MIB - 16])[0].0, 0xC600_0007);
}

fn amount() -> impl Strategy<Value = usize> {
    prop_oneof![0..4usize, SLOTS - 3..SLOTS + 3, 0..SLOTS]
}

proptest! {
    #![proptest_config(Config {
        cases: 24,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn each_fetch_is_an_unbroken_run_of_what_was_written(steps in vec((amount(), amount()), 1..4)) {
        let fake = Fake::new();
        let mut source = fake.source();
        for (before, during) in steps {
            fake.state().spill(before);
            fake.state().during_copy = [during].into();
            source.fetch().unwrap();

            let end = source.ring().pushed() as usize / 8;
            let start = end.saturating_sub(SLOTS) + source.ring().lost() as usize / 8;
            prop_assert!(start < end && source.ring().lost() as usize <= during * 8);
            prop_assert!(entries(&source) == fake.state().written[start..end]);
        }
    }
}
