//! An object's JSON, which is open-ended because custom resources are.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use lz4_flex::block::{compress_with_dict, decompress_with_dict};
use serde_json::Value;

const DICTIONARY_BYTES: usize = 16 << 10;
const MANIFESTS_PER_DICTIONARY: usize = 64;

/// Redacted, compact and without bookkeeping. Few are ever looked at, so each is kept compressed.
pub struct Manifest {
    packed: Box<[u8]>,
    dictionary: Arc<[u8]>,
    bytes: usize,
}

/// Neighbours in a list are much alike, so one serves as the dictionary for the next few.
#[derive(Default)]
pub(super) struct Packer {
    dictionary: Arc<[u8]>,
    count: usize,
}

impl Packer {
    pub fn pack(&mut self, json: &str) -> Manifest {
        let json = json.as_bytes();
        if self.count.is_multiple_of(MANIFESTS_PER_DICTIONARY) {
            self.dictionary = json[..json.len().min(DICTIONARY_BYTES)].into();
        }
        self.count += 1;
        // A copy, because shrinking the compressor's buffer in place would leave the heap full of holes.
        let packed = compress_with_dict(json, &self.dictionary).as_slice().into();
        Manifest { packed, dictionary: self.dictionary.clone(), bytes: json.len() }
    }
}

impl Manifest {
    pub fn to_json(&self) -> String {
        let json = decompress_with_dict(&self.packed, self.bytes, &self.dictionary).ok();
        json.and_then(|json| String::from_utf8(json).ok()).expect("only the packer makes a manifest, and from text")
    }

    /// The length of its JSON.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Every value below a JSON pointer, by its path. List items that have a name go by it, so order does not matter.
    pub fn leaves(&self, pointer: &str) -> BTreeMap<Vec<String>, String> {
        let mut leaves = BTreeMap::new();
        let whole: Value = serde_json::from_str(&self.to_json()).unwrap_or_default();
        if let Some(part) = whole.pointer(pointer) {
            flatten(part, &mut Vec::new(), &mut leaves);
        }
        leaves
    }
}

impl fmt::Debug for Manifest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.to_json())
    }
}

fn flatten(value: &Value, path: &mut Vec<String>, leaves: &mut BTreeMap<Vec<String>, String>) {
    let scalar = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let children: Vec<(String, &Value)> = match value {
        Value::Object(fields) => fields.iter().map(|(key, child)| (key.clone(), child)).collect(),
        Value::Array(items) if items.iter().all(Value::is_object) => {
            let key = |index: usize, item: &Value| item.get("name").map_or_else(|| index.to_string(), scalar);
            items.iter().enumerate().map(|(index, item)| (key(index, item), item)).collect()
        }
        Value::Array(items) => {
            leaves.insert(path.clone(), items.iter().map(scalar).collect::<Vec<_>>().join(" "));
            return;
        }
        _ => {
            leaves.insert(path.clone(), scalar(value));
            return;
        }
    };
    for (key, child) in children {
        // A list item's name is in its path already.
        if key == "name"
            && path.last().map(String::as_str) == child.as_str()
            && value.as_object().is_some_and(|fields| fields.len() > 1)
        {
            continue;
        }
        path.push(key);
        flatten(child, path, leaves);
        path.pop();
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 8, ..ProptestConfig::default() })]

        #[test]
        fn every_manifest_of_a_list_unpacks_as_it_was(parts in prop::collection::vec(("[aé€]{0,9}", 0..2_000usize), 0..150)) {
            let (mut packer, texts) = (Packer::default(), Vec::from_iter(parts.iter().map(|(part, times)| part.repeat(*times))));
            let manifests: Vec<_> = texts.iter().map(|text| packer.pack(text)).collect();
            prop_assert_eq!(Vec::from_iter(manifests.iter().map(Manifest::to_json)), texts);
        }
    }
}
