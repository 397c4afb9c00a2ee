//! The value that follows a secret-looking key in text: env, JSON, YAML, XML, properties, queries, headers and flags.

use super::bounds::{bare, block, is_quoting, next_item, quoted, rest_of_line};
use super::keys::{self, Holds};
use super::scan::{
    ends_with_any_case, is_among, is_blank, is_name, is_number, last_word, skip, span, split, starts_with_any_case,
    take, take_back, word_before,
};
use super::values::{self, is_prose, is_sentence, is_word, looks_generated};

/// How far a value is read before it is judged. One that fills this is a secret, and is then read to its end.
const GLANCE: usize = 512;

struct Key<'a> {
    before: &'a str,
    name: &'a str,
    holds: Holds,
    is_quoted: bool,
}

pub fn value<'a>(through_key: &'a str, after: &'a str) -> Option<&'a str> {
    if !after.starts_with([':', '=', '"', '\'', '\\', ' ', '\t', '>', ',', '\n', '\r', ']']) {
        return None;
    }
    let (before, name) = word_before(through_key, is_name);
    let is_annotation = before.ends_with(".io/") || before.ends_with("checksum/");
    let qualified = if is_annotation { take_back(through_key, |byte| is_name(byte) || byte == b'/').1 } else { name };
    let holds = keys::classify(split(qualified, GLANCE).0).filter(|_| !name.ends_with('.'))?;
    let key = Key { before, name, holds, is_quoted: after.starts_with(is_quoting) };
    glance(after, |after| key.value(after))
}

/// Reads all the text only if the value runs to the end of a short stretch of it.
fn glance<'a>(text: &'a str, read: impl Fn(&'a str) -> Option<&'a str>) -> Option<&'a str> {
    let near = split(text, GLANCE).0;
    let value = read(near)?;
    let place = span(near, value);
    if near.len() == text.len() || place.end + GLANCE / 4 < near.len() {
        return Some(value);
    }
    read(text).or_else(|| Some(bare(split(text, place.start).1)))
}

pub fn bearer(after: &str) -> Option<&str> {
    let token = take(after, |byte| is_name(byte) || b"+/=~".contains(&byte)).0.trim_end_matches('.');
    let is_words = token.split(['-', '_', '/', '=']).all(|part| part.is_empty() || is_word(part));
    (token.len() >= 8 && (!is_words || token.len() >= 24) && !values::is_harmless(token)).then_some(token)
}

pub fn sql_password(after: &str) -> Option<&str> {
    glance(after, |after| values::secret(Holds::Password, quoted(after)?))
}

