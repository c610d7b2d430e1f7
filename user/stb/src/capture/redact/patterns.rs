// SPDX-License-Identifier: MIT OR Apache-2.0

//! The places in which a label or a message's wording gives a detail away.

use std::{
    ops::Range,
    sync::{LazyLock, OnceLock},
};

use regex::bytes::{Regex, RegexBuilder};
use rustc_hash::FxHashMap;

use super::{
    words::{self, HashFilter},
    Detail::{self, Address, Host, Id, Mac, Name, Path, Serial, User, Value},
};
use crate::text::lines::loggers_date;
use Action::{Blank, CommandLine, Device, File, KeepCommonWords, Learn, Replace};

/// What to do with the text that a pattern finds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Action {
    /// Replace it here.
    Replace(Detail),
    /// Replace it here and wherever else it stands, unless it is a common word.
    Learn(Detail),
    /// Replace it, unless it is the name of a model.
    Device,
    /// Replace it, unless it is one of the system's own files.
    File,
    /// Keep only the parameters and values that are known to be harmless.
    CommandLine,
    /// Keep only numbers and common words.
    KeepCommonWords,
    /// Keep none of it.
    Blank,
}

/// A pattern is tried only on text that has one of its triggers, so few are ever compiled.
struct Pattern {
    action: Action,
    /// Words in any case, or signs. `<long>` is a word as long as a key, and `<enx>` the name of
    /// an interface that holds its address.
    triggers: &'static str,
    /// The place is the first of its groups that takes part in the match. `<name>` stands for a
    /// host's or user's name, `<value>` for a word or something in quotes, and `<unit>` for one of
    /// systemd's with an `@`. A branch with no group is an exception to those after it.
    expression: &'static str,
    /// It is for what people write, and would take too much from the kernel's messages.
    is_for_prose: bool,
}

const fn anywhere(action: Action, triggers: &'static str, expression: &'static str) -> Pattern {
    Pattern {
        action,
        triggers,
        expression,
        is_for_prose: false,
    }
}

const fn in_prose(action: Action, triggers: &'static str, expression: &'static str) -> Pattern {
    Pattern {
        is_for_prose: true,
        ..anywhere(action, triggers, expression)
    }
}

