// SPDX-License-Identifier: MIT OR Apache-2.0

//! Tells one kind of JSON from another.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;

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

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_first_objects_own_keys_count() {
        let has = |text| super::has_key(text, "k");
        assert!(has(r#" { "k": 1, "cut"#) && has(r#"{"a":1,"k":1} {"#));
        assert!(!has(r#"{"a":{"k":1}}"#) && !has(r#"{"a":"k"} {"k":1}"#) && !has("k"));
    }
}
