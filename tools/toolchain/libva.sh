#!/usr/bin/env bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# Fetches Debian's libva and builds a program that calls it, once. Prints their folder.
# The package is the host's, since the BusyBox guest runs on the host's C library.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
# shellcheck source=tools/toolchain/common.sh
. "$here/common.sh"

source=$here/../rig/libva/va_calls.rs
folder=$cache/libva-$(cat "$source" /etc/os-release | cksum | cut -d ' ' -f 1)

download() {
	apt-get -qq -o APT::Sandbox::User="$(id -un)" download libva2
}

mkdir -p "$cache"
exec 9>"$cache/libva.lock"
flock 9
if [ ! -e "$folder" ]; then
	command -v apt-get >/dev/null || die "fetching libva needs apt-get"
	work=$(mktemp -d "$folder.XXXXXX")
	trap 'rm -rf "$work"' EXIT
	cd "$work"
	if ! download; then
		sudo=()
		[ "$(id -u)" = 0 ] || sudo=(sudo)
		"${sudo[@]}" apt-get update -qq || true
		download
	fi >&2
	dpkg-deb --extract libva2_*.deb package
	mkdir new
	cp -L package/usr/lib/*/libva.so.2 new/
	rustc --edition 2024 -O -C strip=symbols -L new -o new/va_calls "$source" >&2
	mv new "$folder"
fi
echo "$folder"
