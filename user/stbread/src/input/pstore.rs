// SPDX-License-Identifier: MIT OR Apache-2.0

//! Makes one log of the files over which pstore spreads a crash.

use stb::{
    diagnose::{Diagnosis, Position},
    kernel::log::PSTORE,
    Capture, Kind,
};

#[derive(Default)]
pub struct Pstore {
    log: Vec<u8>,
    lines: u64,
    /// Each file in it, and how many lines come before that.
    files: Vec<(u64, String)>,
}

impl Pstore {
    pub fn push(&mut self, name: &str, bytes: Vec<u8>) {
        self.files.push((self.lines, name.to_owned()));
        self.lines += 1 + bytes.iter().filter(|&&byte| byte == b'\n').count() as u64;
        self.log.extend(bytes);
        self.log.push(b'\n');
    }

    /// A lone file keeps its name.
    pub fn move_to(&mut self, capture: &mut Capture) {
        let name = match &self.files[..] {
            [] => return,
            [(_, name)] => name,
            _ => PSTORE,
        };
        capture.add_as(name, Kind::KernelLog, std::mem::take(&mut self.log));
    }

    /// Has the evidence name the files and their own lines.
    pub fn cite(&self, diagnosis: &mut Diagnosis) {
        let cycles = diagnosis.cycles.iter_mut().map(|cycle| &mut cycle.evidence);
        let findings = (diagnosis.findings.iter_mut()).map(|found| &mut found.evidence);
        for evidence in cycles.chain(findings).flatten() {
            let (PSTORE, Position::Line(line)) = (&*evidence.part, evidence.position) else {
                continue;
            };
            if let Some((before, file)) = self.files.iter().rfind(|(before, _)| *before < line) {
                (evidence.part, evidence.position) = (file.clone(), Position::Line(line - before));
            }
        }
    }
}
