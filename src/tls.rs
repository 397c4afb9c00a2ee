//! The process-wide TLS provider, and which addresses may do without TLS.

use url::{Host, Url};

/// Must run before any client is built. Calling it again does nothing.
#[allow(
    deprecated,
    reason = "rustls prefers aws-lc, but ring also makes our hashes and signatures, and we carry only one"
)]
pub fn install() {
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// Whether what is sent there is encrypted, or never leaves this machine.
pub(crate) fn is_private(url: &Url) -> bool {
    let is_loopback = match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    };
    matches!(url.scheme(), "https" | "wss") || is_loopback
}
