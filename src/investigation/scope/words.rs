//! Finds the words of a text that could be names, and what the words around each say of it.

use super::vocabulary::{self, ALL, AND, ARTICLES, IN, IS, KINDS, NAMESPACE, NAMESPACE_IN_OTHER_SCRIPTS, WHICH};
use crate::evidence::Name;

#[derive(Clone, Debug)]
pub struct Mention {
    pub name: Name,
    pub cue: Cue,
}

/// Weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cue {
    /// Made of two words, as `payment-service` is of "payment service".
    Joined,
    None,
    /// "pod x", "the x service".
    BesideKind,
    /// "in x".
    In,
    /// Next to "namespace", where it may be any word: "which namespace crashed?".
    BesideNamespace,
    /// "namespace x", where the grammar says that x is its name.
    Named,
    /// `-n x`, `namespace=x`.
    Stated,
}

struct Token<'a> {
    /// In lower case, without the punctuation at its ends.
    word: String,
    /// What stands between the token before and this one.
    gap: &'a str,
}

pub fn mentions(text: &str) -> Vec<Mention> {
    let tokens = tokens(text);
    let (mut mentions, mut cues) = (Vec::new(), Vec::with_capacity(tokens.len()));
    for (index, token) in tokens.iter().enumerate() {
        let place = Place { tokens: &tokens, index };
        let cue = place.cue().max(place.cue_from_list(&cues));
        cues.push(cue);
        if place.is_label_noise() {
            continue;
        }
        let mut add = |word: &str, cue| mentions.extend(word.parse().ok().map(|name| Mention { name, cue }));
        match token.word.strip_suffix("-namespace") {
            Some(name) => {
                add(name, Cue::BesideNamespace);
                add(&token.word, cue);
            }
            None => add(&token.word, cue),
        }
        if let Some((service, namespace)) = service_address(&token.word) {
            add(service, Cue::BesideKind);
            add(namespace, Cue::None);
        }
        if let Some(next) = place.at(1).filter(|next| next.gap == " " && !vocabulary::is_filler(&token.word)) {
            add(&format!("{}-{}", token.word, next.word), Cue::Joined);
            add(&format!("{}{}", token.word, next.word), Cue::Joined);
        }
    }
    mentions
}

/// "the whole cluster", "all namespaces".
pub fn asks_about_everything(text: &str) -> bool {
    let tokens = tokens(text);
    let is_everything = |token: &Token| matches!(token.word.as_str(), "cluster" | "namespaces");
    tokens.iter().enumerate().any(|(index, token)| {
        matches!(token.word.as_str(), "cluster-wide" | "all-namespaces")
            || (ALL.has(&token.word) && tokens.iter().skip(index + 1).take(2).any(is_everything))
    })
}

/// Unlike a number or a date.
pub fn could_be_a_name(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_alphabetic()) && !vocabulary::is_filler(word)
}

/// Whether a word has the hyphen or digit that few words of any language have.
pub fn is_name_like(word: &str) -> bool {
    word.contains(|each: char| each == '-' || each.is_ascii_digit()) && word.contains(|each: char| each.is_alphabetic())
}

/// `api.shop` or `api.shop.svc.cluster.local`, but not `api.shop.io`.
fn service_address(word: &str) -> Option<(&str, &str)> {
    let mut labels = word.split('.');
    labels.next().zip(labels.next()).filter(|_| labels.next().is_none_or(|third| third == "svc"))
}

/// Latin and other scripts never share a token, which finds the name in `totoで何が起きてる`.
fn tokens(text: &str) -> Vec<Token<'_>> {
    let is_latin = |each: char| each.is_alphanumeric() && matches!(each, '\0'..='\u{24f}' | '\u{1e00}'..='\u{1eff}');
    let mut tokens = Vec::new();
    let mut rest = text;
    while let Some(start) = rest.find(char::is_alphanumeric) {
        let (gap, from_start) = rest.split_at(start);
        let run = match from_start.starts_with(is_latin) {
            true => from_start.split(|each| !is_latin(each) && !"-_.".contains(each)).next(),
            false => from_start.split(|each: char| is_latin(each) || !each.is_alphanumeric()).next(),
        };
        let word = run.unwrap_or(from_start).trim_end_matches(['-', '_', '.']);
        tokens.push(Token { word: word.to_lowercase(), gap });
        rest = from_start.split_at(word.len()).1;
    }
    tokens
}

struct Place<'a> {
    tokens: &'a [Token<'a>],
    index: usize,
}

