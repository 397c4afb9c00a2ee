//! The signatures with which Slack and PagerDuty prove that a request is theirs.

use ring::hmac;
use secrecy::{ExposeSecret, SecretString};

/// Whether any signature on offer is `prefix` followed by the message's HMAC-SHA256 in hex.
pub fn is_among<'a>(
    offered: impl IntoIterator<Item = &'a str>,
    prefix: &str,
    secret: &SecretString,
    message: &[u8],
) -> bool {
    let secret = secret.expose_secret();
    let key = hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes());
    let signature = format!("{prefix}{}", hex::encode(hmac::sign(&key, message)));
    // Comparing MACs of the two takes constant time, and reads the message only once.
    let expected = hmac::sign(&key, signature.as_bytes());
    !secret.is_empty() && offered.into_iter().any(|each| hmac::verify(&key, each.as_bytes(), expected.as_ref()).is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_whole_signature_under_a_real_secret_passes() {
        // RFC 4231, test case 2.
        let right = "v0=5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843";
        let passes = |offered: &str| is_among([offered], "v0=", &"Jefe".into(), b"what do ya want for nothing?");
        assert!(passes(right) && !passes(&right[..40]) && !passes(&right[3..]) && !passes(""));

        let unkeyed = hex::encode(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, b""), b"body"));
        assert!(!is_among([unkeyed.as_str()], "", &"".into(), b"body"));
    }
}
