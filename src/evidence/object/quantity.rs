//! Amounts such as `250m` and `1.5Gi`.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;

pub type Amounts = BTreeMap<String, Quantity>;

/// Kept as written, because that is how people know it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(from = "Written")]
pub struct Quantity(Box<str>);

/// Hand-written YAML often has `cpu: 1`.
#[derive(Deserialize)]
#[serde(untagged)]
enum Written {
    Text(Box<str>),
    Number(f64),
}

const UNITS: [(&str, f64); 15] = [
    ("Ki", 1024.0),
    ("Mi", (1u64 << 20) as f64),
    ("Gi", (1u64 << 30) as f64),
    ("Ti", (1u64 << 40) as f64),
    ("Pi", (1u64 << 50) as f64),
    ("Ei", (1u64 << 60) as f64),
    ("n", 1e-9),
    ("u", 1e-6),
    ("m", 1e-3),
    ("k", 1e3),
    ("M", 1e6),
    ("G", 1e9),
    ("T", 1e12),
    ("P", 1e15),
    ("E", 1e18),
];

impl Quantity {
    /// In cores, bytes or items.
    pub fn value(&self) -> Option<f64> {
        let unit = UNITS.iter().find_map(|(suffix, scale)| Some((self.0.strip_suffix(suffix)?, *scale)));
        let (number, scale) = unit.unwrap_or((&self.0, 1.0));
        number.parse::<f64>().ok().map(|number| number * scale).filter(|value| value.is_finite())
    }
}

/// "812Mi", "1.5Gi".
pub fn format_bytes(bytes: f64) -> String {
    let (unit, scale) = UNITS[..6].iter().rfind(|(_, scale)| bytes >= *scale).unwrap_or(&("", 1.0));
    let number = bytes / scale;
    format!("{}{unit}", if number < 10.0 { (number * 10.0).round() / 10.0 } else { number.round() })
}

impl From<Written> for Quantity {
    fn from(written: Written) -> Self {
        match written {
            Written::Text(text) => Self(text),
            Written::Number(number) => Self(number.to_string().into()),
        }
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn value(text: &str) -> Option<f64> {
        Quantity(text.into()).value()
    }

    #[test]
    fn reads_every_notation() {
        let read = ["250m", "2", "1.5Gi", "1e3", "5k", "Mi", "", "NaN"].map(value);
        assert_eq!(read, [Some(0.25), Some(2.0), Some(1_610_612_736.0), Some(1e3), Some(5e3), None, None, None]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn formatted_bytes_read_back_within_rounding(bytes in 1u64..1 << 50) {
            let read = value(&format_bytes(bytes as f64)).unwrap();
            prop_assert!((read / bytes as f64 - 1.0).abs() <= 0.05);
        }
    }
}
