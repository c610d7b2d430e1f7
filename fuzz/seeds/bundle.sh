#!/usr/bin/env bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# Each sample bundle, and the tar archive in it.
set -euo pipefail
for bundle in "$(dirname "$0")"/../../samples/*.stb.tar.zst; do
	cp "$bundle" .
	zstd -qdf "${bundle##*/}"
done
