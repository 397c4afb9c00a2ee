//! Every test that starts a server or the binary. They share one executable, which keeps the build short.

#![allow(clippy::unwrap_used)]

mod models;
mod store;
mod support;
