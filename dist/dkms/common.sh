# shellcheck shell=bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# What is kept for each kernel, and how a missing piece is reported.

# A folder for each kernel release. `stbread status` reads the file `problem` in it.
dkms_cache=/var/cache/amd-stb
oldest_kernel=$(sed -n 's/^BUILD_EXCLUSIVE_KERNEL_MIN=//p' "${BASH_SOURCE[0]%/*}/dkms.conf")

has() {
	command -v "$1" >/dev/null
}

is_too_old() {
	! printf '%s\n' "$oldest_kernel" "$1" | sort -CV
}

# note FOLDER PIECE WHAT FIX: records why there is no module. RETRY names a command to run after FIX.
note() {
	local fix=$4
	case ${RETRY:+$fix} in
	sudo*) fix+=" && $RETRY" ;;
	?*) fix+=" Then: $RETRY" ;;
	esac
	mkdir -p "$1"
	printf 'format: 1\nmissing: %s\nwhat: %s\nfix: %s\n' "$2" "$3" "$fix" >"$1/problem"
}

# Prints the note in this folder for people.
tell() {
	sed -n 's/^what: /amd_stb: /p; s/^fix: /  /p' "$1/problem"
}

# The way to get the Debian packages $1 on Debian, and elsewhere the thing $2.
install_advice() {
	if has apt-get; then echo "sudo apt install $1"; else echo "Install $2."; fi
}

# forget_removed_kernels RELEASE: RELEASE is spared, as its installation may be under way.
forget_removed_kernels() {
	local folder release
	for folder in "$dkms_cache"/*/; do
		release=$(basename "$folder")
		[ "$release" = "$1" ] || [ -e "/boot/vmlinuz-$release" ] || [ -e "/lib/modules/$release/vmlinuz" ] ||
			rm -rf "$folder"
	done
}
