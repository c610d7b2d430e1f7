# SPDX-License-Identifier: MIT OR Apache-2.0

CARGO ?= cargo
BUILD := $(CURDIR)/build
SCRIPTS = $(wildcard .ci/run fuzz/*.sh fuzz/*/*.sh tools/*/*.sh tools/*/*/*.sh)

.PHONY: module test lint demo bench clean
.NOTPARALLEL:

# build/amd_stb.ko, for the prepared kernel tree KDIR, or else for Debian's stock kernel.
module:
ifdef KDIR
	@test -e $(KDIR)/rust/libkernel.rmeta || { \
		echo "$(KDIR) has no rust/libkernel.rmeta: see Documentation/driver.md, Building" >&2; \
		exit 1; }
	$(MAKE) -C $(KDIR) M=$(CURDIR)/kmod MO=$(BUILD) modules
else
	tools/toolchain/kbuild.sh kmod $(BUILD)
endif

test: lint
	$(CARGO) test --locked --workspace --no-fail-fast

lint:
	tools/toolchain/host.sh
	$(CARGO) fmt --all --check
	rustfmt --check --edition 2021 kmod/amd_stb.rs
	rustfmt --check --edition 2024 fuzz/fuzz_targets/*.rs
	$(CARGO) clippy --locked --workspace --all-targets -- -D warnings
# The fuzz targets are only checked, so they need no libFuzzer.
	cp Cargo.lock fuzz/
	CUSTOM_LIBFUZZER_PATH=/dev/null \
		$(CARGO) clippy --manifest-path fuzz/Cargo.toml --target-dir target -- -D warnings
	tools/toolchain/kbuild.sh kmod $(BUILD) CLIPPY=1 KRUSTFLAGS=-Dwarnings
	tools/toolchain/kbuild.sh tools/rig/guest $(BUILD)/guest KCFLAGS=-Werror
	shellcheck -x $(SCRIPTS)
	tools/toolchain/node.sh
	npm run --silent lint

demo:
	$(CARGO) run --locked -p rig -- demo

bench:
	$(CARGO) run --locked -p rig -- bench
	$(CARGO) run --locked -p bench

clean:
	rm -rf $(BUILD)
	$(CARGO) clean
