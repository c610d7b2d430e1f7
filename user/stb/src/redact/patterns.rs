// SPDX-License-Identifier: MIT OR Apache-2.0

//! Where personal details show in logs.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use super::Detail::{self, Address, Host, Id, Mac, Serial, User};

/// A place for a detail, which is the expression's one group that takes part in the match.
pub(super) struct Pattern {
    pub detail: Detail,
    /// Whether what is found here is to be taken out everywhere else too.
    pub spreads: bool,
    pub regex: Regex,
}

const SPREADS: bool = true;
const HERE: bool = false;

/// `<name>` stands for a host's or user's name, and `<uuid>` for a UUID. A quote may be escaped,
/// as in the journal's JSON.
#[rustfmt::skip]
const SOURCES: &[(Detail, bool, &str)] = &[
    // Bluetooth writes dev_00_11_..., and a firewall runs two addresses together.
    (Mac, HERE, r"(?:^|[^0-9A-Za-z])((?:[[:xdigit:]]{2}:){5,}[[:xdigit:]]{2}|(?:[[:xdigit:]]{2}-){5}[[:xdigit:]]{2}|(?:[[:xdigit:]]{2}_){5}[[:xdigit:]]{2})\b"),
    (Mac, HERE, r"\b(?:en|wl|ww)x([0-9a-f]{12})\b"),
    (Serial, SPREADS, r#"SerialNumber: ([^\r\n"\\]*[^\s"\\])"#),
    (Serial, SPREADS, r#"(?i)(?:\b|_)(?:serial(?:[ _-]?(?:number|num|no\.?|#|short))?|s/n|sn|imei)\\?["']?(?: ?[:=#] ?| is | )\s?\\?["']?([0-9A-Z][\w.-]{4,}\w)"#),
    (Serial, SPREADS, r#"\b(?:Uniq|UNIQ)=\\?"?(\w[\w.-]*\w)(?:$|[\s"\\])"#),
    (Id, SPREADS, r"(?i)(?:uuid[=/:]\s?|luks-|luks\.name=|filesystem |re-mounted |fsid |partuuid=)(<uuid>|[[:xdigit:]]{4,8}-[[:xdigit:]]{2,4}\b)"),
    (Id, SPREADS, r#"(?:_MACHINE_ID\\?"?\s?[:=]\s?\\?"?|machine[_-]id[=:]\s?|Machine ID: |/journal/|initrd=\\+)([0-9a-f]{32})\b"#),
    (Serial, SPREADS, r"(?:by(?:-|\\x2d)id[/-](?:nvme|ata|usb|scsi|mmc)\S*_|nqn\.\d{4}\S*[: ])([0-9A-Z]{8,})"),
    (Address, SPREADS, r"(?i)\b(?:src|dst|ip|[sd]?addr|address|gateway|dns|(?:name)?server|lease|from|for)[=: ] ?'?((?:\d{1,3}\.){3}\d{1,3})\b"),
    (Address, HERE, r"\b((?:[23][0-9a-f]{3}|fe80|fd[0-9a-f]{2})(?:::|:[0-9a-f]{1,4}::|(?::[0-9a-f]{1,4}){2}:)[0-9a-f:]*[0-9a-f])"),
    // NetworkManager names a connection after its network.
    (Address, SPREADS, r#"(?:\bconnection |\bpolicy: set |wireless network |access point |'ssid' value |op=\\?"connection\S* .*\bname=)(?:'([^'"\r\n]+)'|\\?"([^"\\\r\n]+)\\?")"#),
    (Address, SPREADS, r#"(?i)\bssid[=: ] ?(?:'([^'"\r\n]+)'|\\?"([^"\\\r\n]+)\\?")"#),
    // After the date of syslog or the journal, and before the sender. grep may have put a file's name first.
    (Host, SPREADS, r"(?:\d[\sT]\d\d:\d\d:\d\d\S*(?:\s[A-Z]{3,5}|\s[+-]\d\d\d?\d?)?|\b\d{10}\.\d{6})\s(<name>)\s(?:kernel|[\w.@()/-]+\[\d+\]):\s"),
    (Host, SPREADS, r"^[ >]*(?:\S+:)?[A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d (<name>) [\w.-]+: "),
    (Host, SPREADS, r"\[[ \d.]+\] (<name>) systemd[\w-]*\[\d+\]: "),
    // uname, hostnamectl, inxi, a login, and the name that installers give to a volume group.
    (Host, SPREADS, r"(?:^[ >]*Linux (<name>) \d+\.\d\S* #|(?:Static|Transient) hostname: (<name>)|\bHost: (<name>) Kernel: |^(<name>) login: <name>\s*$)"),
    (Host, SPREADS, r"/dev/mapper/(\w+(?:--\w+)*)--vg-|\brd\.lvm\.lv=[a-z]+_(<name>)/"),
    (Host, SPREADS, r"^[ >]*(?:(?:\S+:)?\[[ \d.<>]+\] )?(<name>) kernel: "),
    (Host, SPREADS, r#"(?:_HOSTNAME"\s?:\s?"|_HOSTNAME=|\bhostname=|(?i:hostname set to|set hostname to) <|# suspend-\d+-\d+ )(<name>)"#),
    (Host, SPREADS, r"CIFS: .*?(?:\\\\+|//)(<name>)"),
    (User, SPREADS, r"(?:\bsudo(?:\[\d+\])?: +(<name>) : |\b(?:Accepted|Failed) \S+ for (<name>) from )"),
    (Host, HERE, r"Linux version \S+ \([^@()\s]+@(<name>)\)"),
    (User, HERE, r"Linux version \S+ \((<name>)@"),
    (User, SPREADS, r#"(?:/home/|/Users/|/run/media/|\bAUID=\\?"|\bfor user |\bof user |\bacct=\\?"|\b(?:SUDO_USER|USER|LOGNAME|ruser|user)=)(<name>)"#),
    (User, SPREADS, r"^[ >\[]*(<name>)@<name>[: ]\S* ?[$#%>] "),
    (Host, SPREADS, r"^[ >\[]*<name>@(<name>)[: ]\S* ?[$#%>] "),
    (User, SPREADS, r"^<name> login: (<name>)\s*$"),
    // Debian mounts a user's disks there, but so may anyone a disk of any name.
    (User, HERE, r#"["= ]/media/(<name>)/\w"#),
    // Phones and headsets are named after their owners.
    (User, SPREADS, r"\b(?:AirPods|Buds|iPhone|iPad)(?: Pro| Max)? (?:von|van|de|di) ((?u:\p{Lu}\p{L}+))"),
    (User, SPREADS, r#"(?:input: |Product: |Name="|\[)((?u:\p{Lu}\p{L}+(?: \p{Lu}\p{L}+)?))(?:'|(?u:’)|\\xe2\\x80\\x99)s "#),
];

pub(super) static PATTERNS: LazyLock<Vec<Pattern>> = LazyLock::new(|| {
    let compile = |&(detail, spreads, source): &(Detail, bool, &str)| {
        let source = source.replace("<name>", r"\w(?:[\w.-]*\w)?").replace(
            "<uuid>",
            r"[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}",
        );
        let regex = RegexBuilder::new(&source).unicode(false).build();
        Pattern {
            detail,
            spreads,
            regex: regex.expect("the built-in patterns are tested"),
        }
    };
    SOURCES.iter().map(compile).collect()
});

/// The name of a PCI, ACPI or serial-bus device. A USB root hub gives one for its serial number.
pub(super) static DEVICE: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"(?-u)^(?:\w{4}:\w\w:\w\w\.[0-7]|[A-Z0-9]{7,8}:\d\d|serial\d)";
    Regex::new(name).expect("the built-in patterns are tested")
});

/// Words of the driver's lines and of ftrace's header, on which decoding depends.
pub(super) const OWN_WORDS: &str =
    "amd_stb anchor boot clock mark nop stb stbread tag tail1 trace tracer";

/// Names that installers give, which point at nobody and are words of the log besides.
pub(super) const STOCK_NAMES: &str = "admin amd arch archlinux bazzite cachyos computer debian \
    deck desktop fedora framework gentoo guest home host laptop linux localhost manjaro mint nixos \
    nobody none pop-os root ryzen steamdeck thinkpad ubuntu unknown user";
