//! Tells a spike from a step from a climb, with medians so that one odd sample decides nothing.

use jiff::{SignedDuration, Timestamp};

use crate::evidence::object::format_bytes;
use crate::evidence::{Observation, Sample, Series, Signal, Witness};

const SETTLING: SignedDuration = SignedDuration::from_mins(10);

/// A rise from one level to another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rise {
    pub before: f64,
    pub after: f64,
    pub onset: Timestamp,
    /// When a spike came down again.
    pub ended: Option<Timestamp>,
}

pub fn median(samples: &[Sample]) -> Option<f64> {
    quantile(samples.iter().map(|sample| sample.value).collect(), 0.5)
}

pub fn quantile(mut values: Vec<f64>, fraction: f64) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    values.get((values.len().checked_sub(1)? as f64 * fraction).round() as usize).copied()
}

/// The level of the last few samples.
pub fn current(samples: &[Sample]) -> Option<f64> {
    median(samples.get(samples.len().saturating_sub((samples.len() / 4).clamp(3, 9))..)?)
}

/// A rise to at least `factor` times the earlier level, and by at least `least`.
pub fn rise(samples: &[Sample], factor: f64, least: f64) -> Option<Rise> {
    const SUSTAINED: usize = 3;
    let before = median(samples.get(..(samples.len() / 3).max(2))?)?;
    let threshold = (before * factor).max(before + least);
    let now = current(samples)?;
    let lasting = now >= threshold;
    let level = if lasting {
        now
    } else {
        samples.windows(SUSTAINED).skip(2).filter_map(median).reduce(f64::max).filter(|peak| *peak >= threshold)?
    };
    let high = |sample: &Sample| sample.value >= threshold.max((before + level) / 2.0).min(level);
    // The split that leaves the fewest samples on the wrong side of it.
    let mut misplaced = 0;
    let costs = samples.iter().map(|sample| {
        let cost = misplaced;
        misplaced += if high(sample) { 1 } else { -1 };
        cost
    });
    let split = if lasting {
        costs.enumerate().min_by_key(|(_, cost)| *cost)?.0
    } else {
        samples.iter().skip(2).position(high)? + 2
    };
    let ended = samples.iter().rfind(|sample| high(sample)).map(|sample| sample.at).filter(|_| !lasting);
    Some(Rise { before, after: level, onset: samples.get(split)?.at, ended })
}

/// Growth a second, if the recent samples climb steadily and are not levelling off.
pub fn climb(samples: &[Sample]) -> Option<f64> {
    let recent = samples.get(samples.len() / 4..).filter(|recent| recent.len() >= 6)?;
    let (earlier, later) = recent.split_at(recent.len() / 2);
    let (first, second) = (slope(earlier)?, slope(later)?);
    let falls = recent.windows(2).filter(|pair| pair[1].value < pair[0].value).count();
    (first > 0.0 && second > first * 0.4 && falls * 3 <= recent.len()).then_some(first.min(second))
}

/// The median slope between samples half the series apart.
fn slope(samples: &[Sample]) -> Option<f64> {
    let pairs = samples.iter().zip(samples.iter().skip(samples.len().div_ceil(2)));
    quantile(
        pairs
            .map(|(from, to)| (to.value - from.value) / to.at.duration_since(from.at).as_secs_f64().max(1.0))
            .collect(),
        0.5,
    )
}

/// A value in its signal's unit.
pub fn format(signal: Option<Signal>, value: f64) -> String {
    match signal {
        Some(Signal::Memory) => format_bytes(value),
        Some(Signal::Cpu) if value < 1.0 => format!("{:.0}m", value * 1e3),
        Some(Signal::Latency) if value < 1.0 => format!("{:.0} ms", value * 1e3),
        Some(Signal::Latency) => format!("{value:.1} s"),
        Some(Signal::CpuThrottling | Signal::ErrorRatio | Signal::NodeCpu | Signal::NodeMemory) => {
            format!("{:.0}%", value * 100.0)
        }
        _ if value.abs() >= 1e6 => format!("{value:.1e}"),
        _ if value.abs() >= 100.0 => format!("{value:.0}"),
        _ if value.abs() < 1.0 && value != 0.0 => format!("{value:.2}"),
        _ => format!("{value:.1}"),
    }
}

impl Rise {
    /// It goes on, or came down so lately, for how long it was up, that it is too soon to call it over.
    pub fn is_open(&self, now: Timestamp) -> bool {
        self.ended.is_none_or(|ended| now.duration_since(ended) < (ended.duration_since(self.onset) * 2).min(SETTLING))
    }

    /// "from 5 ms to 720 ms".
    pub fn words(&self, series: &Series) -> String {
        format!("from {} to {}", format(series.signal, self.before), format(series.signal, self.after))
    }

    pub fn observation(&self, series: &Series) -> Observation {
        let course =
            self.ended.map_or("and stayed there".into(), |at| format!("and came down after {}", at.strftime("%FT%TZ")));
        observe(
            series,
            Some(self.onset),
            &format!("rose {} at {} {course}", self.words(series), self.onset.strftime("%FT%TZ")),
        )
    }
}

pub fn observe(series: &Series, at: Option<Timestamp>, text: &str) -> Observation {
    let labels: Vec<_> = series.labels.iter().map(|(name, value)| format!("{name}={value}")).collect();
    let text = format!("{} of {}: {text}", series.signal.map_or("series", Signal::name), labels.join(" "));
    Observation { witness: Witness::Metric, origin: series.origin.clone(), at, text }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn series(values: impl IntoIterator<Item = f64>) -> Vec<Sample> {
        values
            .into_iter()
            .zip(0..)
            .map(|(value, index)| Sample { at: Timestamp::from_second(index * 10).unwrap(), value })
            .collect()
    }

    #[test]
    fn a_step_has_an_onset_and_a_spike_does_not_last() {
        let step =
            rise(&series((0..30).map(|index| if index >= 20 || index == 4 { 9.0 } else { 1.0 })), 2.0, 1.0).unwrap();
        assert_eq!((step.ended, step.onset.as_second(), step.before, step.after), (None, 200, 1.0, 9.0));

        let spike =
            rise(&series((0..30).map(|index| if (14..18).contains(&index) { 9.0 } else { 1.0 })), 2.0, 1.0).unwrap();
        assert_eq!((spike.onset.as_second(), spike.ended.unwrap().as_second()), (140, 170));

        assert_eq!(rise(&series([9.0; 30]), 2.0, 1.0), None);
    }

    #[test]
    fn only_steady_growth_is_a_climb() {
        assert_eq!(climb(&series((0..20).map(|index| f64::from(index) * 10.0))), Some(1.0));
        assert_eq!(climb(&series((0..20).map(|index| f64::from(index.min(11)) * 10.0))), None);
        assert_eq!(climb(&series([5.0; 20])), None);
    }
}
