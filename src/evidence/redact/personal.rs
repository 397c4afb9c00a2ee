//! Email addresses and card numbers.

use std::ops::Range;

use super::placeholder;
use super::scan::{is_among, is_name, last_bytes, last_word, split, take, take_back, word_before};

/// Endings of what looks like a mail domain and is a host, a systemd unit or a file.
const NOT_MAIL: &[&str] = &[
    "local",
    "internal",
    "svc",
    "localdomain",
    "service",
    "socket",
    "slice",
    "scope",
    "timer",
    "mount",
    "target",
    "png",
    "jpg",
    "svg",
    "webp",
    "js",
    "css",
];

/// The address around an `@`, or around its escape in a URL.
pub fn email(text: &str, at: Range<usize>) -> Option<&str> {
    let (before, local) = word_before(split(text, at.start).0, |byte| is_name(byte) || byte == b'+');
    let (domain, after) = take(split(text, at.end).1, |byte| is_name(byte) && byte != b'_');
    let domain = domain.trim_end_matches(['.', '-']);
    let (_, top) = domain.rsplit_once('.')?;
    let is_domain = top.len() >= 2 && top.bytes().all(|byte| byte.is_ascii_alphabetic()) && !is_among(top, NOT_MAIL);
    let has_port = after.strip_prefix(':').is_some_and(|port| port.starts_with(|first: char| first.is_ascii_digit()));
    // A workload's cloud identity is no person, and a denial cannot be fixed without it.
    let is_machine = matches!(local, "git" | "root") || domain.ends_with(".gserviceaccount.com");
    let is_address = is_domain && !has_port && !is_machine && !local.is_empty() && !local.contains(placeholder::PREFIX);
    text.get(before.len()..at.end + domain.len()).filter(|_| is_address)
}

pub fn cards(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        while rest.len() >= SHORTEST_CARD {
            // A card that starts within this stretch covers its last byte.
            let (stretch, after) = rest.split_at(rest.ceil_char_boundary(SHORTEST_CARD));
            let digits = take_back(stretch, |byte| byte.is_ascii_digit() || byte == b' ' || byte == b'-').1;
            let from_number = split(rest, stretch.len() - digits.trim_start_matches([' ', '-']).len()).1;
            if digits.len() < stretch.len() || !rest.starts_with(|first: char| first.is_ascii_digit()) {
                rest = if digits.is_empty() { after } else { from_number };
                continue;
            }
            let card = card(last_bytes(split(text, text.len() - rest.len()).0, 64), rest);
            rest = split(rest, card.unwrap_or(take(rest, |byte| byte.is_ascii_digit()).0).len()).1;
            if card.is_some() {
                return card;
            }
        }
        None
    })
}

const SHORTEST_CARD: usize = 14;

fn card<'a>(before: &str, text: &'a str) -> Option<&'a str> {
    const LAYOUTS: [&str; 6] = [
        "#### #### #### ####",
        "#### ###### #####",
        "#### ###### ####",
        "################",
        "###############",
        "##############",
    ];
    let fits = |layout: &&str| {
        let mut pairs = layout.bytes().zip(text.bytes());
        text.len() >= layout.len()
            && pairs
                .all(|(wanted, byte)| if wanted == b'#' { byte.is_ascii_digit() } else { byte == b' ' || byte == b'-' })
    };
    let (card, after) = split(text, LAYOUTS.into_iter().find(fits)?.len());
    let goes_on =
        after.strip_prefix(['.', '-', '_']).unwrap_or(after).starts_with(|next: char| next.is_ascii_alphanumeric());
    let is_part = !word_before(before, is_name).1.is_empty();
    let label = take_back(before, |byte| b" \"'\\:=".contains(&byte)).0;
    let is_id = is_among(
        last_word(take_back(label, is_name).1).1,
        &["id", "uid", "span", "trace", "offset", "bytes", "version", "order", "traceid", "spanid"],
    );
    let digits: Vec<u32> = card.chars().filter_map(|digit| digit.to_digit(10)).collect();
    (!goes_on && !is_part && !is_id && has_issuer(&digits) && passes_luhn(&digits)).then_some(card)
}

fn has_issuer(digits: &[u32]) -> bool {
    let prefix = digits.iter().take(4).fold(0, |number, digit| number * 10 + digit);
    matches!(
        (digits.len(), prefix),
        (16, 2221..=2720 | 3528..=3589 | 4000..=4999 | 5100..=5599 | 6011 | 6200..=6299 | 6440..=6599)
            | (15, 3400..=3499 | 3700..=3799)
            | (14, 3000..=3059 | 3600..=3699 | 3800..=3899)
    )
}

fn passes_luhn(digits: &[u32]) -> bool {
    let weighted = digits.iter().rev().zip([1, 2].into_iter().cycle()).map(|(digit, weight)| digit * weight);
    weighted.map(|product| product / 10 + product % 10).sum::<u32>().is_multiple_of(10)
}
