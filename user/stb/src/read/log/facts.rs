// SPDX-License-Identifier: MIT OR Apache-2.0

//! What a log's own lines say of the machine and its versions.

use std::{mem::discriminant, sync::Arc};

use super::{prefix::BANNER, Order};
use crate::model::identity::Identity;

pub(super) const NEEDLES: [&str; 6] = [
    ", BIOS ",
    "smpboot: CPU0: ",
    " Comm: ",
    " version is ",
    "ommand line: ",
    BANNER,
];

/// Words that end a maker's name. Without one, the name is the first word.
const COMPANY: [&str; 6] = ["Inc.", "INC.", "Ltd.", "LTD.", "Corporation", "O.E.M."];

#[derive(Debug, PartialEq)]
pub(super) enum Fact {
    /// The release, and the stable one that a distribution says that it was built from.
    Kernel(String, Option<String>),
    /// `VENDOR PRODUCT/BOARD, BIOS VERSION DATE`.
    Dmi(String),
    Cpu(String),
    Smu(String),
    CommandLine(String),
}

/// Each fact with its line, in the order of time once they are sorted.
#[derive(Debug, Default)]
pub(crate) struct Facts(Vec<(u64, Arc<Fact>)>);

impl Facts {
    pub(super) fn push(&mut self, line: u64, fact: Option<Arc<Fact>>) {
        self.0.extend(fact.map(|fact| (line, fact)));
    }

    pub(super) fn sort(&mut self, order: &Order) {
        order.sort(&mut self.0, |(line, _)| *line);
    }

    /// The stable release of Linux that a distribution's `kernel` was built from.
    pub fn upstream_of(&self, kernel: &str) -> Option<&str> {
        self.0.iter().find_map(|(_, fact)| match &**fact {
            Fact::Kernel(release, upstream) if release == kernel => upstream.as_deref(),
            _ => None,
        })
    }

    /// The machine as it was at `line`, or at the end. Of each kind the last fact before that
    /// counts, or else the first after it. `None` if the log names nothing.
    pub fn identity(&self, line: Option<u64>, order: &Order) -> Option<Identity> {
        self.0.first()?;
        let is_past = |at: u64| line.is_none_or(|line| order.place(at) <= order.place(line));
        let (before, after) = self.0.split_at(self.0.partition_point(|it| is_past(it.0)));
        let (mut identity, mut taken) = (Identity::default(), Vec::new());
        for (_, fact) in before.iter().rev().chain(after) {
            if !taken.contains(&discriminant(&**fact)) {
                taken.push(discriminant(&**fact));
                fact.add_to(&mut identity);
            }
        }
        Some(identity)
    }
}

impl Fact {
    pub fn of(message: &str) -> Option<Self> {
        let first_word = |text: &str| text.split(' ').next().map(String::from);
        let is_release = |word: &String| word.starts_with(|c: char| c.is_ascii_digit());
        let after = |start| message.strip_prefix(start);
        if let Some(rest) = after(BANNER) {
            let release = first_word(rest).filter(is_release)?;
            Some(Self::Kernel(release, upstream(rest).map(String::from)))
        } else if let Some(rest) = after("DMI: ").or(after("Hardware name: ")) {
            rest.contains(", BIOS ").then(|| Self::Dmi(rest.into()))
        } else if let Some(rest) = after("smpboot: CPU0: ") {
            Some(Self::Cpu(rest.split(" (family").next()?.trim().into()))
        } else if let Some(rest) = after("Kernel command line: ").or(after("Command line: ")) {
            Some(Self::CommandLine(rest.into()))
        } else if let Some(rest) = after("CPU: ") {
            // An oops gives the release just before the build's number.
            let (start, _) = rest.split_once(" Comm: ")?.1.split_once(" #")?;
            let release = start.rsplit(' ').next().map(String::from);
            Some(Self::Kernel(release.filter(is_release)?, None))
        } else {
            let (_, rest) = after("amd_pmc")?.split_once("SMU program ")?;
            first_word(rest.split_once(" version is ")?.1).map(Self::Smu)
        }
    }

    fn add_to(&self, identity: &mut Identity) {
        match self {
            Self::Kernel(text, _) => identity.kernel = Some(text.clone()),
            Self::Cpu(text) => identity.cpu = Some(text.clone()),
            Self::Smu(text) => identity.smu = Some(text.clone()),
            Self::CommandLine(text) => identity.command_line = Some(text.clone()),
            Self::Dmi(text) => add_dmi(text, identity),
        }
    }
}

/// A banner may end in `#1 SMP Debian 6.1.140-1 (date)` or `#45-Ubuntu … (Ubuntu NAME 6.8.12)`.
fn upstream(banner: &str) -> Option<&str> {
    let (_, build) = banner.split_once(") #")?;
    match build.split_once(" Debian ") {
        Some((_, package)) => package.split('-').next(),
        None => build
            .split_once("(Ubuntu ")?
            .1
            .strip_suffix(')')?
            .rsplit(' ')
            .next(),
    }
}

fn add_dmi(text: &str, identity: &mut Identity) {
    let known = |text: &str| Some(text.trim().to_owned()).filter(|it| !it.is_empty());
    let (machine, firmware) = text.split_once(", BIOS ").unwrap_or((text, ""));
    let (name, board) = machine.rsplit_once('/').unwrap_or((machine, ""));
    let ends = COMPANY
        .iter()
        .filter_map(|it| Some(name.find(it)? + it.len()));
    let (vendor, product) = name.split_at(ends.min().or(name.find(' ')).unwrap_or(0));
    let dated = firmware.rsplit_once(' ');
    let (bios, date) = dated
        .filter(|(_, date)| date.matches('/').count() == 2)
        .unwrap_or((firmware, ""));
    [identity.vendor, identity.product, identity.board] = [vendor, product, board].map(known);
    [identity.bios, identity.bios_date] = [bios, date].map(known);
}
