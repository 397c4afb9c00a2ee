//! Time series, and the named signals that every metrics source maps to its own queries.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Origin, Redacted};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Signal {
    /// Cores.
    Cpu,
    /// Bytes.
    Memory,
    /// 0 to 1.
    CpuThrottling,
    /// Requests a second.
    RequestRate,
    /// 0 to 1.
    ErrorRatio,
    /// Seconds.
    Latency,
    /// Packets a second.
    NetworkReceive,
    /// Packets a second.
    NetworkTransmit,
    /// 0 to 1.
    NodeCpu,
    /// 0 to 1.
    NodeMemory,
    NodeTcpRetransmits,
}

impl Signal {
    pub const ALL: [Self; 11] = [
        Self::Cpu,
        Self::Memory,
        Self::CpuThrottling,
        Self::RequestRate,
        Self::ErrorRatio,
        Self::Latency,
        Self::NetworkReceive,
        Self::NetworkTransmit,
        Self::NodeCpu,
        Self::NodeMemory,
        Self::NodeTcpRetransmits,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::Memory => "memory",
            Self::CpuThrottling => "cpu_throttling",
            Self::RequestRate => "request_rate",
            Self::ErrorRatio => "error_ratio",
            Self::Latency => "latency",
            Self::NetworkReceive => "network_receive",
            Self::NetworkTransmit => "network_transmit",
            Self::NodeCpu => "node_cpu",
            Self::NodeMemory => "node_memory",
            Self::NodeTcpRetransmits => "node_tcp_retransmits",
        }
    }

    pub fn is_of_nodes(self) -> bool {
        matches!(self, Self::NodeCpu | Self::NodeMemory | Self::NodeTcpRetransmits)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Span {
    /// The investigation's window.
    Window,
    /// The seven days before the window, coarsely: what normal looks like.
    PastWeek,
}

#[derive(Clone, Debug)]
pub struct Series {
    pub origin: Arc<Origin>,
    /// `None` for the result of a free query.
    pub signal: Option<Signal>,
    pub span: Span,
    /// A signal has `namespace` with `pod` (and `container`, where known) or `service`; or `node`.
    pub labels: BTreeMap<String, Redacted>,
    /// Oldest first, finite values only.
    pub samples: Vec<Sample>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    pub at: Timestamp,
    pub value: f64,
}

impl Series {
    pub fn label(&self, name: &str) -> Option<&str> {
        self.labels.get(name).map(|value| &**value)
    }
}
