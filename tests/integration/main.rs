//! Every test that starts a server or the binary. They share one executable, which keeps the build short.

#![allow(clippy::unwrap_used)]

mod agent;
mod alerts;
mod api;
mod checkout;
mod cli;
mod config;
mod deploy;
mod diagnosis;
mod doctor;
mod gke;
mod layers;
mod live_cluster;
mod models;
mod slack;
mod sources;
mod store;
mod support;
mod telemetry;
