// SPDX-License-Identifier: MIT OR Apache-2.0

//! JSON formats that are stored: how each is told from the others, and how it is versioned.

use std::{collections::BTreeMap, fmt};

use serde::{
    de::{DeserializeOwned, IgnoredAny, MapAccess, Visitor},
    Deserializer, Serialize,
};
use serde_json::Value;

use crate::Error;

/// An object whose first member is `"key": version`.
pub(crate) struct Format {
    pub key: &'static str,
    pub version: u64,
}

impl Format {
    pub fn write(&self, content: &impl Serialize) -> Vec<u8> {
        #[derive(Serialize)]
        struct Stored<T> {
            #[serde(flatten)]
            head: BTreeMap<&'static str, u64>,
            #[serde(flatten)]
            content: T,
        }
        let head = [(self.key, self.version)].into();
        serde_json::to_vec_pretty(&Stored { head, content }).expect("a stored type is JSON")
    }

    /// Passes over members that it does not know.
    pub fn read<T: DeserializeOwned>(&self, bytes: &[u8]) -> Result<T, Error> {
        let fault = |line, what| Error::Line { line, what };
        let not_json = |error: serde_json::Error| fault(error.line(), error.to_string());
        let mut text = serde_json::Deserializer::from_slice(bytes);
        match text.deserialize_map(Version(self.key)).map_err(not_json)? {
            None => Err(fault(1, format!("missing field `{}`", self.key))),
            Some(newer) if newer > self.version => {
                Err(fault(1, format!("version {newer} needs a newer stbread")))
            }
            Some(_) => serde_json::from_slice(bytes).map_err(not_json),
        }
    }

    pub fn is_in(&self, text: &str) -> bool {
        has_key(text, self.key)
    }
}

/// Finds the number under this key in an object, and builds nothing of its other members.
struct Version(&'static str);

impl<'de> Visitor<'de> for Version {
    type Value = Option<u64>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut members: M) -> Result<Self::Value, M::Error> {
        let mut version = None;
        while let Some(key) = members.next_key::<String>()? {
            if key == self.0 {
                version = members.next_value::<Value>()?.as_u64();
            } else {
                members.next_value::<IgnoredAny>()?;
            }
        }
        Ok(version)
    }
}

/// Whether `text` begins with a JSON object that has `key`: first, even if it is cut, or anywhere,
/// as after a tool has sorted the keys.
pub(crate) fn has_key(text: &str, key: &str) -> bool {
    let Some(rest) = text.trim_start().strip_prefix('{') else {
        return false;
    };
    let mut objects =
        serde_json::Deserializer::from_str(text).into_iter::<BTreeMap<String, IgnoredAny>>();
    rest.trim_start().starts_with(&format!("\"{key}\""))
        || matches!(objects.next(), Some(Ok(keys)) if keys.contains_key(key))
}

/// What JSON calls a value of a plain enum.
pub(crate) fn word(value: impl Serialize) -> String {
    let json = serde_json::to_value(value).unwrap_or_default();
    json.as_str().unwrap_or_default().to_owned()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_first_objects_own_keys_count() {
        let has = |text| super::has_key(text, "k");
        assert!(has(r#" { "k": 1, "cut"#) && has(r#"{"a":1,"k":1} {"#));
        assert!(!has(r#"{"a":{"k":1}}"#) && !has(r#"{"a":"k"} {"k":1}"#) && !has("k"));
    }
}
