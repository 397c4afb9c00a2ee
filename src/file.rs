//! Reads the files that people write or save: the config, cases and snapshots.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use serde::{Deserialize, Deserializer};

use crate::limits;

pub fn read_text(path: &Path) -> io::Result<String> {
    let file = File::open(path)?;
    if file.metadata()?.len() > limits::FILE_BYTES {
        return Err(io::Error::other(format!("it is larger than {} MiB", limits::FILE_BYTES >> 20)));
    }
    io::read_to_string(decoded(file.take(limits::FILE_BYTES)))
}

/// UTF-8 without a byte order mark, also from the UTF-16 that PowerShell's `>` writes.
pub fn decoded(bytes: impl Read) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

/// For `#[serde(deserialize_with)]`: a YAML section whose lines are all commented out is null, and means its defaults.
pub fn section<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(deserializer: D) -> Result<T, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}
