// SPDX-License-Identifier: MIT OR Apache-2.0

//! The styles of the output.

use std::{io, sync::OnceLock};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use stb::Severity;

static CHOSEN: OnceLock<Palette> = OnceLock::new();

/// The styles of standard output. There are none until the `--color` flag is applied.
pub fn palette() -> Palette {
    CHOSEN.get().copied().unwrap_or_default()
}

/// The styles of the output. The default has none.
#[derive(Clone, Copy, Default)]
pub struct Palette {
    pub heading: Style,
    pub faint: Style,
    pub landmark: Style,
    pub good: Style,
    pub warning: Style,
    pub bad: Style,
}

impl Palette {
    pub(super) const COLOURED: Self = Self {
        heading: Style::new().bold(),
        faint: Style::new().dimmed(),
        landmark: AnsiColor::Cyan.on_default(),
        good: AnsiColor::Green.on_default(),
        warning: AnsiColor::Yellow.on_default().bold(),
        bad: AnsiColor::Red.on_default().bold(),
    };

    /// The style of something that is this grave.
    pub fn of(self, severity: Severity) -> Style {
        match severity {
            Severity::Error => self.bad,
            Severity::Warning => self.warning,
            Severity::Info => self.landmark,
        }
    }

    /// Styles are left out at the source: stripping them later would cost more than decoding.
    pub(super) fn choose() {
        if AutoStream::choice(&io::stdout()) != ColorChoice::Never {
            _ = CHOSEN.set(Self::COLOURED);
        }
    }
}
