//! What was read for a hypothesis, kept so that feedback can turn it into a case for `inquest eval`.

use std::collections::BTreeMap;
use std::io::{Read, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde::{Deserialize, Serialize};

use crate::evidence::{Facts, Scope};
use crate::store::Record;
use crate::{limits, sources};

/// A snapshot's files by path, as JSON, gzipped, in Base64.
#[derive(Serialize, Deserialize)]
pub struct Recording(String);

impl Record for Recording {
    const COLLECTION: &str = "recordings";
    const FORMAT: u32 = 1;
}

impl Recording {
    /// `None` if it would be too large. A part would replay as a different incident.
    pub(in crate::investigation) fn of(facts: &Facts, scope: &Scope) -> anyhow::Result<Option<Self>> {
        let objects: usize = facts.objects.values().map(|object| object.manifest.bytes()).sum();
        if objects > limits::RECORDING_BYTES {
            return Ok(None);
        }
        let json = serde_json::to_vec(&sources::recorded_files(facts, scope)?)?;
        if json.len() > limits::RECORDING_BYTES {
            return Ok(None);
        }
        let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
        packer.write_all(&json)?;
        let packed = BASE64_STANDARD.encode(packer.finish()?);
        Ok((packed.len() <= limits::RECORDING_PACKED_BYTES).then_some(Self(packed)))
    }

    pub fn files(&self) -> anyhow::Result<BTreeMap<String, String>> {
        let (packed, mut json) = (BASE64_STANDARD.decode(&self.0)?, Vec::new());
        GzDecoder::new(&*packed).take(limits::RECORDING_BYTES as u64).read_to_end(&mut json)?;
        Ok(serde_json::from_slice(&json)?)
    }
}
