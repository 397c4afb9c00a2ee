use super::*;
use crate::limits::{LOG_LINE_BYTES, LOG_MINUTES, LOG_TAIL_RECORDS, LOG_TEMPLATES, LOG_TEXT_BYTES};

fn shape(line: &str) -> u64 {
    mine(line).templates[0].shape
}

#[test]
fn ids_numbers_addresses_and_durations_do_not_change_the_shape() {
    for (one, other) in [
        ("request 1 took 12ms", "request 2345 took 1.5s"),
        ("ERROR dial tcp 10.0.0.1:5432: refused", "ERROR dial tcp 10.2.3.44:5432: refused"),
        ("ERROR read tcp 10.0.0.1:41000: reset", "ERROR read tcp 10.0.0.1:52113: reset"),
        ("cart 6246ea78-7e85-4aff-ad4d-0ac9908399de saved", "cart df0b9476-abcd-48d5-9a9a-f34093ae8664 saved"),
        ("pod web-7d9f8b6c5-x2kqp ready", "pod web-5c6d7f9b8-zxkqp ready"),
        ("GET /items/1 200", "GET /items/OLJCE5PC7Z 204"),
        ("mail to a@example.com", "mail to b.c@example.org"),
        (r#"{"err":"refused","uri":"/cart"}"#, r#"{"err":"refused","uri":"/home"}"#),
        ("login password=first", "login password=other"),
        (r#"{"msg":"done","id":"a","ts":1}"#, r#"{"id":"b","msg":"done"}"#),
    ] {
        assert_eq!(shape(one), shape(other), "{one} | {other}");
    }
}

#[test]
fn messages_that_differ_in_meaning_stay_apart_even_among_many_variants() {
    for (one, other) in [
        ("INFO job § of the day succeeded", "INFO job § of the day failed"),
        ("ERROR call for § got connection refused", "ERROR call for § got connection timeout"),
        ("ERROR call for § to db-1:5432 failed", "ERROR call for § to db-2:5432 failed"),
        ("ERROR call for § to http://cart/x failed", "ERROR call for § to http://mail/x failed"),
        ("ERROR call for § to 10.0.0.1:5432 failed", "ERROR call for § to 10.0.0.1:6379 failed"),
        ("WARN the queue § is long", "ERROR the queue § is long"),
        ("INFO GET /users/§ 200", "INFO GET /users/§ 404"),
        (
            r#"{"level":"info","msg":"served § now","status":200}"#,
            r#"{"level":"info","msg":"served § now","status":500}"#,
        ),
        ("child § left with code 0", "child § left with code 137"),
    ] {
        let log: String = (100..200).map(|number| one.replace('§', &word(number)) + "\n").collect();
        let counts: Vec<_> = mine(&(log + &other.replace('§', "x"))).templates.iter().map(|each| each.count).collect();
        assert_eq!(counts, [100, 1], "{one} | {other}");
    }
}

#[test]
fn a_learned_variable_gives_the_same_shape_in_another_stream() {
    let logins =
        |from: usize| (from..from + 50).map(|number| format!("user {} logged in\n", word(number))).collect::<String>();
    let (one, other) = (mine(&logins(100)), mine(&logins(500)));
    assert_eq!(one.templates[0].shape, other.templates[0].shape);
    assert_eq!((one.templates[0].first.index, one.templates[0].last.index), (0, 49));
}

#[test]
fn rare_severe_lines_survive_a_flood_of_unlike_ones() {
    let noise = |level: &'static str| {
        (0..3_000).map(move |n| format!("{level} {} {} {}\n", word(n), word(n * 7), word(n * 13)))
    };
    let flood: String = noise("INFO").chain(noise("ERROR")).collect();
    let digest = mine(&format!("{flood}FATAL ledger is gone\nERROR write: no space left on device\n{flood}"));
    for rare in ["ledger is gone", "write: no space left on device"] {
        assert!(digest.templates.iter().any(|template| *template.first.gist == *rare), "{rare}");
    }
    assert!(digest.templates.len() <= 2 * LOG_TEMPLATES && digest.unmined > 0);
    assert_eq!(digest.tail.len(), LOG_TAIL_RECORDS);
}

#[test]
fn a_template_keeps_its_last_record_after_the_tail_has_moved_on() {
    for length in [10, 3 * LOG_TEXT_BYTES, 2 * LOG_LINE_BYTES] {
        let frames = format!("\tat a.Shop.run({}.java:1)\n", "x".repeat(length / 4)).repeat(4);
        let traces: String = (1..=3).map(|number| format!("a.BadException: order {number}\n{frames}")).collect();
        let digest = mine(&(traces + &"tick\n".repeat(2 * LOG_TAIL_RECORDS)));
        let ends: Vec<_> = digest.templates.iter().map(|each| (each.last.index, &*each.last.gist)).collect();
        assert_eq!(ends, [(2, "a.BadException: order 3"), (digest.records - 1, "tick")]);
    }
}

#[test]
fn the_most_recent_minutes_are_counted() {
    let minute = |number: usize| Timestamp::from_second(60 * number as i64).unwrap();
    let mut miner = miner();
    for number in (0..200).chain([198]) {
        miner.push(Some(minute(number)), "tick");
    }
    let by_minute = miner.finish().templates.remove(0).by_minute;
    assert_eq!(by_minute.len(), LOG_MINUTES);
    assert!(by_minute.ends_with(&[(minute(198), 2), (minute(199), 1)]));
}

#[test]
fn a_search_keeps_whole_records() {
    let digest =
        mine_with(miner().containing(Some("SHOP.java")), "up\na.BadException: x\n\tat a.Shop.run(Shop.java:1)\nup");
    assert_eq!((digest.records, &*digest.tail[0].gist), (1, "a.BadException: x"));
}
