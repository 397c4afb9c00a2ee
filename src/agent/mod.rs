//! The model loop: briefing, tools and verification.

pub mod model;
