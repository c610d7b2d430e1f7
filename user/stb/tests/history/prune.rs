// SPDX-License-Identifier: MIT OR Apache-2.0

//! What a full store gives up.

use proptest::{prelude::*, test_runner::RngSeed};
use stb::history::{prune, Limits, Record, Removal, Stored};

use crate::records;

/// Each has a bundle of 10 bytes.
fn removals(records: &[Record], most: usize, bundle_bytes: u64) -> Vec<Removal> {
    let stored = records.iter().map(|record| Stored {
        id: record.id,
        record: Some(record),
        bundle_bytes: 10,
    });
    prune(
        &stored.collect::<Vec<_>>(),
        Limits {
            records: most,
            bundle_bytes,
        },
    )
}

#[test]
fn good_sleeps_go_first_and_hangs_and_panics_last() {
    let order = [5, 7, 4, 6, 3, 1, 2];
    assert_eq!(
        removals(&records("hpbng?gg"), 0, 100),
        order.map(Removal::Record)
    );
    assert_eq!(
        removals(&records("hpbng?gg"), 100, 0),
        order.map(Removal::Bundle)
    );
    assert_eq!(
        removals(&records("hgggg"), 4, 30),
        [Removal::Record(2), Removal::Bundle(3)]
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn just_enough_goes_and_never_the_newest(story in "[gbhpn?]{1,30}", most in 1..40_usize, bundles in 1..40_usize) {
        let records = records(&story);
        let removals = removals(&records, most, 10 * bundles as u64);
        let whole = removals.iter().filter(|it| matches!(it, Removal::Record(_))).count();
        prop_assert_eq!(records.len() - whole, records.len().min(most));
        prop_assert_eq!(records.len() - removals.len(), records.len().min(most).min(bundles));
        let newest = records.len() as u64;
        prop_assert!(!removals.contains(&Removal::Record(newest)) && !removals.contains(&Removal::Bundle(newest)));
    }
}
