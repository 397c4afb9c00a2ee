//! The process-wide TLS provider.

/// Must run before any client is built. Calling it again does nothing.
#[allow(deprecated, reason = "rustls prefers aws-lc, but slack-morphism brings ring and we carry only one")]
pub fn install() {
    let _ = rustls::crypto::ring::default_provider().install_default();
}
