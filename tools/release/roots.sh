# shellcheck shell=bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# The Debian 13 laptop of the release checks: a stock root, and layers of changes on top of it.
# The caller has a mount namespace of its own, so the mounts vanish with it.

# shellcheck source=tools/toolchain/common.sh
. "${BASH_SOURCE[0]%/*}/../toolchain/common.sh"
layers=$cache/release
root=$layers/mounted

# Runs a command in the laptop, which has no /sys, cannot write to /proc, may not load a module or
# reboot, and whose packages start no service. With `offline` set it has no network either.
laptop() {
	in_root sh -ec 'mount -o remount,bind,ro /proc; exec "$@"' sh ${offline:+unshare --net} \
		setpriv --bounding-set=-sys_module,-sys_boot,-sys_time,-sys_admin,-sys_rawio \
		env DEBIAN_FRONTEND=noninteractive "$@"
}

# stack NEW LOWER...: mounts the laptop, with its changes going to the empty layer NEW.
stack() {
	local upper=$layers/$1 lower=("${@:2}")
	lower=("${lower[@]/#/$layers/}")
	! mountpoint -q "$root" || umount "$root"
	rm -rf "$upper" "$upper".{work,done}
	mkdir -p "$upper" "$upper.work" "$root"
	mount -t overlay laptop -o "lowerdir=$(IFS=: && echo "${lower[*]}"),upperdir=$upper,workdir=$upper.work" "$root"
}

# cached LAYER KEY COMMAND...: makes the layer with COMMAND, unless it was made for this KEY.
cached() {
	local stamp=$layers/$1.done key=$2
	[ "$(cat "$stamp" 2>/dev/null)" != "$key" ] || return 0
	"${@:3}"
	echo "$key" >"$stamp"
}

# make_stock RELEASE: that kernel from backports, systemd, and no compiler.
make_stock() {
	local root=$layers/stock
	rm -rf "${layers:?}"/*
	mkdir -p "$root"
	debian_archive systemd-sysv dbus-broker udev kmod sudo initramfs-tools zstd | tar -x -C "$root"
	printf '#!/bin/sh\nexit 101\n' | install -m 755 /dev/stdin "$root/usr/sbin/policy-rc.d"
	echo 'APT::Get::Assume-Yes "true"; APT::Get::allow-downgrades "true"; quiet "1";' \
		>"$root/etc/apt/apt.conf.d/no-questions"
	# These only save time.
	echo 'APT::Install-Recommends "false";' >"$root/etc/apt/apt.conf.d/no-recommends"
	echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/unsafe-io"
	printf '%s\n' MODULES=list COMPRESSLEVEL=1 >"$root/etc/initramfs-tools/conf.d/small"
	add_backports
	laptop apt-get -t trixie-backports install "linux-image-$1"
}
