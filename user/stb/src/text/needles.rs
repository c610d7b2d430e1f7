// SPDX-License-Identifier: MIT OR Apache-2.0

//! Searches for many short texts at once, at nearly the speed of a search for one.
//!
//! Vector searches slow down with more than a few dozen needles, and an automaton reads every
//! byte. A needle of six bytes or more covers a word at some multiple of four, or all of one but
//! its last byte, so only those words are looked up. Shorter needles take a vector search, which is
//! fastest for those that begin with a rare byte.

use std::{array, sync::OnceLock};

use aho_corasick::{AhoCorasick, Input, MatchKind};
use byteorder::{ByteOrder, LE};
use itertools::Itertools;

const WORD: usize = 4;
/// The shortest needle that needs no vector search.
const MIN_LONG: usize = 2 * WORD - 2;
const HASHES: usize = 1 << 16;
const LAST_BYTES: u32 = 64;
/// The probes of so many hashes are one group.
const GROUP: usize = 4;
/// How many of a context's 16 bytes come before its word.
const BEFORE: usize = 6;
/// Words are tested this many at a time, with no branch between them.
const BATCH: usize = 32 * WORD;
/// Each step of the search takes this much text, which stays in the processor's first cache.
const BLOCK: usize = 64 * BATCH;

/// What to look for. The default finds every line.
#[derive(Debug, Default)]
pub(crate) struct Needles {
    all: Vec<Needle>,
    untuned: OnceLock<Option<Search>>,
}

#[derive(Clone, Debug)]
struct Needle {
    text: Box<[u8]>,
    is_marked: bool,
}

/// A place within a needle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Found {
    pub at: usize,
    pub is_marked: bool,
}

#[derive(Debug)]
pub(crate) struct Search {
    short: Vec<Short>,
    /// 1 for each hash that a probe has, and else 0.
    has_probe: Box<[u8; HASHES]>,
    /// For each group of hashes that has a probe, its place in `groups`.
    group_places: Box<[u16; HASHES / GROUP]>,
    groups: Vec<Group>,
}

/// A vector search for the starts of short needles.
#[derive(Debug)]
struct Short {
    starts: AhoCorasick,
    /// The marked ones come first.
    needles: Vec<Needle>,
}

impl Short {
    /// The search tests no more than the first `start_len` bytes. One is four times as fast as four.
    fn new(needles: Vec<&Needle>, start_len: usize) -> Option<Self> {
        let starts = needles
            .iter()
            .map(|it| &it.text[..start_len.min(it.text.len())]);
        // Only this kind uses vector instructions.
        let built = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostFirst)
            .build(starts.unique());
        Some(Self {
            starts: built.ok()?,
            needles: needles.into_iter().cloned().collect(),
        })
    }

    fn find_all(&self, text: &[u8], found: &mut Vec<Found>) {
        // Needles may overlap.
        let mut from = 0;
        while let Some(start) = self.starts.find(Input::new(text).range(from..)) {
            let at = start.start();
            let needle = self
                .needles
                .iter()
                .find(|it| text[at..].starts_with(&it.text));
            found.extend(needle.map(|it| it.found_at(at)));
            from = at + 1;
        }
    }
}

#[derive(Debug)]
struct Group {
    /// What all its probes have in common. This one test turns most words away.
    context: Context,
    /// The marked ones come first.
    probes: Vec<Probe>,
}

/// One word of a needle.
#[derive(Clone, Debug)]
struct Probe {
    /// Where it lies in the needle.
    offset: usize,
    context: Context,
    needle: Needle,
}

/// The 16 bytes around a word, as far as they are `known`.
#[derive(Clone, Copy, Debug)]
struct Context {
    bits: u128,
    known: u128,
}

impl Context {
    #[cold]
    fn of(text: &[u8], word_at: usize) -> Self {
        let bytes: [_; 16] = array::from_fn(|at| text.get((word_at + at).checked_sub(BEFORE)?));
        Self {
            bits: u128::from_le_bytes(bytes.map(|it| it.copied().unwrap_or(0))),
            known: u128::from_le_bytes(bytes.map(|it| it.map_or(0, |_| u8::MAX))),
        }
    }

    /// Its word, with 0 for a byte that is not known.
    fn word(self) -> u32 {
        (self.bits >> (8 * BEFORE)) as u32
    }

