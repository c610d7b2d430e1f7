// SPDX-License-Identifier: MIT OR Apache-2.0

//! The kinds of personal detail, and the aliases that stand in for them.

use std::collections::{BTreeMap, HashMap};

/// What every alias begins with, and what stands for text that is dropped whole.
pub(super) const REDACTED: &str = "redacted";

/// A kind of personal detail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Detail {
    /// A device's or the machine's serial number.
    Serial,
    /// A network or Bluetooth hardware address.
    Mac,
    /// The name of a host.
    Host,
    /// The name of a user.
    User,
    /// A UUID, or the machine's id.
    Id,
    /// An IP, e-mail or web address, or the name of a wireless network.
    Address,
    /// What somebody has called a device or a disk.
    Name,
    /// A file or a folder.
    Path,
    /// A password, or any value that is not known to be harmless.
    Value,
}

impl Detail {
    /// Each, in order, with its word in an alias and what to call one and several of it.
    const WORDS: [(Self, &'static str, [&'static str; 2]); 9] = [
        (Self::Serial, "serial", ["serial number", "serial numbers"]),
        (Self::Mac, "mac", ["MAC address", "MAC addresses"]),
        (Self::Host, "host", ["host name", "host names"]),
        (Self::User, "user", ["user name", "user names"]),
        (Self::Id, "id", ["id", "ids"]),
        (
            Self::Address,
            "net",
            ["network address", "network addresses"],
        ),
        (Self::Name, "name", ["name or label", "names and labels"]),
        (Self::Path, "path", ["path", "paths"]),
        (Self::Value, "value", ["other value", "other values"]),
    ];

    /// What to call `count` of them.
    pub fn noun(self, count: usize) -> &'static str {
        let (_, _, nouns) = Self::WORDS[self as usize];
        nouns[usize::from(count != 1)]
    }
}

#[derive(Default)]
pub(super) struct Aliases {
    /// By the value, in the one spelling of [`key`].
    given: HashMap<String, (Detail, u64)>,
    /// The highest number of each kind, counting the aliases that the input already has.
    highest: BTreeMap<Detail, u64>,
    /// The last value and its alias. Each line of a journal has the same host.
    last: (String, String),
    /// How many values of each kind have got one, here or in other reports.
    pub counts: BTreeMap<Detail, usize>,
}

impl Aliases {
    /// A value keeps its first alias, even if it turns up as another kind of detail.
    pub fn of(&mut self, detail: Detail, value: &str) -> &str {
        if self.last.0 == value && !self.last.1.is_empty() {
            return &self.last.1;
        }
        let next = || {
            let highest = self.highest.entry(detail).or_default();
            *highest += 1;
            *self.counts.entry(detail).or_default() += 1;
            (detail, *highest)
        };
        let (detail, number) = self.given.entry(key(value)).or_insert_with(next);
        let (_, word, _) = Detail::WORDS[*detail as usize];
        self.last = (value.to_owned(), format!("{REDACTED}-{word}-{number}"));
        &self.last.1
    }

    /// If `text` starts with an alias from an earlier redaction, no other value will get it.
    pub fn reserve(&mut self, text: &str) {
        if let Some((detail, number, _)) = parse(text) {
            let highest = self.highest.entry(detail).or_default();
            *highest = (*highest).max(number.into());
        }
    }
}

/// One address or name has several spellings.
fn key(value: &str) -> String {
    let value = value.replace(r"\x2d", "");
    let kept = value.chars().filter(|c| !matches!(c, ':' | '-' | '_'));
    kept.flat_map(char::to_lowercase).collect()
}

/// The alias at the start of `text`, and its length.
fn parse(text: &str) -> Option<(Detail, u32, usize)> {
    let rest = text.strip_prefix(REDACTED)?.strip_prefix('-')?;
    let (word, rest) = rest.split_once('-')?;
    let &(detail, ..) = Detail::WORDS.iter().find(|it| it.1 == word)?;
    let (digits, rest) = crate::text::lines::split_run(rest, u8::is_ascii_digit);
    Some((detail, digits.parse().ok()?, text.len() - rest.len()))
}

/// The length of the alias that `text` starts with.
pub(super) fn len_at(text: &str) -> Option<usize> {
    parse(text).map(|(.., len)| len)
}

pub(super) fn is_alias(text: &str) -> bool {
    text == REDACTED || len_at(text) == Some(text.len())
}
