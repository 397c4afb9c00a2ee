mod formats;
mod secrets;
mod templates;
mod traces;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::evidence::Redactor;

fn miner() -> LogMiner {
    let stream = LogStream::Host { host: "node".into(), unit: "app".into() };
    LogMiner::new(Origin::new("test", "logs"), stream, Redactor::default())
}

fn mine_with(mut miner: LogMiner, log: &str) -> LogDigest {
    miner.feed(log.as_bytes());
    miner.finish()
}

fn mine(log: &str) -> LogDigest {
    mine_with(miner(), log)
}

/// A word of letters alone, different for each number.
fn word(number: usize) -> String {
    number.to_string().bytes().map(|digit| char::from(digit - b'0' + b'k')).collect()
}

/// The examples of the other tests, whole or cut, with and without a collector's times.
fn any_log() -> impl Strategy<Value = String> {
    let examples = formats::LINES.iter().map(|(line, ..)| *line).chain(traces::TRACES.iter().map(|(trace, ..)| *trace));
    let example = prop::sample::select(examples.chain([secrets::LOG]).collect::<Vec<_>>());
    let piece =
        (example, 0..600_usize, "\\PC{0,3}", prop::option::of(0..6_u8)).prop_map(|(example, length, noise, second)| {
            let time = second.map(|second| format!("2027-01-02T10:00:0{second}Z ")).unwrap_or_default();
            let text = example.chars().take(length).collect::<String>() + &noise;
            text.lines().flat_map(|line| [&time, line, "\n"]).collect::<String>()
        });
    prop::collection::vec(piece, 0..8).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn chunks_and_line_endings_make_no_difference(log in any_log(), size in 1..50_usize) {
        let mut chunked = miner();
        format!("\u{feff}{}", log.replace('\n', "\r\n")).as_bytes().chunks(size).for_each(|chunk| chunked.feed(chunk));
        prop_assert_eq!(format!("{:?}", chunked.finish()), format!("{:?}", mine(&log)));
    }

    #[test]
    fn a_transcript_mines_to_the_same_digest(log in any_log()) {
        let mut digest = mine_with(miner().with_transcript(), &log);
        let transcript = digest.transcript.take().unwrap();
        prop_assert_eq!(format!("{:?}", mine(&transcript)), format!("{digest:?}"));
    }

    #[test]
    fn every_record_of_any_bytes_is_counted(log in any_log(), bytes in prop::collection::vec(any::<u8>(), 0..200)) {
        let mut miner = miner();
        miner.feed(&bytes);
        let digest = mine_with(miner, &log);
        prop_assert_eq!(digest.templates.iter().map(|each| each.count).sum::<u64>() + digest.unmined, digest.records);
        prop_assert!(digest.tail.iter().all(|line| !line.gist.contains('\n')));
    }
}