#[rustfmt::skip]
const PATTERNS: &[Pattern] = &[
    // The kernel's command line.
    anywhere(CommandLine, "parameters", r#"Unknown kernel command line parameters:? (?:"(.*)", will|"?(.*))"#),
    anywhere(CommandLine, "command cmdline prockernelcmdline", r#"(?:[Cc]ommand [Ll]ine|CmdLine|[Kk]ernel cmdline)(?: is)?: +(.+)|/proc/cmdline: (.*=.*)|_CMDLINE\w*="(.*)""#),
    in_prose(CommandLine, "root rd resume cryptdevice", r"^\s*(?:options |linux \S+ )?((?:[\w.-]+(?:=\S*)? )*?(?:root|rd\.[\w.]+|resume|cryptdevice)=.*|[\w.-]+=.* root=.*)"),
    anywhere(CommandLine, "image", r"^[^=]*?\b(BOOT_IMAGE=[^\x22]*(?:\x22[^\x22]*\x22[^\x22]*)*)"),
    anywhere(Replace(Value), "invalid large", r"`(.+)' (?:invalid|too large) for parameter"),

    // Messages that are all about what programs and their users do.
    anywhere(Blank, "audit type", r"^(?:audit: )?type=\d+ (audit\(.*)"),
    anywhere(Blank, "apparmor avc", r#"((?:apparmor="|\bavc: ).*)"#),
    anywhere(Blank, "src proto macsrc", r"^(.*\bIN=\S* OUT=.*)"),
    anywhere(Blank, "ptrace", r"^ptrace attach of (.*)"),
    anywhere(Blank, "header", r"^ll header: (.*)"),
    anywhere(Blank, "cert", r"(?:X\.509 cert|[Cc]ert(?:ificate)?:?) ('.*)"),
    anywhere(Replace(Value), "kernel ]", concat!("(", loggers_date!(), r"\S* \S+ (?:kernel|\S+\[\d+\]): .*)")),
    anywhere(Blank, "traps", r"^traps: (.*)"),
    in_prose(Blank, "@", r"\w@[\w.-]+[: ]\S* ?[$#%>] (?:sudo )?\S+ (.+)"),

    // File systems, network services and keys, whose messages quote what their users named.
    anywhere(KeepCommonWords, "btrfs ext2 ext3 ext4 xfs f2fs fat exfat ntfs ntfs3 udf isofs hfs hfsplus bcachefs zfs overlayfs ecryptfs fscrypt verity fuse squashfs erofs vfs autofs",
        r"(?i)^(?:btrfs|ext[234]|xfs|f2fs|(?:ex)?fat|ntfs3?|udf|isofs|hfs(?:plus)?|bcachefs|zfs|overlayfs|ecryptfs|fscrypt|fs-verity|fuse|squashfs|erofs|vfs|autofs)\b(.*)"),
    anywhere(KeepCommonWords, "nfs nfs4 nfsv4 nfsd lockd rpc svc cifs smb ksmbd ceph libceph rbd 9p 9pnet afs kafs gfs2 ocfs2 dlm drbd aoe iscsi wireguard ovpn netconsole netpoll config bootserver",
        r"(?i)^(?:nfs(?:d|v?4)?|lockd|rpc|svc|cifs|smb|ksmbd|(?:lib)?ceph|rbd|9p(?:net)?|k?afs|gfs2|ocfs2|dlm|drbd|aoe|iscsi|wireguard|ovpn|(?:printk: )?netconsole|netpoll|IP-Config)\b(.*)"),
    anywhere(KeepCommonWords, "integrity ima evm pkcs7 coredump dump dracut mapper md", r"(?i)^(?:integrity:|ima:|evm:|pkcs7:|coredump:|core dump to|dracut\S*|device-mapper:|md[:/])(.*)"),
    anywhere(KeepCommonWords, "oom killed", r"(?:^oom-kill:|^oom_reaper: |[Kk]illed process )(.*)|^(.*) invoked oom-killer"),
    anywhere(KeepCommonWords, "[", r"^\[ *\d+\](?: +-?\d+){6,} +(.*)"),
    anywhere(KeepCommonWords, "process", r"^process '(.+)' "),
    // Elsewhere, the kernel seldom has a capitalised word in quotes.
    anywhere(KeepCommonWords, "' \"", r#"(?:^|[\s=(\[:])(?:"([^"]*(?:[A-Z][a-z]{2}|[\x80-\xff])[^"]*)"|'([^']*(?:[A-Z][a-z]{2}|[\x80-\xff])(?:[^']|'\w)*)'(?:\W|$))"#),

    // The names of devices. Those that are soldered in have none from their owner.
    anywhere(Device, "input rc", r"^(?:input|rc rc\d+): (?:.* as /devices/(?:LNXSYSTM|platform/(?:i8042|AMDI0010|PNP0C)|pci\S*/sound/)|(.+) as(?: /|$)|(.+))"),
    anywhere(Device, "hid", r"\b(?:USB|BLUETOOTH|VIRTUAL|<UNKNOWN>) HID v\S+ [\w -]+ \[(?:(.*)\] on|(.*))"),
    anywhere(Device, "product manufacturer", r"(?:^|: )(?:Product|Manufacturer): (?:Linux \d.*|(.+))"),
    anywhere(Device, "uvc", r"Found UVC \S+ device (.+) \("),
    anywhere(Device, "name", r#"^N: Name="(.*)"|\b(?:[Dd]evice|[Ll]ocal|[Rr]emote|[Ff]riendly) name(?: is|:|=) ?(.+)"#),
    in_prose(Device, "name alias", r"^\s+(?:Name|Alias): (.+)"),
    anywhere(Learn(User), "s", r"\b([A-Z][a-z]+)(?:'|\xe2\x80\x99)s (?:i[A-Z]|[A-Z]\w|laptop|phone|head)"),
    anywhere(Learn(Name), "label", r"\bdevice label (.+) devid "),
    anywhere(Learn(Name), "label partlabel volume pool", r#"(?i)(?:\b|_)(?:(?:part)?label|volume(?: name| label)?|z?pool)(?:=|: ?| is )<value>|\b(?:label|volume|pool) (?:'([^']+)'|"([^"]+)")"#),
    anywhere(Learn(Name), "mapper by", r#"/dev/(?:mapper|disk/by-(?:part)?label)/([^\s,:;"')]+)"#),

    // Serial numbers and ids.
    anywhere(Learn(Serial), "serialnumber iserial serial wwn", r"(?:SerialNumber: |\biSerial +\d+ |^\s*(?:Serial Number|LU WWN Device Id): +)(.*\S)"),
    anywhere(Learn(Serial), "serial serialnumber serialno sn n imei imsi iccid meid uniq cid unique", r#"(?i)(?:\b|_)(?:serial(?:[ _-]?(?:number|num|no\.?|#|short))?|s/n|sn|imei|imsi|iccid|meid|uniq|cid|unique[ _]id)["']?(?: ?[:=#] ?| is | )\s*["']?(?:\d{1,3}(?:$|[\s,])|([\w.-]*\d[\w.:-]*\d[\w.-]*))"#),
    anywhere(Learn(Serial), "battery", r"\b(?:hid|wacom|controller)-([\w:.]{8,})-battery"),
    anywhere(Learn(Id), "by", r#"/by-(?:id|(?:part)?uuid)/([^\s,;"')]+)"#),
    anywhere(Learn(Id), "wwid wwn naa eui nguid t10", r"(?i)\b(?:wwid|wwn|nguid)[ :=-]+(\S{8,})|\b((?:naa|eui|t10)\.\w{8,})"),
    anywhere(Learn(Id), "nqn iqn", r#"\b([ni]qn\.\d{4}[^\s"']+(?: +[0-9A-Z]{8,})?)"#),
    anywhere(Learn(Id), "uuid partuuid fsid", r#"(?i)(?:uuid|fsid)[=:] ?["']?([[:xdigit:]]{4,}(?:[:-][[:xdigit:]]+)*)\b"#),
    anywhere(Replace(Id), "\\", r"((?:[[:xdigit:]]{4,8}\\x2d){4}[[:xdigit:]]{12})"),
    anywhere(Replace(Mac), "<enx>", r"\b(?:en|wl|ww)x([0-9a-f]{12})\b"),

    // Networks.
    anywhere(Learn(Address), "ssid essid", r#"(?i)\be?ssid(?:' value|\(\d+\))?(?: ?[=:] ?| is | )(?:"(.+?)"(?:[\s,)]|$)|'(.+?)'(?:[\s,)]|$)|\[(.+?)\]|(?:0x)?[[:xdigit:]]{4}:?[[:xdigit:]]{4}\b|(.+?)(?:, | \(| \w+[=:]|$))"#),
    anywhere(Learn(Address), "network candidate", r"\b(?:(?:(?:[Cc]onnect|[Aa]ssociat)(?:ed|ing) (?:to|with)|[Jj]oin(?:ed|ing)) network|candidate:) ([^,(]*[^,( ])"),
    anywhere(Learn(Name), "wg tun tap vpn ovpn br", r"(?:^|[\s(=])(?:wg|tun|tap|o?vpn|br)-([\w-]+)"),
    in_prose(Learn(Address), "connection network point policy wifi", r#"(?i)\b(?:connection|policy: set|network|access point:?|wi-?fi) (?:'([^']+)'|"([^"]+)")|\b(?:access point:|wifi connect) (\S+)"#),
    anywhere(Replace(Address), "/", r#"\b(?:https?://(?:[\w-]+\.)*(?:kernel|freedesktop)\.org/|([a-z][a-z0-9+]+://[^\s"'<>]*[^\s"'<>.,;)]))"#),
    anywhere(Replace(Address), "@", r"<unit>|([\w.+%-]+@[A-Za-z][\w-]*(?:\.[\w-]+)*\.[A-Za-z]{2,})\b"),
    anywhere(Learn(User), "@", r"<unit>|\b([A-Za-z][\w.-]*)@[A-Za-z][\w-]*(?:[^\w.-]|\.?$|\. )"),
    anywhere(Learn(Host), "@", r"<unit>|\b[\w.-]+@([A-Za-z][\w-]*)(?:[^\w.-]|\.?$|\. )"),
    anywhere(Learn(Host), "com org net edu gov info io eu de fr uk nl ch at se no dk fi it es pl cz ru cn jp kr br ca au us me local localdomain lan home box corp internal intranet arpa example test",
        r"(?:\b(?:[a-z]+\.)*(?:kernel|freedesktop)\.org\b|\b((?:[A-Za-z0-9][A-Za-z0-9-]*\.)+(?:com|org|net|edu|gov|info|io|eu|de|fr|uk|nl|ch|at|se|no|dk|fi|it|es|pl|cz|ru|cn|jp|kr|br|ca|au|us|me|local|localdomain|lan|home|box|corp|internal|intranet|arpa|example|test))(?:$|[^\w.=-]|\.(?:$|\s)))"),
    anywhere(Learn(Host), "hostname host domain nodename", r#"(?i)(?:hostname(?: set to| to)?(?:[=:] ?| <)|\b(?:host|nodename|domain(?:_?name)?)=|\bHost: )["']?([A-Za-z](?:[\w.-]*\w)?)"#),
    in_prose(Learn(Host), "linux kernel login", r"^\s*Linux (<name>) \d+\.\d\S* #|\d\d:\d\d:\d\d\S* (<name>) kernel: |^(<name>) login: "),

    // Users and their files.
    anywhere(Learn(User), "user username ruser logname acct auid owner login", r#"(?i)(?:\b|_)(?:user(?:name)?|ruser|logname|acct|auid|owner)=["']?(<name>)|\b(?:for|of) user ["']?(<name>)|\b(?:login|username): (<name>)"#),
    anywhere(Learn(User), "tty from uid", r"(<name>) : (?:TTY|PWD)=|\b(?:Accepted|Failed) \S+ for (<name>) from |\bUID \d+/(<name>)"),
    anywhere(Learn(User), "home users media", r"(?:/home/|/Users/|/run/media/)(<name>)"),
    anywhere(File, "/ \\", r#""((?:~|\.\.?)?/[^"]+)"|'((?:~|\.\.?)?/[^']+)'|\w://|(?:^|[\s=(\[,|`]|\w:)((?:~|\.\.?|/)?/[\w.\x80-\xff][^\s"'`:,;)\]>]*(?:(?: [^\s"'`:,;()/]+){0,3}? [^\s"'`:,;()/=+]+(?:/[^\s"'`:,;)\]>]+|\.[a-z][a-z0-9]{1,3}\b)){0,3})|(?:^|\W)((?:\\\\|[A-Z]:\\)\w[^\s"']*)"#),
    anywhere(Replace(Path), "pdf doc docx odt ods odp xls xlsx ppt pptx jpg jpeg png heic mp3 mp4 mkv mov avi flac kdbx epub eml",
        r#"(?i)([^\s"'=(\[]+\.(?:pdf|docx?|od[tsp]|xlsx?|pptx?|jpe?g|png|heic|mp[34]|mkv|mov|avi|flac|kdbx|epub|eml))\b"#),

    // Passwords and the like.
    anywhere(Replace(Value), "password passwd passphrase psk secret token apikey", r#"(?i)(?:pass(?:word|wd|phrase)|psk|secret|token|apikey)["']? ?[=:] ?<value>"#),
    in_prose(Replace(Value), "= authorization cookie", r#"(?i)(?:pass\w*|pwd|secret\w*|token|key\d?|auth\w*|cookie|credentials?)["']?(?: ?= ?|: (?:bearer |basic ))<value>"#),
    in_prose(Learn(Value), "password passwd passphrase psk secret token bearer", r"(?i)\b(?:pass(?:word|wd|phrase)|psk|secret|token|bearer)(?: is| was)?:? <value>"),
    in_prose(Replace(Value), "<long>", r"(?:^|[^\w/+-])((?:gh[pousr]_|github_pat_|glpat-|sk-|xox[a-z]-|AKIA|eyJ)[\w.-]{12,}\w|[A-Za-z0-9+/]*(?:[a-z][A-Z0-9]+[A-Za-z0-9+/]*?){6,}[A-Za-z0-9+/]*=*)"),
    in_prose(Replace(Value), ", +", r"(-?\b\d{1,2}\.\d{4,}, ?-?\d{1,3}\.\d{4,})|(?:^|\s)(\+\d{1,3}[ -]\d[\d -]{6,}\d)"),
];

/// A set of patterns, by their places in the table.
pub(super) type Set = u64;
const _: () = assert!(PATTERNS.len() <= Set::BITS as usize);

pub(super) static TRIGGERS: LazyLock<Triggers> = LazyLock::new(Triggers::new);

/// Which patterns each word and sign calls for.
pub(super) struct Triggers {
    /// By the hash of a word.
    by_hash: FxHashMap<u32, Vec<(&'static str, Set)>>,
    hashes: HashFilter,
    by_sign: [Set; 128],
    /// For a word that is as long as a key.
    long: Set,
    /// For an interface that is named after its address.
    interface: Set,
    pub for_prose: Set,
    /// The patterns that can give a name away.
    pub for_learning: Set,
}

impl Triggers {
    fn new() -> Self {
        let mut triggers = Self {
            by_hash: FxHashMap::default(),
            hashes: HashFilter::default(),
            by_sign: [0; 128],
            long: 0,
            interface: 0,
            for_prose: 0,
            for_learning: 0,
        };
        for (index, pattern) in PATTERNS.iter().enumerate() {
            let bit = 1 << index;
            if pattern.is_for_prose {
                triggers.for_prose |= bit;
            }
            if matches!(pattern.action, Learn(_) | Device) {
                triggers.for_learning |= bit;
            }
            for trigger in pattern.triggers.split(' ') {
                match trigger.as_bytes() {
                    b"<long>" => triggers.long |= bit,
                    b"<enx>" => triggers.interface |= bit,
                    &[sign] if sign.is_ascii_punctuation() => {
                        triggers.by_sign[usize::from(sign)] |= bit;
                    }
                    _ => {
                        let hash = words::hash(trigger);
                        triggers.hashes.insert(hash);
                        let same_hash = triggers.by_hash.entry(hash).or_default();
                        same_hash.push((trigger, bit));
                    }
                }
            }
        }
        triggers
    }

    /// `hash` is the word's [`words::hash`].
    #[inline]
    pub fn of_word(&self, word: &str, hash: u32) -> Set {
        let mut set = 0;
        if self.hashes.may_hold(hash) {
            let same_hash = self.by_hash.get(&hash).into_iter().flatten();
            let same = same_hash.filter(|(it, _)| it.eq_ignore_ascii_case(word));
            set = same.fold(0, |set, (_, bit)| set | bit);
        }
        if word.len() >= 12 {
            set |= self.long;
        }
        if word.len() == 15 && word.as_bytes()[2] == b'x' {
            set |= self.interface;
        }
        set
    }

    /// For the bytes between two words. A slash inside a word, as in `+0x0/0x1b0`, starts no path.
    pub fn of_sign(&self, gap: &[u8], follows_word: bool) -> Set {
        if follows_word && gap == b"/" {
            return 0;
        }
        let of = |&byte: &u8| self.by_sign.get(usize::from(byte)).copied();
        gap.iter().filter_map(of).fold(0, |set, bits| set | bits)
    }
}

/// What the patterns in `set` find in `text`.
pub(super) fn find(set: Set, text: &str) -> impl Iterator<Item = (Action, Range<usize>)> + '_ {
    static COMPILED: [OnceLock<Regex>; PATTERNS.len()] =
        [const { OnceLock::new() }; PATTERNS.len()];
    let mut left = set;
    let indices = std::iter::from_fn(move || {
        let index = (left != 0).then(|| left.trailing_zeros() as usize)?;
        left &= left - 1;
        Some(index)
    });
    let compiled = indices.map(|index| {
        let pattern = &PATTERNS[index];
        (pattern, COMPILED[index].get_or_init(|| pattern.compile()))
    });
    compiled.flat_map(move |(pattern, regex)| {
        // Finding groups is far slower than finding that there is no match.
        let matching = windows(text).filter(|(_, window)| regex.is_match(window));
        matching.flat_map(move |(offset, window)| {
            let matches = regex.captures_iter(window);
            let places = matches.filter_map(|groups| groups.iter().skip(1).flatten().next());
            let places = places.map(move |it| offset + it.start()..offset + it.end());
            places.map(move |place| (pattern.action, whole_characters(text, place)))
        })
    })
}

/// Cuts a very long line at spaces, since each search for a closing quote may run to its end.
/// Gives each piece after its offset.
fn windows(text: &str) -> impl Iterator<Item = (usize, &[u8])> {
    const MAX_LEN: usize = 16 << 10;
    let mut start = 0;
    std::iter::from_fn(move || {
        let rest = text.as_bytes().get(start..).filter(|it| !it.is_empty())?;
        let len = match rest.get(..MAX_LEN) {
            Some(full) => memchr::memrchr(b' ', full).map_or(MAX_LEN, |space| space + 1),
            None => rest.len(),
        };
        start += len;
        Some((start - len, &rest[..len]))
    })
}

/// The expressions match bytes.
fn whole_characters(text: &str, mut place: Range<usize>) -> Range<usize> {
    while !text.is_char_boundary(place.start) {
        place.start -= 1;
    }
    while !text.is_char_boundary(place.end) {
        place.end += 1;
    }
    place
}

impl Pattern {
    fn compile(&self) -> Regex {
        let name = r"(?:[\w\x80-\xff](?:[\w.\x80-\xff-]*[\w\x80-\xff])?)";
        let value = r#"(?:"([^"]+)"|'([^']+)'|([^\s,;"']+))"#;
        let unit = r"[\w.+%-]+@[\w.:\\-]*\.(?:service|target|slice|scope|socket)\b";
        let expression = self.expression.replace("<name>", name);
        let expression = expression.replace("<unit>", unit).replace("<value>", value);
        let regex = RegexBuilder::new(&expression).unicode(false).build();
        regex.expect("the built-in patterns are tested")
    }
}

/// Whether an absolute path lies where only the system names things.
pub(super) fn is_system_path(path: &str) -> bool {
    let mut folders = path.split('/').skip(1);
    match folders.next().unwrap_or_default() {
        "sys" | "proc" | "devices" | "usr" | "lib" | "lib64" | "bin" | "sbin" | "init" => true,
        // Other patterns take the names of disks. A volume group has a folder of its own.
        "dev" => match (folders.next(), folders.next()) {
            (Some(folder), Some(_)) => words::is_common(folder),
            _ => true,
        },
        // The fixes that we give name these.
        _ if path.starts_with("/etc/modprobe.d/") || path.starts_with("/etc/udev/rules.d/") => true,
        "home" | "root" | "media" | "mnt" | "Users" => folders.next().is_none(),
        _ => words::is_common(path),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_pattern_compiles_and_has_a_group() {
        for pattern in super::PATTERNS {
            assert!(pattern.compile().captures_len() > 1);
        }
    }
}
