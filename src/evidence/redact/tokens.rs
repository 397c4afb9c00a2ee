//! Credentials that their issuer gives a recognisable start.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::pem;
use super::scan::{is_name, is_number, last_bytes, split, take, word_before};
use super::values::{is_mixed, looks_generated};

/// A candidate of this length is not searched for further tokens, which keeps the search linear.
pub const LONG: usize = 256;

pub struct Shape {
    /// Separated by spaces.
    starts: &'static str,
    body: Body,
    /// The least length of the whole token.
    shortest: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Body {
    /// Letters, digits, `_` and `-`. Its start is proof enough.
    Plain,
    /// The same, after a start that a name could have too.
    Random,
    Dotted,
    Capitals,
    Base64,
    Jwt,
    /// A PEM file in base64, as in a kubeconfig. Certificates are public.
    EncodedKey,
    /// The path of a webhook, whose host stays.
    Path,
    /// Telegram's: a number comes before the start.
    Bot,
}

const fn shape(starts: &'static str, body: Body, shortest: usize) -> Shape {
    Shape { starts, body, shortest }
}

pub const SHAPES: &[Shape] = &[
    shape("AKIA ASIA ABIA ACCA", Body::Capitals, 20),
    shape("AGE-SECRET-KEY-1", Body::Plain, 40),
    shape("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", Body::Plain, 20),
    shape("glpat- gldt- glrt- glptt- glcbt- glsa_", Body::Dotted, 20),
    shape("xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xoxc- xoxd- xapp-1-", Body::Plain, 15),
    shape("AIza GOCSPX-", Body::Plain, 30),
    shape("sk_live_ sk_test_ rk_live_ rk_test_ whsec_", Body::Plain, 16),
    shape("sk-ant- sk-proj- sk-or- sk-svcacct- sk-admin-", Body::Plain, 24),
    shape("shpat_ shpss_ shpca_ shppa_ dop_v1_ doo_v1_ dor_v1_ dckr_pat_ lin_api_ rubygems_", Body::Plain, 28),
    shape("pypi-AgE sq0atp- sq0csp- PMAK- NRAK- NRII- xkeysib- pscale_ tskey- sntryu_ LTAI", Body::Plain, 24),
    shape("sk- hf_ npm_ gsk_ xai- pplx- r8_ pul- dapi sbp_ ntn_ nvapi- hvs. hvb.", Body::Random, 24),
    shape("ya29. SG. dp.pt. dp.st. dt0c01.", Body::Dotted, 30),
    shape("glc_ sntrys_ ATATT3 ops_eyJ ABSK", Body::Base64, 40),
    shape("eyJ", Body::Jwt, 20),
    shape("LS0tLS1CRUdJTi", Body::EncodedKey, 64),
    shape(
        "hooks.slack.com/ discord.com/api/webhooks/ discordapp.com/api/webhooks/ .office.com/webhookb2/",
        Body::Path,
        20,
    ),
    shape(":AA", Body::Bot, 35),
];

impl Shape {
    pub fn cues(&self) -> impl Iterator<Item = &'static str> {
        self.starts.split(' ')
    }

    /// The text that could be a token, where one of the starts was seen in any case.
    pub fn candidate<'a>(&self, text: &'a str, start: Range<usize>) -> Option<&'a str> {
        let (before, after) = (split(text, start.start).0, split(text, start.end).1);
        let near = last_bytes(before, 12);
        let word = word_before(near, |byte| byte.is_ascii_alphanumeric());
        let is_placed = match self.body {
            Body::Path => true,
            Body::Bot => word.1.len() >= 8 && is_number(word.1.trim_start_matches("bot")),
            _ => word.1.is_empty() || word.0.ends_with('%') && word.1.len() == 2,
        };
        if !is_placed || !self.cues().any(|cue| text.get(start.clone()) == Some(cue)) {
            return None;
        }
        let body = take(after, |byte| match self.body {
            Body::Plain | Body::Random | Body::Bot => is_name(byte) && byte != b'.',
            Body::Dotted | Body::Jwt => is_name(byte),
            Body::Capitals => byte.is_ascii_alphanumeric(),
            Body::Base64 | Body::EncodedKey | Body::Path => is_name(byte) || b"+/=@".contains(&byte),
        });
        let from = match self.body {
            Body::Path => start.end,
            Body::Bot => start.start + 1,
            _ => start.start,
        };
        text.get(from..start.end + body.0.trim_end_matches('.').len())
    }

    pub fn accepts(&self, token: &str) -> bool {
        token.len() >= self.shortest
            && match self.body {
                Body::Plain | Body::Dotted | Body::Base64 | Body::Bot => true,
                Body::Path => !token.starts_with(super::placeholder::PREFIX),
                Body::Random => looks_generated(token) || is_mixed(token),
                Body::Capitals => token.len() == self.shortest && !token.bytes().any(|byte| byte.is_ascii_lowercase()),
                Body::Jwt => token.contains('.') || token.len() >= 60,
                Body::EncodedKey => (STANDARD.decode(split(token, self.shortest).0))
                    .is_ok_and(|header| String::from_utf8_lossy(&header).contains(pem::LABEL)),
            }
    }
}
