//! Claims, volumes and ConfigMaps.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::quantity::Amounts;
use super::{Named, Resources, Selector};

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Claim {
    pub spec: ClaimSpec,
    pub status: StorageStatus,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClaimSpec {
    pub access_modes: Vec<String>,
    pub resources: Resources,
    pub selector: Option<Selector>,
    pub storage_class_name: String,
    pub volume_name: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct StorageStatus {
    pub phase: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct PersistentVolume {
    pub spec: PersistentVolumeSpec,
    pub status: StorageStatus,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PersistentVolumeSpec {
    pub access_modes: Vec<String>,
    pub capacity: Amounts,
    pub claim_ref: Option<Named>,
    pub storage_class_name: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct StorageClass {
    pub provisioner: String,
    pub volume_binding_mode: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct ConfigMap {
    pub data: BTreeMap<String, String>,
}
