#!/usr/bin/env bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# The sample store's records, and the baseline of its hang.
set -euo pipefail
records=$(dirname "$0")/../../samples/rig-store/records
for record in "$records"/*.json; do
	cat "$record"
	printf '\0'
done >all
tar -xOf "$records/000008.stb.tar.zst" 000008/baseline/baseline >baseline
