// SPDX-License-Identifier: MIT OR Apache-2.0

//! What evidence is read and judged by: built in from `data/`, or the user's.

pub(crate) mod bug;
pub(crate) mod checks;
pub(crate) mod condition;
pub(crate) mod devices;
pub mod divergence;
pub(crate) mod expression;
pub mod names;
mod needles;
pub(crate) mod patterns;
pub(crate) mod rule;
mod rules;
mod search;
pub(crate) mod template;
pub(crate) mod trace_rule;
pub(crate) mod version;

use divergence::Baseline;

pub use rule::Rule;
pub use rules::{RuleError, Rules};

use std::sync::{Arc, OnceLock};

use crate::{abi::Soc, model::GoodCycle};
use names::{Generation, Names};

/// What evidence is read and judged by. The default is what comes with the library.
#[derive(Clone, Debug)]
pub struct Knowledge {
    /// What lines of a log mean. [`Self::add_rules`] adds to them.
    pub rules: Rules,
    /// What postcodes mean.
    pub names: Names,
    /// The SoC generation to name postcodes for, in place of the one that a capture gives.
    pub soc: Option<Generation>,
    /// If there are any, cycles are held against these, and not against each other.
    pub references: Vec<Reference>,
}

impl Default for Knowledge {
    fn default() -> Self {
        Self::with_names(Names::builtin())
    }
}

impl Knowledge {
    /// The built-in rules, with these names.
    pub fn with_names(names: Names) -> Self {
        Self {
            rules: Rules::builtin().clone(),
            names,
            soc: None,
            references: Vec::new(),
        }
    }
}

/// The good cycles of other captures from one kind of SoC; see [`crate::fleet::references`].
#[derive(Clone, Debug)]
pub struct Reference {
    pub(crate) name: String,
    /// The SoC's name, if the captures give it.
    pub(crate) soc: Option<String>,
    pub(crate) cycles: Vec<GoodCycle>,
    /// What they teach, once the first report has asked.
    pub(crate) learned: OnceLock<Option<Arc<Baseline>>>,
}

impl Reference {
    pub(crate) fn new(name: &str, soc: Option<&str>, cycles: Vec<GoodCycle>) -> Self {
        Self {
            name: name.into(),
            soc: soc.map(String::from),
            cycles,
            learned: OnceLock::new(),
        }
    }

    /// Whether nothing shows that it is from another SoC.
    pub(crate) fn is_for(&self, soc: Option<Soc>) -> bool {
        let both = self.soc.as_ref().zip(soc);
        both.is_none_or(|(own, soc)| own == soc.name())
    }
}
