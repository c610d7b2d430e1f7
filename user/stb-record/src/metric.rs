// SPDX-License-Identifier: MIT OR Apache-2.0

//! The GPU counters that can be recorded.

/// One GPU counter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Metric {
    /// Load of the graphics engine.
    Busy,
    /// Temperature.
    Temp,
    /// Power; on an APU, of the whole socket.
    Power,
    /// Video memory in use.
    MemUsage,
    /// Load of the video engine.
    VcnActivity,
    /// Load of the JPEG engine.
    JpegActivity,
}

impl Metric {
    /// Every metric.
    pub const ALL: [Self; 6] = [
        Self::Busy,
        Self::Temp,
        Self::Power,
        Self::MemUsage,
        Self::VcnActivity,
        Self::JpegActivity,
    ];

    /// Its name in settings and recordings.
    pub fn name(self) -> &'static str {
        match self {
            Self::Busy => "busy",
            Self::Temp => "temp",
            Self::Power => "power",
            Self::MemUsage => "mem_usage",
            Self::VcnActivity => "vcn_activity",
            Self::JpegActivity => "jpeg_activity",
        }
    }

    /// The unit of its values.
    pub fn unit(self) -> &'static str {
        match self {
            Self::Busy | Self::VcnActivity | Self::JpegActivity => "%",
            Self::Temp => "C",
            Self::Power => "W",
            Self::MemUsage => "bytes",
        }
    }
}
