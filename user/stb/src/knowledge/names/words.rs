// SPDX-License-Identifier: MIT OR Apache-2.0

//! The fixed vocabularies of a table.

use std::{fmt, str::FromStr};

use super::Cause;
use crate::{abi::Soc, model::worded};

/// Defines an enum that is spelled by its key or an alias, in any case and with any separators.
macro_rules! vocabulary {
    ($(#[$doc:meta])* $name:ident $what:literal {
        $($(#[$variant_doc:meta])* $variant:ident $key:literal $($alias:literal)*,)*
    }) => {
        worded! { $(#[$doc])* $name { $($(#[$variant_doc])* $variant $key,)* } }

        impl $name {
            /// The word for each value.
            pub const KEYS: &[&str] = &[$($key),*];

            pub(super) fn from_word(word: &str) -> Option<Self> {
                $(if [$key $(, $alias)*].iter().any(|known| same_word(known, word)) {
                    return Some(Self::$variant);
                })*
                None
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.key())
            }
        }

        impl FromStr for $name {
            type Err = Cause;

            fn from_str(word: &str) -> Result<Self, Cause> {
                Self::from_word(word).ok_or_else(|| {
                    let known = Self::KEYS.join(", ");
                    Cause::new(format!("unknown {} `{word}`; use one of {known}", $what))
                })
            }
        }
    };
}

/// Whether two spellings differ only in case and separators.
pub(super) fn same_word(a: &str, b: &str) -> bool {
    fn letters(word: &str) -> impl Iterator<Item = char> + '_ {
        word.chars()
            .filter(|c| c.is_alphanumeric())
            .map(|c| c.to_ascii_lowercase())
    }
    letters(a).eq(letters(b))
}

vocabulary! {
    /// A TOML key, a CSV column, or a tag in a header's comment.
    Key "key" {
        Code "code" "postcode" "value" "hex" "code-hex" "postcode-hex" "id",
        Name "name" "symbol" "label" "mnemonic" "title",
        Description "description" "desc" "meaning" "message" "comment",
        Severity "severity" "level",
        Stage "stage" "phase",
        Source "source" "writer" "firmware" "component",
        Base "base",
        Mask "mask",
        Confidence "confidence",
        Origin "origin",
        Socs "socs" "soc" "generations" "generation",
        Fields "fields" "field" "payload",
    }
}

vocabulary! {
    /// How bad it is to see a code.
    #[derive(Default)]
    Severity "severity" {
        /// A step of normal work.
        #[default]
        Info "info" "ok" "progress" "debug",
        /// Something failed that the firmware may survive.
        Warning "warning" "warn",
        /// A failure.
        Error "error" "err" "fatal" "critical",
    }
}

vocabulary! {
    /// How far a meaning can be trusted, least first.
    #[derive(Default)]
    Confidence "confidence" {
        /// Deduced from where or when the code is written.
        Inferred "inferred" "low",
        /// From a table that someone other than the writer publishes.
        Reported "reported" "medium",
        /// From the source or the manual of the code's writer.
        #[default]
        Documented "documented" "high",
    }
}

vocabulary! {
    /// A SoC generation: those that the driver knows, and servers that only have tables.
    #[allow(missing_docs)] // AMD's code names.
    Generation "SoC generation" {
        Picasso "picasso" "raven" "dali",
        Renoir "renoir" "cezanne" "lucienne" "barcelo" "renoir/cezanne",
        VanGogh "van-gogh",
        Rembrandt "rembrandt" "mendocino",
        Raphael "raphael",
        GraniteRidge "granite-ridge" "fire-range" "granite-ridge/fire-range",
        Phoenix "phoenix" "hawk-point",
        Strix "strix" "strix-point" "krackan" "strix/krackan",
        StrixHalo "strix-halo",
        Family1AModel80 "family-1ah-model-80h",
        Milan "milan",
        Genoa "genoa",
        Turin "turin",
    }
}

impl From<Soc> for Generation {
    fn from(soc: Soc) -> Self {
        match soc {
            Soc::Picasso => Self::Picasso,
            Soc::Renoir => Self::Renoir,
            Soc::VanGogh => Self::VanGogh,
            Soc::Mendocino | Soc::Rembrandt => Self::Rembrandt,
            Soc::Raphael => Self::Raphael,
            Soc::GraniteRidge => Self::GraniteRidge,
            Soc::Phoenix => Self::Phoenix,
            Soc::Strix => Self::Strix,
            Soc::StrixHalo => Self::StrixHalo,
            Soc::Family1AModel80 => Self::Family1AModel80,
        }
    }
}
