// SPDX-License-Identifier: MIT OR Apache-2.0

//! The fields and tags by which reports can be grouped.

use std::borrow::Cow;

use crate::identity::{self, Identity};

/// A field of an [`Identity`], or a tag.
#[derive(Clone, Debug)]
pub struct Field {
    name: String,
    source: Source,
}

#[derive(Clone, Copy, Debug)]
enum Source {
    Identity(identity::Field),
    Tag,
    AllTags,
}

impl Field {
    /// `model` stands for `product`, and `tag` for all tags together. Any other unknown name is a
    /// tag's, as is whatever follows `tag:`.
    pub fn new(name: &str) -> Self {
        let is_tag = |word: &str| ["tag", "tags"].contains(&&*word.to_lowercase());
        if let Some((_, key)) = name.split_once([':', '.', '=']).filter(|it| is_tag(it.0)) {
            return Self::of(key, Source::Tag);
        }
        let lower = name.to_lowercase().replace('-', "_");
        let wanted = if lower == "model" { "product" } else { &lower };
        match Identity::FIELDS.iter().find(|field| field.0 == wanted) {
            Some(&field) => Self::of(&lower, Source::Identity(field)),
            None if is_tag(name) => Self::of("tags", Source::AllTags),
            None => Self::of(name, Source::Tag),
        }
    }

    fn of(name: &str, source: Source) -> Self {
        let name = name.to_owned();
        Self { name, source }
    }

    /// Such as `bios` or `unit`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it is one tag.
    pub fn is_tag(&self) -> bool {
        matches!(self.source, Source::Tag)
    }

    /// What a sentence calls it.
    pub fn label(&self) -> &str {
        match (self.source, &*self.name) {
            (Source::Tag, name) => name,
            (_, "bios") => "BIOS",
            (_, "bios_date") => "BIOS date",
            (_, "smu") => "SMU",
            (_, "ec") => "EC",
            (_, "soc") => "SoC",
            (_, "cpu") => "CPU",
            (_, "os") => "system",
            (_, name) => name,
        }
    }

    /// Its value for one machine. Where the machine does not give a field, a tag of that name does.
    pub fn value<'a>(&self, identity: &'a Identity) -> Option<Cow<'a, str>> {
        let mut tags = identity.tags.iter();
        let tag = tags.find_map(|(key, it)| key.eq_ignore_ascii_case(&self.name).then_some(&**it));
        match self.source {
            Source::Identity((_, field)) => field(identity).or(tag).map(Cow::from),
            Source::Tag => tag.map(Cow::from),
            Source::AllTags => identity.tags_in_words().map(Cow::from),
        }
    }
}
