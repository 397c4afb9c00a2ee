//! How to read raw material: addresses in text, kinds of failure, errors in a log, shapes of a series.

pub mod address;
pub mod complaints;
pub mod failure;
pub mod ports;
pub mod setting;
pub mod trend;
