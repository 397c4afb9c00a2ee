use super::*;
use crate::limits::{LOG_GIST_BYTES, LOG_LINE_BYTES, LOG_TEXT_BYTES, LOG_TRANSCRIPT_BYTES};

/// Every secret in it holds `S3cr`.
pub const LOG: &str = r#"connecting to redis://default:S3cret@cache:6379
{"level":"error","msg":"bad body {\"password\":\"S3cret\"}"}
-----BEGIN PRIVATE KEY-----
S3crAQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7madeUpForTes
S3crAQ==
-----END PRIVATE KEY-----
INFO key: -----BEGIN EC PRIVATE KEY-----
INFO S3crAQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7madeUpForTes
GET /health 200
INFO S3crAQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7madeUpForTes
INFO S3crAQ12
INFO -----END EC PRIVATE KEY-----
S3crAQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7keyWithNoHead
env:
- name: DB_PASSWORD
  value: S3cret
args:
- --password
- S3cret
"#;

#[test]
fn no_secret_leaves_the_miner() {
    for miner in [miner(), miner().with_transcript()] {
        let digest = format!("{:#?}", mine_with(miner, LOG));
        assert_eq!(digest.lines().filter(|line| line.contains("S3cr")).collect::<Vec<_>>(), [""; 0]);
        assert!(digest.contains("@cache:6379") && digest.contains("GET /health 200"));
    }
}

#[test]
fn a_cut_never_exposes_part_of_a_secret() {
    for cut in [LOG_GIST_BYTES * 2 / 3, LOG_TEXT_BYTES * 2 / 3, LOG_LINE_BYTES] {
        for padding in (cut - 40..cut).step_by(5) {
            let line = format!("{}/redis://u:S3cretS3cretS3cret@cache/{}", "x".repeat(padding), "y".repeat(30_000));
            let digest = mine_with(miner().with_transcript(), &line);
            assert!(digest.tail[0].text.len() <= LOG_TEXT_BYTES && digest.tail[0].gist.len() <= LOG_GIST_BYTES);
            assert!(!format!("{digest:?}").contains("S3"), "{padding}");
        }
    }
}

#[test]
fn json_that_is_cut_keeps_its_level_and_message() {
    let line = &mine(&format!(r#"{{"level":"fatal","msg":"too big {}"}}"#, "x ".repeat(50_000))).tail[0];
    assert!(line.severity == Severity::Fatal && line.gist.starts_with("too big x"));
}

#[test]
fn a_search_finds_a_placeholder_but_not_the_secret() {
    let found = |text: &str| mine_with(miner().containing(Some(text)), "password=S3cret").records;
    assert_eq!((found("password=S3"), found(&Redactor::default().redact("password=S3cret"))), (0, 1));
}

#[test]
fn a_full_transcript_still_takes_new_messages_and_the_tail() {
    let redactor = Redactor::default();
    let (filler, mut transcript) = (redactor.redact(&"x".repeat(1 << 16)), transcript::Transcript::default());
    for index in 0..1_000 {
        transcript.add(index, None, &filler, false);
    }
    transcript.add(1_000, None, &redactor.redact("FATAL rare"), true);
    let last = LogLine { index: 2_000, ..mine("the end").tail.remove(0) };
    let text = transcript.finish(&[last], &redactor);
    assert!(text.len() < LOG_TRANSCRIPT_BYTES + (1 << 17));
    assert!(text.ends_with("FATAL rare\n[this recording leaves out 1743 records]\nthe end\n"));
}
