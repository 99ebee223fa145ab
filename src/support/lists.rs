//! Lists in settings files, where people write one value without its brackets.

use serde::Deserialize;

use super::error::Result;

/// Reads `"a"` as `["a"]`, and null as `[]`.
pub fn one_or_many<'de, D, T>(input: D) -> Result<Vec<T>, D::Error>
where
    D: serde::Deserializer<'de>,
    T: serde::de::DeserializeOwned,
{
    let values = match serde_json::Value::deserialize(input)? {
        serde_json::Value::Null => Vec::new(),
        serde_json::Value::Array(values) => values,
        value => vec![value],
    };
    values
        .into_iter()
        .map(|value| T::deserialize(value).map_err(serde::de::Error::custom))
        .collect()
}
