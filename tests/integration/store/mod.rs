//! The store: one contract for both backends, then what is particular to each.

mod backends;
mod contract;

use inquest::env::Env;
use inquest::store::{Record, Settings, Store, StoreError};
use serde::{Deserialize, Serialize};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Note(String);

impl Record for Note {
    const COLLECTION: &str = "notes";
    const FORMAT: u32 = 1;
}

fn note(text: &str) -> Note {
    Note(text.into())
}

async fn open(variables: &[(&str, &str)]) -> Result<Store, StoreError> {
    Store::open(&Settings::default(), &variables.iter().copied().collect::<Env>()).await
}
