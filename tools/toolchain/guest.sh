#!/usr/bin/env bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# guest.sh [PACKAGE...]: builds, once for each list of packages, a disk image of Debian 13
# with systemd, and prints its path. NAME/trixie-backports takes a package from there.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
# shellcheck source=tools/toolchain/common.sh
. "$here/common.sh"
PATH=$PATH:/usr/sbin

packages=(systemd systemd-sysv udev kmod dbus-broker "$@")
image=$cache/guest-$(echo "${packages[*]}" | cksum | cut -d ' ' -f 1).ext4

build() {
	"$here/need.sh" mmdebstrap mmdebstrap debian-archive-keyring
	"$here/need.sh" mke2fs e2fsprogs
	local options=() as_root=() file
	if [ "$(id -u)" != 0 ]; then
		"$here/need.sh" newuidmap uidmap
		as_root=(unshare --map-root-user)
	fi
	for file in /etc/apt/apt.conf /etc/apt/apt.conf.d/*; do
		if [ -f "$file" ] && grep -qi proxy "$file"; then options+=("--aptopt=$file"); fi
	done
	if [[ ${packages[*]} = */trixie-backports* ]]; then
		# shellcheck disable=SC2016 # Expanded by mmdebstrap's shell.
		options+=('--setup-hook=sed -i "1{p;s/ trixie / trixie-backports /}" "$1/etc/apt/sources.list"')
	fi
	rm -rf "$image.root" "$image.new"
	mkdir "$image.root"
	mmdebstrap --variant=apt --format=tar --include="${packages[*]}" "${options[@]}" \
		--dpkgopt='path-exclude=/usr/share/locale/*' trixie - ${DEBIAN_MIRROR:+"$DEBIAN_MIRROR"} |
		tar -xp --no-same-owner --exclude='./dev/*' -C "$image.root"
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
