//! Passwords that programs take after a short flag, which means something else to every other program.

use super::bounds::{bare, quoted};
use super::keys::Holds;
use super::scan::{is_name, is_number, skip, span, split, take};
use super::values;

/// How a program is given a password.
#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    /// `-p secret`, or `-psecret`.
    After(&'static str),
    /// `-psecret` only: the word after a lone flag is something else.
    Attached(&'static str),
    /// `-u user:secret`.
    UserAndPassword,
}

const PROGRAMS: &[(&str, Syntax)] = &[
    ("curl", Syntax::UserAndPassword),
    ("mysql", Syntax::Attached("-p")),
    ("mariadb", Syntax::Attached("-p")),
    ("redis-cli", Syntax::After("-a")),
    ("valkey-cli", Syntax::After("-a")),
    ("mongo", Syntax::After("-p")),
    ("cqlsh", Syntax::After("-p")),
    ("sshpass", Syntax::After("-p")),
    ("login", Syntax::After("-p")),
    ("sqlcmd", Syntax::After("-P")),
    ("ldapsearch", Syntax::After("-w")),
];

/// Programs of one family differ by these endings.
const ENDINGS: &[&str] = &["", "admin", "dump", "-admin", "-dump", "sh", "restore"];

pub fn cues() -> impl Iterator<Item = &'static str> {
    PROGRAMS.iter().map(|(program, _)| *program)
}

impl Syntax {
    pub fn of(program: &str) -> Option<Self> {
        let program = program.rsplit('/').next()?;
        let is_it = |name: &str| program.strip_prefix(name).is_some_and(|ending| ENDINGS.contains(&ending));
        PROGRAMS.iter().find(|(name, _)| is_it(name)).map(|(_, syntax)| *syntax)
    }

    /// The password in an argument, given the one before it.
    pub fn password<'a>(self, previous: &str, argument: &'a str) -> Option<&'a str> {
        let unquoted = |value: &'a str| quoted(value).unwrap_or(value);
        let password = match self {
            Self::After(flag) if previous == flag => Some(argument).filter(|value| !value.starts_with('-')),
            Self::After(flag) | Self::Attached(flag) => {
                argument.strip_prefix(flag).map(unquoted).filter(|value| !value.starts_with("assword"))
            }
            Self::UserAndPassword => {
                let is_short =
                    previous.starts_with('-') && !previous.starts_with("--") && previous.ends_with(['u', 'U']);
                let follows_flag = is_short || matches!(previous, "--user" | "--proxy-user");
                let attached = argument.strip_prefix("--user=").or(argument.strip_prefix("-u")).map(unquoted);
                let (user, password) = attached.or(follows_flag.then_some(argument))?.split_once(':')?;
                Some(unquoted(password)).filter(|_| !is_number(user) && !password.starts_with("//"))
            }
        };
        values::secret(Holds::Password, password?)
    }
}

/// The passwords of the command that the text starts with, and the text after that command.
pub fn passwords<'a>(before: &str, text: &'a str) -> (Vec<&'a str>, &'a str) {
    let mut found = Vec::new();
    let (program, mut rest) = take(text, is_name);
    let is_whole = !before.bytes().next_back().is_some_and(is_name) || before.ends_with("\\n");
    let Some(mut syntax) = Syntax::of(program).filter(|_| is_whole) else { return (found, rest) };
    let mut previous = "";
    rest = rest.trim_start_matches(['"', '\'']);
    while let Some((argument, after)) = next_argument(rest) {
        found.extend(syntax.password(previous, argument));
        syntax = Syntax::of(argument).filter(|_| !previous.starts_with('-')).unwrap_or(syntax);
        // sshpass takes one password, and then another program's flags.
        if program == "sshpass" && (!found.is_empty() || !argument.starts_with('-')) {
            return (found, after);
        }
        (previous, rest) = (argument, after);
    }
    (found, rest)
}

/// Reads shell words, JSON lists and YAML lists alike.
fn next_argument(text: &str) -> Option<(&str, &str)> {
    let gap = |text| skip(text, |byte| b" \t\r,".contains(&byte));
    let rest = gap(text);
    let next_item = rest.strip_prefix('\n').and_then(|line| gap(line).strip_prefix("- "));
    let rest = next_item.or(rest.strip_prefix("\\\n").map(gap)).unwrap_or(rest);
    if rest.len() == text.len() || rest.starts_with(['|', '&', ';']) {
        return None;
    }
    let after = |part: &str| split(rest, span(rest, part).end).1;
    let closed = |part: &str| split(skip(after(part), |byte| byte == b'\\'), 1).1;
    if let Some(argument) = quoted(rest) {
        return Some((argument, closed(argument)));
    }
    if let Some(attached) = quoted(split(rest, 2).1).filter(|_| rest.starts_with('-')) {
        return Some((split(rest, rest.len() - closed(attached).len()).0, closed(attached)));
    }
    Some(bare(rest)).filter(|word| !word.is_empty()).map(|word| (word, after(word)))
}