    fn shared_with(self, other: Self) -> Self {
        let known = self.known & other.known & !(self.bits ^ other.bits);
        Self { known, ..self }
    }

    fn fits(self, bits: u128) -> bool {
        (self.bits ^ bits) & self.known == 0
    }
}

/// Whether few lines of a kernel's log have this byte.
fn is_rare(byte: u8) -> bool {
    !byte.is_ascii() || matches!(byte, b'\x1b' | b'|' | b';')
}

fn word(bytes: &[u8]) -> u32 {
    bytes
        .first_chunk()
        .map_or(0, |word| u32::from_le_bytes(*word))
}

/// The factor is a multiple of four, so a word's last byte counts with only [`LAST_BYTES`] values.
fn hash(word: u32) -> usize {
    (word.wrapping_mul(0x9E37_79B4) >> (32 - HASHES.ilog2())) as usize
}

/// Has the processor fetch what lies `distance` bytes after `batch`. A mapped file goes on there,
/// and so its next piece need not be waited for.
#[inline(always)]
fn prefetch(batch: &[u8], distance: usize) {
    const CACHE_LINE: usize = 64;
    for line in batch.chunks(CACHE_LINE) {
        let later = line.as_ptr().wrapping_add(distance);
        #[cfg(target_arch = "x86_64")]
        // SAFETY: A prefetch is only a hint, which reads nothing and is harmless at any address.
        unsafe {
            use std::arch::x86_64::{_mm_prefetch, _MM_HINT_T1};
            _mm_prefetch::<_MM_HINT_T1>(later.cast());
        }
        #[cfg(not(target_arch = "x86_64"))]
        let _ = later;
    }
}

impl Needle {
    fn found_at(&self, at: usize) -> Found {
        let is_marked = self.is_marked;
        Found { at, is_marked }
    }

    /// Whether to find `other` tells all that to find this one would.
    fn is_implied_by(&self, other: &Self) -> bool {
        let mut pieces = self.text.windows(other.text.len());
        (other.is_marked || !self.is_marked)
            && pieces.any(|it| it[0] == other.text[0] && *it == *other.text)
    }
}

impl Needles {
    /// A search also tells whether what it has found is one of the `marked` needles.
    pub fn new<T: AsRef<str>>(
        plain: impl IntoIterator<Item = T>,
        marked: impl IntoIterator<Item = T>,
    ) -> Self {
        let marked = marked.into_iter().map(|text| (text, true));
        let all = marked.chain(plain.into_iter().map(|text| (text, false)));
        let needle = |(text, is_marked): (T, bool)| Needle {
            text: text.as_ref().as_bytes().into(),
            is_marked,
        };
        Self {
            all: all.map(needle).collect(),
            untuned: OnceLock::new(),
        }
    }

    /// The search for any text, which is built once. `None` if any line may hold a needle.
    pub(crate) fn search(&self) -> Option<&Search> {
        let build = || Search::new(&self.all, |_| 0);
        self.untuned.get_or_init(build).as_ref()
    }

    /// A quicker one for text like `sample`: it goes by the words that are rarest there.
    pub(crate) fn tuned_to(&self, sample: &[u8]) -> Option<Search> {
        let mut counts = vec![0; HASHES];
        for bytes in sample.windows(WORD) {
            counts[hash(word(bytes))] += 1;
        }
        Search::new(&self.all, |word| counts[hash(word)])
    }
}

impl Search {
    fn new(all: &[Needle], commonness: impl Fn(u32) -> u32) -> Option<Self> {
        let mut all = Vec::from_iter(all);
        all.sort_by_key(|needle| needle.text.len());
        all.first().filter(|shortest| !shortest.text.is_empty())?;
        let mut needles: Vec<&Needle> = Vec::new();
        for needle in all {
            if !needles.iter().any(|shorter| needle.is_implied_by(shorter)) {
                needles.push(needle);
            }
        }
        needles.sort_by_key(|needle| (!needle.is_marked, &needle.text));
        let (long, short): (Vec<&Needle>, Vec<&Needle>) =
            needles.iter().partition(|it| it.text.len() >= MIN_LONG);

        let (rare, common) = short.into_iter().partition(|it| is_rare(it.text[0]));
        let sets: [(Vec<_>, _); 2] = [(rare, 1), (common, MIN_LONG)];
        let sets = sets.into_iter().filter(|(set, _)| !set.is_empty());
        let short = sets
            .map(|(set, len)| Short::new(set, len))
            .collect::<Option<_>>()?;
        let mut search = Self {
            short,
            has_probe: Box::new([0; HASHES]),
            group_places: Box::new([u16::MAX; HASHES / GROUP]),
            groups: Vec::new(),
        };
        for needle in long {
            // One word for each way in which the needle can lie against the multiples.
            for lie in 0..WORD {
                let offsets = (lie..=needle.text.len() - WORD).step_by(WORD);
                let rarest = offsets.min_by_key(|&at| commonness(word(&needle.text[at..])));
                let offset = rarest.unwrap_or(lie);
                let probe = Probe {
                    offset,
                    context: Context::of(&needle.text, offset),
                    needle: needle.clone(),
                };
                // Without a whole word, any byte may follow the needle.
                for last in 0..rarest.map_or(LAST_BYTES, |_| 1) {
                    search.add(hash(probe.context.word() | last << 24), probe.clone());
                }
            }
        }
        Some(search)
    }

