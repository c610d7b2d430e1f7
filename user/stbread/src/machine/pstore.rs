// SPDX-License-Identifier: MIT OR Apache-2.0

//! The logs that the kernel saved as it crashed. They stay until somebody removes them, so most
//! may be older than the previous boot.

use std::{
    fs,
    io::{self, ErrorKind},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use stb::{
    postmortem::{self, Tag},
    Capture, Kind, PSTORE,
};

/// The kernel's folder, and the one to which systemd-pstore moves its files, times and all.
const FOLDERS: [&str; 2] = ["/sys/fs/pstore", "/var/lib/systemd/pstore"];
/// systemd-pstore sorts EFI's records into folders within folders.
const MAX_DEPTH: usize = 2;
/// The parts of one dump are written within so many seconds.
const SAME_DUMP_S: u64 = 5;

/// What tells a boot's records from those of others.
pub struct Boot {
    pub tags: Vec<Tag>,
    /// The last time at which it is known to have run.
    pub alive_s: Option<u64>,
}

struct Record {
    written_s: u64,
    text: Vec<u8>,
}

pub fn has_records() -> bool {
    let has_files = |folder| fs::read_dir(folder).is_ok_and(|mut files| files.next().is_some());
    FOLDERS.into_iter().any(has_files)
}

/// Adds the records of `boot` as one log. Those that may be another's are only attached.
pub fn add(capture: &mut Capture, boot: &Boot) {
    add_from(capture, boot, &FOLDERS.map(Path::new));
}

fn add_from(capture: &mut Capture, boot: &Boot, folders: &[&Path]) {
    let mut records = Vec::new();
    for folder in folders {
        read(folder, MAX_DEPTH, &mut records, &mut capture.warnings);
    }
    records.sort_by(|a, b| (a.written_s, &a.text).cmp(&(b.written_s, &b.text)));
    records.dedup_by(|a, b| a.text == b.text);

    let is_tagged = |record: &Record| {
        let tag = postmortem::tags_in(&record.text).pop();
        let tag = tag.filter(|_| !boot.tags.is_empty())?;
        Some(boot.tags.iter().any(|own| own.shares_boot_with(tag)))
    };
    let tagged = records.iter().map(|it| (it.written_s, is_tagged(it)));
    let tagged: Vec<_> = tagged.collect();
    let (mut own, mut undated) = (Vec::new(), Vec::new());
    for (record, &(written_s, by_tag)) in records.iter().zip(&tagged) {
        let near = tagged
            .iter()
            .filter(|(other, _)| other.abs_diff(written_s) <= SAME_DUMP_S);
        let by_dump = near.filter_map(|&(_, by_tag)| by_tag).min();
        let by_time = boot.alive_s.map(|alive_s| written_s >= alive_s);
        match by_tag.or(by_dump).or(by_time) {
            Some(true) => own.extend(record.text.iter().chain(b"\n")),
            Some(false) => {}
            None => undated.extend(record.text.iter().chain(b"\n")),
        }
    }
    if !own.is_empty() {
        capture.add_as(PSTORE, Kind::KernelLog, own);
    }
    if !undated.is_empty() {
        capture.add_as("pstore of unknown age", Kind::Attachment, undated);
        capture.warnings.push(format!(
            "{PSTORE}: nothing shows which boot its records are from, so they are not decoded\n\
             stbread diagnose {} reads them.",
            FOLDERS[0]
        ));
    }
}

fn read(folder: &Path, depth: usize, records: &mut Vec<Record>, warnings: &mut Vec<String>) {
    let paths: Vec<PathBuf> = match fs::read_dir(folder) {
        Ok(files) => files.flatten().map(|file| file.path()).collect(),
        Err(error) if error.kind() == ErrorKind::NotFound => return,
        Err(error) => return warnings.push(format!("{}: {error}", folder.display())),
    };
    for path in paths {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if path.is_dir() && depth > 0 {
            read(&path, depth - 1, records, warnings);
        // The kernel could not unpack those that end in `.z`.
        } else if name.starts_with("dmesg-") && !name.ends_with(".z") {
            match record(&path) {
                Ok(record) => records.push(record),
                Err(error) => warnings.push(format!("{}: {error}", path.display())),
            }
        }
    }
}

fn record(path: &Path) -> io::Result<Record> {
    let written_s = fs::metadata(path)?.mtime().try_into().unwrap_or(0);
    let text = fs::read(path)?;
    Ok(Record { written_s, text })
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, SystemTime};

    use super::*;

    const TAG: &str = "c6b00008c6b00004c6b00002c6b00001";

    /// The kinds and the texts of the parts that `boot` gets.
    fn parts(boot: &Boot) -> Vec<(Kind, String)> {
        let folder = tempfile::tempdir().unwrap();
        let archive = folder.path().join("1700000000/001");
        fs::create_dir_all(&archive).unwrap();
        let tagged = format!("amd_stb: boot tag {TAG}");
        for (path, written_s, text) in [
            (archive.join("dmesg-efi_pstore-1"), 1000, &*tagged),
            (archive.join("dmesg-efi_pstore-2"), 1001, "beside"),
            (archive.join("dmesg.txt"), 1001, "a copy"),
            (folder.path().join("dmesg-ramoops-0"), 5000, "newer"),
        ] {
            fs::write(&path, text).unwrap();
            let time = SystemTime::UNIX_EPOCH + Duration::from_secs(written_s);
            fs::File::open(&path).unwrap().set_modified(time).unwrap();
        }
        let mut capture = Capture::default();
        add_from(&mut capture, boot, &[folder.path()]);
        let parts = capture.parts.into_iter();
        parts
            .map(|part| (part.kind, String::from_utf8(part.bytes.into()).unwrap()))
            .collect()
    }

    #[test]
    fn only_the_last_boots_records_are_blamed_on_it() {
        let boot = |tag: Option<&str>, alive_s| Boot {
            tags: tag.iter().map(|tag| tag.parse().unwrap()).collect(),
            alive_s,
        };
        let log = |text: &str| (Kind::KernelLog, text.to_owned());
        let older = format!("amd_stb: boot tag {TAG}\nbeside\n");

        assert_eq!(parts(&boot(None, Some(4000))), [log("newer\n")]);
        assert_eq!(parts(&boot(None, Some(6000))), []);
        assert_eq!(parts(&boot(Some(TAG), Some(6000))), [log(&older)]);
        // A tag counts for more than a clock that may have been set back.
        assert_eq!(parts(&boot(Some("1"), Some(0))), [log("newer\n")]);
        let attached = (Kind::Attachment, older + "newer\n");
        assert_eq!(parts(&boot(None, None)), [attached]);
    }
}
