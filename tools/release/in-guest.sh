#!/usr/bin/env bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# in-guest.sh BOOT: what the release check does in each boot of its guest.
set -euo pipefail
grep -qw stbread_rig=guest /proc/cmdline || { echo "in-guest.sh: only for the rig's guest" >&2 && exit 1; }
export PATH=/usr/sbin:/usr/bin
# shellcheck source=tools/rig/guest/commands.sh
. /commands.sh
cd /root
exec 2>&1

fail() {
	echo "in-guest.sh: $*"
	exit 1
}

# expect TEXT COMMAND...
expect() {
	echo "\$ ${*:2}"
	"${@:2}" 2>&1 | tee /tmp/printed || true
	grep -qF -- "$1" /tmp/printed || fail "expected to see: $1"
}

is_loaded() {
	[ -e /sys/module/amd_stb ]
}

# Logs, and what systemd keeps, are not the packages'.
list_files() {
	find / -xdev \( -path /root -o -path /tmp -o -path /var/tmp -o -path /var/log -o -path /var/lib/systemd \) \
		-prune -o -print | sort
}

first_boot() {
	list_files >files.before
	# The guest has too little memory for rustc.
	mkswap -q /dev/vda
	swapon /dev/vda
	cp -a metadata /var/cache/amd-stb
	expect /updates/dkms/amd_stb.ko dpkg --install ./*.deb
	swapoff /dev/vda
	! is_loaded || fail "the package loaded the module"
	modprobe amd_pmc

	expect "loaded amd_stb" stbread --decode
	s2idle
	expect "1 sleep cycle: 1 " stbread --decode
	expect '"outcome":"slept"' stbread diagnose --format json
	expect "DKMS module signing key" modinfo -F signer amd_stb
}

not_switched_on() {
	! is_loaded || fail "the module loads at boot unasked"
	# As under Secure Boot, before the key is enrolled.
	echo integrity >/sys/kernel/security/lockdown
	expect "mokutil --import /var/lib/dkms/mok.pub" stbread --decode
	! is_loaded || fail "a module with an unknown key was loaded"
	stbread enable
}

switched_on() {
	is_loaded || fail "the module does not load at boot"
	s2idle
	# The record is saved after the resume has finished.
	while [ -n "$(systemctl list-jobs --no-legend)" ]; do sleep 1; done
	expect slept stbread history
	dpkg --purge stbread amd-stb-dkms
	list_files | diff files.before - || fail "the purge left these files, or took them"
	echo "The same $(wc -l <files.before) paths as before the installation."
}

"$1"
