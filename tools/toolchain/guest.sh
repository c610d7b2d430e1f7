#!/usr/bin/env bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# guest.sh [PACKAGE...]: builds, once for each list of packages, a disk image of Debian 13
# with systemd, and prints its path.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
# shellcheck source=tools/toolchain/common.sh
. "$here/common.sh"
PATH=$PATH:/usr/sbin

packages=(systemd systemd-sysv udev kmod dbus-broker "$@")
image=$cache/guest-$(echo "${packages[*]}" | cksum | cut -d ' ' -f 1).ext4

build() {
	"$here/need.sh" mke2fs e2fsprogs
	local as_root=()
	[ "$(id -u)" = 0 ] || as_root=(unshare --map-root-user)
	rm -rf "$image.root" "$image.new"
	mkdir "$image.root"
	debian_archive "${packages[@]}" | tar -xp --no-same-owner --exclude='./dev/*' -C "$image.root"
	# The file is sparse: only what the guest writes takes room.
	"${as_root[@]}" mke2fs -q -t ext4 -d "$image.root" "$image.new" 12G
	rm -rf "$image.root"
	mv "$image.new" "$image"
}

mkdir -p "$cache"
exec 9>"$image.lock"
flock 9
if [ ! -e "$image" ]; then
	echo "toolchain: the guest's disk (once; log in $image.log)" >&2
	exec 3>&2
	trap 'tail -n 30 "$image.log" >&3; echo "toolchain: the disk failed" >&3' EXIT
	build >"$image.log" 2>&1
	trap - EXIT
fi
echo "$image"
