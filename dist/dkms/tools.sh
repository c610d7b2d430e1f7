# shellcheck shell=bash disable=SC2154 # build.sh sets the variables.
# SPDX-License-Identifier: MIT OR Apache-2.0
# Finds the tools that built the kernel. Part of build.sh.

# find_tool TEXT CANDIDATE...: the first whose --version is TEXT.
find_tool() {
	local candidate
	for candidate in "${@:2}"; do
		# Without the variable, rustup would download whatever a toolchain file asks for.
		if [ "$(RUSTUP_AUTO_INSTALL=0 "$candidate" --version 2>/dev/null)" = "$1" ]; then
			command -v "$candidate"
			return
		fi
	done
	return 1
}

# version_advice VERSION WORDS PACKAGE...: how to get VERSION of the first package, and the others with it.
version_advice() {
	local suite packages=("${@:3}")
	# By suite, so that apt takes their dependencies from there too.
	suite=$(apt-cache madison "$3" 2>/dev/null | awk -F ' *[|] *' -v version="$1" '
		index($2, version) == 1 && $3 ~ /Packages$/ { split($3, from, "[ ]+"); print from[2]; exit }') || true
	if [ -n "$suite" ]; then
		echo "sudo apt install ${packages[*]/%//${suite%/*}}"
	else
		echo "Install $2."
	fi
}

# Sets `rustc`, `bindgen`, and make's arguments `compilers`.
pick_compilers() {
	local text cc by_cargo
	# A Rust symbol's name holds a hash of this whole text, so not even another build of the
	# same version will do.
	text=$(config RUSTC_VERSION_TEXT)
	read -r _ rustc_version _ <<<"$text"
	rustc=$(find_tool "$text" ${RUSTC:+"$RUSTC"} rustc /usr/bin/rustc{,-*} /usr/lib/rust*/bin/rustc \
		/opt/rust*/bin/rustc "${RUSTUP_HOME:-${HOME:-/root}/.rustup}"/toolchains/*/bin/rustc) ||
		missing rustc "Kernel $release needs the compiler that built it, which is not installed: $text." \
			"$(version_advice "$rustc_version" "that compiler where root finds it, such as in /opt/rust-$rustc_version" \
				rustc rust-src rustfmt)"

	# Any bindgen can do the driver's few bindings; the kernel's own need the same one.
	text=$(config BINDGEN_VERSION_TEXT)
	if ! bindgen=$(find_tool "$text" ${BINDGEN:+"$BINDGEN"} bindgen /usr/{,local/}bin/bindgen{,-*} \
		"${CARGO_HOME:-${HOME:-/root}/.cargo}/bin/bindgen"); then
		if [ ! -e "$kdir/rust/libkernel.rmeta" ] || ! bindgen=$(command -v "${BINDGEN:-bindgen}"); then
			by_cargo="cargo install --locked bindgen-cli@${text#* }"
			by_cargo+=" && sudo install ~/.cargo/bin/bindgen /usr/local/bin/bindgen-${text#* }"
			missing bindgen "Kernel $release needs $text, which is not installed." \
				"$(version_advice "${text#* }" "it where root finds it ($by_cargo)" bindgen)"
		fi
	fi
	compilers=(RUSTC="$rustc" HOSTRUSTC="$rustc" BINDGEN="$bindgen")

	read -r cc _ <<<"$(config CC_VERSION_TEXT)"
	if [ "$(config CC_IS_CLANG)" = y ]; then
		compilers+=(LLVM=1)
	elif has "$cc"; then
		compilers+=(CC="$cc")
	fi
}

# Sets `library` to the source of Rust's own.
pick_library() {
	local sysroot
	sysroot=$("$rustc" --print sysroot)
	for library in ${RUST_LIB_SRC:+"$RUST_LIB_SRC"} "/usr/src/rustc-$rustc_version/library" \
		"$sysroot/lib/rustlib/src/rust/library"; do
		# Debian's rust-src can be of another version than its rustc.
		case $(realpath -m "$library") in
		"/usr/src/rustc-$rustc_version"/*) ;;
		/usr/src/rustc-*) continue ;;
		esac
		[ ! -e "$library/core/src/lib.rs" ] || return 0
	done
	missing rust-src "The source of Rust $rustc_version's library is not installed." \
		"$(version_advice "$rustc_version" "rust-src, of that version" rust-src)"
}

# What the kernel's own build needs, as far as the metadata.
check_build_tools() {
	local absent=() tool pair headers=(gelf.h:libelf-dev openssl/bio.h:libssl-dev)
	local tools=(make gcc flex bison bc rustfmt)
	[ "$(config DEBUG_INFO_BTF)" != y ] || tools+=(pahole python3)
	for tool in "${tools[@]}"; do
		has "$tool" || absent+=("$tool")
	done
	[ "$(config GENDWARFKSYMS)" != y ] || headers+=(elfutils/libdw.h:libdw-dev)
	for pair in "${headers[@]}"; do
		gcc -E -include "${pair%:*}" - </dev/null &>/dev/null || absent+=("${pair#*:}")
	done
	[ ${#absent[@]} = 0 ] || missing tools "Rebuilding the kernel's Rust metadata needs ${absent[*]}." \
		"$(install_advice "${absent[*]}" "them, or your distribution's equivalents")"
}