    fn add(&mut self, hash: usize, probe: Probe) {
        self.has_probe[hash] = 1;
        let place = &mut self.group_places[hash / GROUP];
        if *place == u16::MAX {
            *place = self.groups.len() as u16;
            let (context, probes) = (probe.context, Vec::new());
            self.groups.push(Group { context, probes });
        }
        let group = &mut self.groups[usize::from(*place)];
        group.context = group.context.shared_with(probe.context);
        group.probes.push(probe);
    }

    /// In order. Each whole line that holds a needle has one, and a marked one if its needle is marked.
    pub fn find_all(&self, text: &[u8]) -> Vec<Found> {
        let mut found = Vec::new();
        for short in &self.short {
            short.find_all(text, &mut found);
        }
        // A wrong guess at a branch costs as much as testing twenty words, so each step is done for
        // a whole block, and only the last one branches on the text.
        let mut places = Places::default();
        for start in (0..text.len()).step_by(BLOCK) {
            let block = &text[start..text.len().min(start + BLOCK)];
            places.set(&self.test_words(block, text.len()));
            places.retain(|at| {
                let (group, bits) = self.group_at(text, start + at);
                group.context.fits(bits)
            });
            found.extend(places.iter().filter_map(|at| {
                let (group, bits) = self.group_at(text, start + at);
                group.find(text, start + at, bits)
            }));
        }
        found.sort_by_key(|it| it.at);
        found
    }

    /// A bit for each word of `block`, set if it has the hash of a probe.
    #[inline(never)]
    fn test_words(&self, block: &[u8], piece_len: usize) -> [u32; BLOCK / BATCH] {
        let test = |batch: &[u8]| {
            let words = batch.chunks_exact(WORD).rev();
            let bits = words.map(|bytes| u32::from(self.has_probe[hash(word(bytes))]));
            bits.fold(0, |all, bit| all * 2 + bit)
        };
        let (mut bits, batches) = ([0; BLOCK / BATCH], block.chunks_exact(BATCH));
        if let Some(last) = bits.get_mut(batches.len()) {
            *last = test(batches.remainder());
        }
        for (bits, batch) in bits.iter_mut().zip(batches) {
            prefetch(batch, piece_len);
            *bits = test(batch);
        }
        bits
    }

    /// The group of the word at `at`, which has the hash of a probe, and the bytes around the word.
    #[inline(always)]
    fn group_at(&self, text: &[u8], at: usize) -> (&Group, u128) {
        let around = text.get(at.wrapping_sub(BEFORE)..at + 16 - BEFORE);
        let bits = around.map_or_else(|| Context::of(text, at).bits, LE::read_u128);
        let group = self.group_places[hash((bits >> (8 * BEFORE)) as u32) / GROUP];
        (&self.groups[usize::from(group)], bits)
    }
}

/// Places of words in a block. To add one or not takes no branch: it is always written, and only
/// counted if it is to stay.
struct Places {
    list: [u16; Self::ROOM],
    len: usize,
}

impl Default for Places {
    fn default() -> Self {
        Self {
            list: [0; Self::ROOM],
            len: 0,
        }
    }
}

impl Places {
    /// More than a block has words. With a power of two, the index needs no check.
    const ROOM: usize = 2 * BLOCK / WORD;

    #[inline(always)]
    fn push_if(&mut self, stays: bool, place: usize) {
        self.list[self.len % Self::ROOM] = place as u16;
        self.len += usize::from(stays);
    }