impl Place<'_> {
    /// A token of the same clause.
    fn at(&self, offset: isize) -> Option<&Token<'_>> {
        let other = self.index.checked_add_signed(offset)?;
        let between = self.tokens.get(self.index.min(other) + 1..=self.index.max(other)).unwrap_or_default();
        let is_joined = between.iter().all(|token| !token.gap.contains([',', '.', '?', '!', ';', '，', '。', '？']));
        self.tokens.get(other).filter(|_| is_joined)
    }

    fn word(&self, offset: isize) -> &str {
        self.at(offset).map_or("", |token| &token.word)
    }

    fn gap(&self, offset: isize) -> &str {
        self.at(offset).map_or("", |token| token.gap)
    }

    fn cue(&self) -> Cue {
        let (before, word, after) = (self.word(-1), self.word(0), self.word(1));
        let is_flag = (before == "n" || before == "namespace") && self.gap(-1).ends_with(['-', '—', '–']);
        if is_flag && self.is_kubectl_flag() || is_namespace_label(before) && self.gap(0).contains('=') {
            return if self.gap(0).contains(['~', '!']) || self.gap(0).contains("\"\"") {
                Cue::None
            } else {
                Cue::Stated
            };
        }
        let beside = |is_named| if is_named && could_be_a_name(word) { Cue::Named } else { Cue::BesideNamespace };
        let in_other_script =
            |test: fn(&str, &str) -> bool, word| NAMESPACE_IN_OTHER_SCRIPTS.iter().any(|each| test(word, each));
        if is_namespace_label(before) || matches!((self.word(-3), before), ("espace", "noms") | ("espacio", "nombres"))
        {
            beside(self.follows_as_a_name())
        } else if (matches!(before, "called" | "named") && NAMESPACE.has(self.word(-2)))
            || in_other_script(|word, each| word.starts_with(each), after)
        {
            beside(true)
        } else if in_other_script(|word, each| word.contains(each), before) {
            beside(in_other_script(|word, each| word.ends_with(each), before))
        } else if NAMESPACE.has(after) && !self.gap(1).contains(['\n', '-']) && !self.gap(2).contains(['=', ':']) {
            beside(before == "the" || IN.has(before))
        } else if IN.has(before) || before.ends_with('在') || after.starts_with(['で', '에']) {
            Cue::In
        } else if KINDS.has(before) || KINDS.has(after) {
            Cue::BesideKind
        } else {
            Cue::None
        }
    }

    /// `tail -n 50` and `grep -n error` name no namespace.
    fn is_kubectl_flag(&self) -> bool {
        let is_other_command =
            ["tail", "head", "grep", "echo", "sed", "sort", "netstat", "journalctl"].contains(&self.word(-2));
        !is_other_command && self.word(0).contains(char::is_alphabetic) && !self.word(0).contains(['.', '_'])
    }

    /// Tells "in namespace x" from "which namespace crashed" and "pods in the namespace keep dying".
    fn follows_as_a_name(&self) -> bool {
        let determiner = self.word(-2);
        if self.gap(0).contains(['`', '"', '“', '«']) || (is_name_like(self.word(0)) && !WHICH.has(determiner)) {
            return true;
        }
        if self.gap(0).contains(':') {
            return self.at(1).is_none() || self.gap(1).contains(['\n', '|', '•', '·']);
        }
        let is_in_a_place = IN.has(self.word(-3)) && (determiner != "the" || self.at(1).is_none());
        match determiner {
            _ if WHICH.has(determiner) || ALL.has(determiner) => false,
            _ if IN.has(determiner) => true,
            _ if ARTICLES.has(determiner) => is_in_a_place || IS.has(self.word(1)),
            _ => !matches!(self.word(-1), "namespaces" | "ns"),
        }
    }

    /// In "namespaces a, b and c", what is said of `a` goes for the others if they exist.
    fn cue_from_list(&self, cues: &[Cue]) -> Cue {
        let follows_a_comma = self.tokens.get(self.index).is_some_and(|token| token.gap.trim() == ",");
        let is_last_or_listed = self.at(1).is_none_or(|next| AND.has(&next.word));
        let first = match cues {
            [.., first, _] if AND.has(self.word(-1)) => first,
            [.., first] if follows_a_comma && is_last_or_listed => first,
            _ => return Cue::None,
        };
        if *first >= Cue::In && !vocabulary::ORDINARY.has(self.word(0)) {
            Cue::BesideNamespace.min(*first)
        } else {
            Cue::None
        }
    }

    /// The key of `key=value`, or a value that names the monitoring system.
    fn is_label_noise(&self) -> bool {
        self.gap(1).trim_start().starts_with('=')
            || (self.gap(0).contains('=') && vocabulary::LABELS_OF_THE_MONITOR.has(self.word(-1)))
    }
}

/// Also as collectors spell it: `exported_namespace`, `resource.labels.namespace_name`, `k8s.namespace.name`.
fn is_namespace_label(word: &str) -> bool {
    let key = word.strip_suffix("_name").or(word.strip_suffix(".name")).unwrap_or(word);
    NAMESPACE.has(key) || key.ends_with("_namespace") || key.ends_with(".namespace")
}
