//! The envelope around everything stored, which says what it is and in which format.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::StoreError;

/// Something stored under an id. Its format is written beside it, and a newer one is refused rather than misread.
pub trait Record: Serialize + DeserializeOwned + Send + Sync {
    const COLLECTION: &str;
    const FORMAT: u32;
}

#[derive(Serialize, Deserialize)]
struct Envelope<'a, Data> {
    kind: &'a str,
    format: u32,
    data: Data,
}

pub fn encode<R: Record>(record: &R) -> Result<String, StoreError> {
    serde_json::to_string(&Envelope { kind: R::COLLECTION, format: R::FORMAT, data: record })
        .map_err(|error| StoreError::Unreadable(format!("a record in `{}` cannot be stored: {error}", R::COLLECTION)))
}

pub fn decode<R: Record>(body: &str) -> Result<R, StoreError> {
    let what = || format!("a record in `{}`", R::COLLECTION);
    let damaged = |error| StoreError::Unreadable(format!("{} is damaged: {error}", what()));
    let envelope: Envelope<&RawValue> = serde_json::from_str(body).map_err(damaged)?;
    if envelope.format > R::FORMAT {
        return Err(StoreError::Newer(what()));
    }
    serde_json::from_str(envelope.data.get()).map_err(damaged)
}

pub fn kind(body: &str) -> Result<&str, StoreError> {
    let envelope = serde_json::from_str::<Envelope<&RawValue>>(body);
    envelope.map(|envelope| envelope.kind).map_err(|error| StoreError::Unreadable(format!("a job is damaged: {error}")))
}
