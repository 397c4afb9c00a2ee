//! Finds records by a key other than their id, without reading the whole collection.

use super::{Record, Store, StoreError};

impl Store {
    /// Lists a record under `key` for the retention time. Doing so again only makes it the latest.
    pub async fn file_under<R: Record>(&self, key: &str, id: &str) -> Result<(), StoreError> {
        self.write(&index::<R>(key), id, "").await
    }

    /// The ids under `key`, most recently filed first.
    pub async fn filed_under<R: Record>(&self, key: &str, most: usize) -> Result<Vec<String>, StoreError> {
        self.backend.recent(&index::<R>(key), u32::try_from(most).unwrap_or(u32::MAX)).await
    }
}

/// An index is a collection of empty records, so each backend orders and expires it like any other.
fn index<R: Record>(key: &str) -> String {
    format!("{}-by:{key}", R::COLLECTION)
}

/// An id made from `parts`, short enough to type.
pub fn short_id(parts: &[&str]) -> String {
    let hash = ring::digest::digest(&ring::digest::SHA256, parts.join("\n").as_bytes());
    hex::encode(&hash.as_ref()[..6])
}
