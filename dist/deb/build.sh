#!/usr/bin/env bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# build.sh OUTPUT: `make deb`. Packs what `make install` and `make install-dkms` install.
set -euo pipefail
mkdir -p "$1"
output=$(realpath "$1")
cd "$(dirname "$0")/../.."
umask 022
tools/toolchain/need.sh dpkg-shlibdeps dpkg-dev

# Whoever builds the packages answers for them. `.invalid` is reserved, and reaches nobody.
maintainer="${DEBFULLNAME:-The stbread project} <${DEBEMAIL:-stbread@maintainer.invalid}>"
: "${SOURCE_DATE_EPOCH:=$(git log -1 --format=%ct 2>/dev/null || date +%s)}"
export SOURCE_DATE_EPOCH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# pack PACKAGE [LIBRARIES]: adds Debian's own files to the tree $work/PACKAGE, and packs it.
pack() {
	local tree=$work/$1 file size
	mkdir -p "$tree/usr/share/doc/$1"
	printf '%s (%s) unstable; urgency=medium\n\n  * Built from source.\n\n -- %s  %s\n' \
		"$1" "$VERSION" "$maintainer" "$(date -Rud "@$SOURCE_DATE_EPOCH")" |
		gzip -9n >"$tree/usr/share/doc/$1/changelog.gz"
	size=$(du -sk --apparent-size "$tree" | cut -f 1)

	mkdir "$tree/DEBIAN"
	for file in "dist/deb/$1"/{control,triggers,postinst,prerm,postrm}; do
		[ -e "$file" ] || continue
		sed "s/@VERSION@/$VERSION/g; s/@LIBRARIES@/${2:-}/" "$file" >"$tree/DEBIAN/${file##*/}"
		[ ! -x "$file" ] || chmod +x "$tree/DEBIAN/${file##*/}"
	done
	printf 'Maintainer: %s\nInstalled-Size: %s\n' "$maintainer" "$size" >>"$tree/DEBIAN/control"
	(cd "$tree" && find usr -type f -print0 | LC_ALL=C sort -z | xargs -0 md5sum >DEBIAN/md5sums)
	rm -f "$output/$1"_*.deb
	dpkg-deb --root-owner-group --build "$tree" "$output"
}

DESTDIR=$work/stbread PREFIX=/usr dist/install.sh install
usr=$work/stbread/usr
strip --remove-section=.comment --remove-section=.note "$usr/bin/stbread"
gzip -9n "$usr"/share/man/man1/*
mv "$usr"/share/zsh/{site-functions,vendor-completions}
# dpkg-shlibdeps insists on a source package around it.
install -D /dev/null "$work/debian/control"
libraries=$(cd "$work" && dpkg-shlibdeps -O "$usr/bin/stbread" 2>"$work/log") || { cat "$work/log" >&2 && exit 1; }
pack stbread "${libraries#shlibs:Depends=}"

DESTDIR=$work/amd-stb-dkms PREFIX=/usr dist/install.sh install-dkms
mkdir -p "$work/amd-stb-dkms/usr/share/doc/amd-stb-dkms"
cat dist/deb/amd-stb-dkms/copyright LICENSES/MIT.txt >"$work/amd-stb-dkms/usr/share/doc/amd-stb-dkms/copyright"
pack amd-stb-dkms