impl Key<'_> {
    fn value<'a>(&self, after: &'a str) -> Option<&'a str> {
        if let Some(rest) = self.value_field(after) {
            let is_quoted = rest.starts_with(is_quoting);
            let field = Key { before: "", name: "value", holds: self.holds, is_quoted };
            return field.assigned(rest.trim_start_matches(is_quoting), true);
        }
        if let Some(content) = after.strip_prefix('>').filter(|_| self.before.ends_with('<')) {
            return self.secret(take(content, |byte| byte != b'<').0);
        }
        let closed = after.trim_start_matches(is_quoting);
        let closed = closed.strip_prefix(']').unwrap_or(closed);
        let rest = skip(closed, is_blank);
        if rest.starts_with([':', '=']) {
            self.assigned(closed, self.starts_line())
        } else if self.name.starts_with('-') {
            self.argument(after)
        } else if after.starts_with([' ', '\t']) {
            self.spaced(rest)
        } else {
            None
        }
    }

    /// In `name: KEY` followed by `value: ...`, what follows `value`.
    fn value_field<'a>(&self, after: &'a str) -> Option<&'a str> {
        let label = take_back(self.before, |byte| b" \"'\\:=".contains(&byte)).0;
        let next = next_item(after);
        (ends_with_any_case(label, "name") && starts_with_any_case(next, "value"))
            .then(|| split(next, "value".len()).1)
            .filter(|rest| skip(rest.trim_start_matches(is_quoting), is_blank).starts_with([':', '=']))
    }

    /// `from_sign` starts with `=` or `:`, perhaps after spaces.
    fn assigned<'a>(&self, from_sign: &'a str, owns_line: bool) -> Option<&'a str> {
        let unpadded = skip(from_sign, is_blank);
        let after_sign = ["=>", ":=", ":-", ":", "="].iter().find_map(|sign| unpadded.strip_prefix(sign))?;
        let rest = skip(after_sign, is_blank);
        let (is_colon, is_spaced) = (unpadded.starts_with(':'), rest.len() < after_sign.len());
        let is_unset = !is_colon && is_spaced && unpadded.len() == from_sign.len();
        if is_unset || rest.starts_with(['=', ':', '?']) {
            return None;
        }
        // Go and Node print headers as lists.
        let is_listed = rest.starts_with("[\"") || matches!(self.holds, Holds::Authorization | Holds::Cookies);
        let rest = rest.strip_prefix('[').filter(|_| is_listed).unwrap_or(rest);
        if let Some(value) = quoted(rest.strip_prefix('b').unwrap_or(rest)) {
            let ends_outer_string = !self.is_quoted && value.starts_with([',', '}', ']', ' ']);
            return self.secret(value).filter(|_| !ends_outer_string);
        }
        let line = rest_of_line(rest);
        if is_colon && matches!(line.trim_end(), "|" | "|-" | "|+" | ">" | ">-") {
            return self.secret(block(split(rest, line.len()).1));
        }
        if rest.starts_with(['{', '[']) || rest.starts_with("&") && is_spaced || rest.starts_with("map[") {
            return None;
        }
        let is_header = is_colon && matches!(self.holds, Holds::Authorization | Holds::Cookies);
        if is_header && take(line, is_name).1.starts_with('=') || starts_with_any_case(line, "digest ") {
            return self.secret(take(line, |byte| byte != b']' && byte != b'\'').0);
        }
        if self.is_quoted && is_colon && self.is_cited() || rest.starts_with("<set ") {
            return None;
        }
        let rest = values::without_scheme(rest);
        let word = if self.is_quoted { take(bare(rest), |byte| !b",}]".contains(&byte)).0 } else { bare(rest) };
        if owns_line && is_spaced && !self.is_quoted {
            return self.rest_of_line(rest, word);
        }
        let is_value = match (is_colon && !self.is_quoted, is_spaced) {
            (false, false) => true,
            (true, false) => !self.is_address(word) && !is_prose(word),
            (_, true) => self.is_quoted || !starts_sentence(word, split(rest, word.len()).1),
        };
        self.secret(word).filter(|_| is_value)
    }

    /// In YAML and properties a value may have spaces, but a log line may start with `token: ` too.
    fn rest_of_line<'a>(&self, rest: &'a str, first_word: &'a str) -> Option<&'a str> {
        let line = rest_of_line(rest);
        let line = line.split_once(" #").map_or(line, |(value, _)| value);
        let is_plain_key = is_word(self.name) && self.name.contains(char::is_lowercase);
        let is_message = !self.before.ends_with([' ', '\t'])
            && is_sentence(line)
            && (is_plain_key || values::tells_of_failure(line));
        if is_prose(line) || is_message && is_word(first_word.trim_end_matches(':')) {
            return None;
        }
        let has_more_fields = line.contains(": ") || line.split(' ').skip(1).any(|word| word.contains('='));
        self.secret(if is_message || has_more_fields { first_word } else { line })
    }

    /// Whether it ends a quotation in a sentence, as in `volume "token": not found`, and so is no key of a map.
    fn is_cited(&self) -> bool {
        let outside = self.before.trim_end_matches(is_quoting).trim_end_matches(' ');
        !self.before.ends_with(is_quoting) || outside.ends_with(char::is_alphanumeric) && !outside.ends_with("\\n")
    }

    /// Whether `name:word` is a host and port, an image and tag, or part of a longer name.
    fn is_address(&self, word: &str) -> bool {
        let is_version = word
            .trim_start_matches('v')
            .split(['.', '/', ':'])
            .next()
            .is_some_and(|first| is_number(first) && first.len() <= 5);
        self.before.ends_with(['/', ':', '@'])
            || is_version
            || word == "latest"
            || self.name.contains('-') && self.holds != Holds::Password && !looks_generated(word)
    }

    /// The word after a flag, on a command line or in a list.
    fn argument<'a>(&self, after: &'a str) -> Option<&'a str> {
        if is_switch(self.name) {
            return None;
        }
        let closed = if self.before.ends_with(is_quoting) { after.trim_start_matches(is_quoting) } else { after };
        let rest = match closed.strip_prefix(',') {
            Some(rest) if self.is_quoted => rest.trim_start(),
            _ => {
                let rest = closed.trim_start_matches([' ', '\t', '\r']);
                let item = rest.strip_prefix('\n').and_then(|line| skip(line, is_blank).strip_prefix("- "));
                item.or(rest.strip_prefix("\\\n").map(str::trim_start))
                    .or((rest.len() < closed.len()).then_some(rest))?
            }
        };
        let value = quoted(rest).or(Some(bare(rest)).filter(|word| !is_prose(word)))?;
        self.secret(value).filter(|value| !value.starts_with('-'))
    }

    /// `requirepass x`, `PASSWORD 'x'`, "the password is x1".
    fn spaced<'a>(&self, rest: &'a str) -> Option<&'a str> {
        let is_directive = is_among(self.name, &["requirepass", "masterauth"]);
        if let Some(value) = quoted(rest) {
            let is_password = is_directive || is_among(self.name, &["password"]) && !self.before.ends_with("key ");
            return self
                .secret(value)
                .filter(|value| is_password && !value.starts_with([',', ' ']) || self.is_token(value));
        }
        let rest = rest.strip_prefix("is ").unwrap_or(rest);
        let word = bare(rest).trim_end_matches('.');
        let is_alone = self.starts_line() && rest_of_line(rest).trim_end() == word;
        let is_made_up = word.len() >= 6
            && word.contains(|each: char| each.is_ascii_digit())
            && word.starts_with(char::is_alphanumeric)
            && !word.contains(['=', '/', ':']);
        let is_value = match self.holds {
            Holds::Password if is_directive => !is_prose(word),
            Holds::Password => {
                let is_spelled_out = keys::PASSWORDS.iter().any(|name| ends_with_any_case(self.name, name));
                is_made_up && is_spelled_out || is_alone && !is_word(word) || self.is_token(word)
            }
            _ => self.is_token(word),
        };
        self.secret(word).filter(|_| is_value)
    }

    /// After a mere space, `secret` and `key` are followed by names.
    fn is_token(&self, word: &str) -> bool {
        self.holds != Holds::Cookies
            && looks_generated(word)
            && (values::is_mixed(word) || self.holds == Holds::Credential)
    }

    fn starts_line(&self) -> bool {
        let start = take_back(self.before, |byte| is_blank(byte) || byte == b'-').0;
        start.is_empty() || start.ends_with(['\n', '\u{feff}']) || start.ends_with("\\n")
    }

    fn secret<'a>(&self, value: &'a str) -> Option<&'a str> {
        values::secret(self.holds, value).filter(|value| !names_a_secret(self.name, value))
    }
}

/// Whether a flag takes no value.
pub fn is_switch(flag: &str) -> bool {
    ["--no-", "--ask-", "--use-", "--enable-", "--disable-", "--skip-", "--show-"]
        .iter()
        .any(|start| flag.starts_with(start))
}

/// Controllers log the Secret they work on as `secret="namespace/name"`.
pub fn names_a_secret(key: &str, value: &str) -> bool {
    let is_object_name =
        |name: &str| !name.is_empty() && name.bytes().all(|byte| is_name(byte) && !byte.is_ascii_uppercase());
    is_among(last_word(key).1, &["secret"])
        && value.split_once('/').is_some_and(|(namespace, name)| is_object_name(namespace) && is_object_name(name))
}

/// Whether the word after `token: ` goes on with an error message.
fn starts_sentence(word: &str, after: &str) -> bool {
    let (next, after_next) = take(skip(after, is_blank), is_name);
    let goes_on = after.starts_with(' ')
        && !after_next.starts_with('=')
        && (!next.is_empty() || after_next.starts_with(['/', '"', '\\']));
    let is_error_type = word.ends_with("Error") || word.ends_with("Exception");
    word.ends_with(':') || is_prose(word) || is_error_type || is_word(word.trim_end_matches('.')) && goes_on
}
