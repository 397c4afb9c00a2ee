//! The reply to a range query, which is also how a snapshot keeps metrics.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::evidence::{Origin, Redactor, Sample, Series, Signal, Span};

#[derive(Deserialize, Serialize)]
pub struct RangeReply {
    #[serde(default)]
    status: Status,
    data: Option<Matrix>,
    #[serde(default, skip_serializing)]
    pub error: String,
    /// Prometheus and its relatives say here that they returned only part of the result.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// VictoriaMetrics says it here.
    #[serde(default, rename = "isPartial", skip_serializing)]
    is_partial: bool,
}

#[derive(Default, Deserialize, Serialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Status {
    #[default]
    Success,
    Error,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Matrix {
    #[serde(default)]
    result_type: String,
    result: Option<Vec<Row>>,
}

#[derive(Deserialize, Serialize)]
struct Row {
    #[serde(default)]
    metric: BTreeMap<String, String>,
    /// Seconds, and a number as text. Native histograms have none.
    #[serde(default)]
    values: Vec<(f64, String)>,
    /// An instant query's one sample.
    #[serde(skip_serializing)]
    value: Option<(f64, String)>,
}

impl RangeReply {
    pub fn of<'a>(series: impl Iterator<Item = &'a Series>) -> Self {
        let point = |sample: &Sample| (sample.at.as_millisecond() as f64 / 1e3, sample.value.to_string());
        let row = |series: &Series| Row {
            metric: series.labels.iter().map(|(name, value)| (name.clone(), value.to_string())).collect(),
            values: series.samples.iter().map(point).collect(),
            value: None,
        };
        let data = Some(Matrix { result_type: "matrix".into(), result: Some(series.map(row).collect()) });
        Self { status: Status::Success, data, error: String::new(), warnings: Vec::new(), is_partial: false }
    }

    /// Mimir and Thanos also pass on the engine's remarks about a query, which leave nothing out.
    pub fn left_out(&self) -> Option<String> {
        let warning = self.warnings.iter().find(|warning| !warning.starts_with("PromQL info"));
        let warning = warning.map(|warning| format!("only part of the data may have been read: {warning}"));
        warning.or(self.is_partial.then(|| "only some of the storage nodes answered".into()))
    }

    /// A series without the label counts as having an empty one.
    pub fn label_values(self, name: &str) -> Result<BTreeSet<String>, String> {
        Ok(self.rows()?.into_iter().map(|mut row| row.metric.remove(name).unwrap_or_default()).collect())
    }

    fn rows(self) -> Result<Vec<Row>, String> {
        if self.status == Status::Error {
            return Err(self.error);
        }
        Ok(self.data.ok_or("it has no `data`, so it is not a reply to a Prometheus query")?.result.unwrap_or_default())
    }

    /// A series with no finite sample is left out.
    pub fn into_series(
        self,
        signal: Option<Signal>,
        span: Span,
        origin: &Arc<Origin>,
        redactor: &Redactor,
    ) -> Result<Vec<Series>, String> {
        let mut all = Vec::new();
        for row in self.rows()? {
            let mut samples = row.values.iter().chain(&row.value).map(sample).collect::<Result<Vec<_>, _>>()?;
            samples.retain(|sample| sample.value.is_finite());
            samples.sort_by_key(|sample| sample.at);
            if !samples.is_empty() {
                let labels = crate::sources::redact_labels(row.metric, redactor);
                all.push(Series { origin: origin.clone(), signal, span, labels, samples });
            }
        }
        Ok(all)
    }
}

fn sample((seconds, value): &(f64, String)) -> Result<Sample, String> {
    let at = Timestamp::from_millisecond((seconds * 1e3).round() as i64);
    Ok(Sample {
        at: at.map_err(|_| format!("{seconds} is not a time in Unix seconds"))?,
        value: value.parse().map_err(|_| format!("the sample {value:?} is not a number"))?,
    })
}
