//! Credentials in URLs and in connection strings that have no scheme.

use super::scan::{is_name, is_number, skip, split, take, word_before};
use super::values::{is_harmless, looks_generated};

/// What stands between `://`, which the text follows, and the `@` before the host.
pub fn user_info(text: &str) -> Option<&str> {
    let ends = |(at, byte): (usize, u8)| {
        byte.is_ascii_whitespace() || b"\"`\\".contains(&byte) || byte == b':' && split(text, at).1.starts_with("://")
    };
    let url = split(text, text.bytes().enumerate().position(ends).unwrap_or(text.len())).0;
    let authority = take(url, |byte| byte != b'/').0;
    // A password that nobody escaped may hold a slash or an `@`.
    let before_port = url.rfind('@').filter(|at| has_port(skip(split(url, at + 1).1, is_name)));
    let end = authority.rfind('@').map(|at| before_port.unwrap_or(at)).or_else(|| {
        let (_, port) = authority.split_once(':').filter(|_| !authority.starts_with('['))?;
        let (digits, rest) = take(port, |byte| byte.is_ascii_digit());
        let is_port = !digits.is_empty() && !rest.starts_with(char::is_alphanumeric) || port.starts_with(['$', '{']);
        url.find('@').filter(|_| !is_port)
    })?;
    let (user_info, host) = split(url, end);
    let is_query = user_info.split_once('?').is_some_and(|(_, query)| query.contains('='));
    (!host.starts_with("@sha256:") && !is_query).then_some(user_info)
}

/// The password, or a token that stands in for the user.
pub fn secret(user_info: &str) -> Option<&str> {
    match user_info.split_once(':') {
        Some((user, "" | "x-oauth-basic")) => Some(user).filter(|user| looks_generated(user)),
        Some((_, password)) => Some(password).filter(|password| !is_harmless(password)),
        None => Some(user_info).filter(|user| looks_generated(user)),
    }
}

/// The password in `user:password@tcp(host)`, `user:password@host:5432` or Oracle's `thin:user/password@host`.
pub fn bare_password<'a>(before: &'a str, from_at: &str) -> Option<&'a str> {
    let (host, rest) = take(from_at.strip_prefix('@')?, is_name);
    let is_address = has_port(rest) && host != "sha256"
        || rest.starts_with('/')
        || matches!(host, "tcp" | "unix" | "") && rest.starts_with('(');
    if !is_address {
        return None;
    }
    let word = word_before(before, |byte| !byte.is_ascii_whitespace() && !b"\"'`\\@".contains(&byte)).1;
    let (user, password) = match word.split_once(":thin:") {
        Some((_, account)) => account.split_once('/')?,
        None => word.split_once(':')?,
    };
    let is_account = !user.contains('/') && !password.starts_with('/');
    Some(password).filter(|password| is_account && !is_harmless(password))
}

fn has_port(after_host: &str) -> bool {
    after_host.strip_prefix(':').is_some_and(|port| is_number(take(port, |byte| byte.is_ascii_alphanumeric()).0))
}