    /// Takes the words whose bits are set. Two batches seldom have more than four.
    #[inline(always)]
    fn set(&mut self, words: &[u32]) {
        self.len = 0;
        for (number, pair) in words.chunks_exact(2).enumerate() {
            let mut bits = u64::from(pair[0]) | u64::from(pair[1]) << 32;
            loop {
                for _ in 0..4 {
                    self.push_if(
                        bits != 0,
                        number * 2 * BATCH + bits.trailing_zeros() as usize * WORD,
                    );
                    bits &= bits.wrapping_sub(1);
                }
                if bits == 0 {
                    break;
                }
            }
        }
    }

    #[inline(always)]
    fn retain(&mut self, stays: impl Fn(usize) -> bool) {
        for index in 0..std::mem::take(&mut self.len) {
            let place = usize::from(self.list[index % Self::ROOM]);
            self.push_if(stays(place), place);
        }
    }

    fn iter(&self) -> impl Iterator<Item = usize> + '_ {
        self.list[..self.len].iter().map(|&it| it.into())
    }
}

impl Group {
    #[inline(never)]
    fn find(&self, text: &[u8], at: usize, bits: u128) -> Option<Found> {
        let mut probes = self.probes.iter().filter(|it| it.context.fits(bits));
        probes.find_map(|Probe { offset, needle, .. }| {
            let is_in_context = *offset <= BEFORE && needle.text.len() - offset <= 16 - BEFORE;
            let rest = &text[at.checked_sub(*offset)?..];
            let is_there = is_in_context || rest.starts_with(&needle.text);
            is_there.then(|| needle.found_at(at))
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::Needles;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn needles_that_share_words_are_found_in_just_their_lines(
            all in vec("[ab]{4,18}", 1..12),
            lines in vec("[ab]{0,40}", 1..60),
        ) {
            let (needles, text) = (Needles::new(&all, []), lines.join("\n") + "\n");
            let found = needles.search().unwrap().find_all(text.as_bytes());
            let mut found = Vec::from_iter(found.iter().map(|it| text[..it.at].matches('\n').count()));
            found.dedup();
            let has_one = |&at: &usize| all.iter().any(|it| lines[at].contains(it));
            prop_assert_eq!(found, Vec::from_iter((0..lines.len()).filter(has_one)));
        }
    }

    #[test]
    fn a_needle_is_found_wherever_it_lies() {
        let all = ["PM: ", "amd_pmc", "Freezing ", "Suspending console"];
        let search = Needles::new(all, []).tuned_to(b"Suspending, and then freezing");
        let search = search.unwrap();
        for needle in all {
            for (before, after) in (0..400).flat_map(|it| [0, 1, 4, 200].map(|after| (it, after))) {
                let text = "x".repeat(before) + needle + &"y".repeat(after);
                let (found, end) = (search.find_all(text.as_bytes()), before + needle.len());
                assert!(matches!(found[..], [only] if (before..end).contains(&only.at)));
                assert_eq!(search.find_all(&text.as_bytes()[..end - 1]), []);
            }
        }
    }

    #[test]
    fn a_needle_of_six_bytes_is_found_whatever_follows_it() {
        let needles = Needles::new(["Oops: "], []);
        for (indent, next) in (0..4).flat_map(|it| (0..=u8::MAX).map(move |next| (it, next))) {
            let text = [&b"    "[..indent], b"Oops: ", &[next]].concat();
            assert_eq!(
                needles.search().unwrap().find_all(&text).len(),
                1,
                "{text:?}"
            );
        }
    }

    #[test]
    fn no_other_needle_hides_a_marked_one() {
        let plain = ["PM: ", "fail", "last_fai", "suspend_stats/"];
        let needles = Needles::new(plain, [" <==", "fail:", "last_failed_", "suspend_stats"]);
        for (text, expected) in [
            ("PM: <==", true),
            ("fail: 1", true),
            ("last_failed_dev", true),
            ("suspend_stats/", true),
            ("PM: last_fail", false),
        ] {
            for indent in 0..4 {
                let text = " ".repeat(indent) + text;
                let found = needles.search().unwrap().find_all(text.as_bytes());
                assert!(!found.is_empty(), "{text}");
                assert_eq!(found.iter().any(|it| it.is_marked), expected, "{text}");
            }
        }
    }
}
