// SPDX-License-Identifier: MIT OR Apache-2.0

//! A name that follows from what it names, and so is the same on every machine.

use twox_hash::XxHash3_128;

/// The id of a report or of a sleep: 32 hex digits. Data sets store these, so the way in which
/// one is made must never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(u128);

impl Id {
    /// The XXH3 hash of `pieces`, each after its length.
    pub fn of(pieces: impl IntoIterator<Item: AsRef<[u8]>>) -> Self {
        let mut hasher = XxHash3_128::new();
        for piece in pieces {
            hasher.write(&(piece.as_ref().len() as u64).to_le_bytes());
            hasher.write(piece.as_ref());
        }
        Self(hasher.finish_128())
    }

    /// For an id that is made of other ids.
    pub fn to_bytes(self) -> [u8; 16] {
        self.0.to_le_bytes()
    }
}

/// Has a wrapper of a `u128` written and read as 32 hex digits.
macro_rules! in_hex {
    ($name:ident) => {
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "{:032x}", self.0)
            }
        }

        impl std::str::FromStr for $name {
            type Err = std::num::ParseIntError;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                u128::from_str_radix(text, 16).map(Self)
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                let text = String::deserialize(input)?;
                text.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}
pub(super) use in_hex;

in_hex!(Id);
