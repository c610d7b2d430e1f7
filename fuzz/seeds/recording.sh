#!/usr/bin/env bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# The sample's two parts, two readings of a DRM client, and an empty table.
set -euo pipefail
sample=$(dirname "$0")/../../samples/rig-record/recording.stb.tar.zst
for part in recording.jsonl stb.drains; do
	tar -xOf "$sample" --wildcards "*/$part" >"$part"
done
printf 'drm-client-id:\t1\ndrm-pdev:\t0000:c1:00.0\ndrm-engine-jpeg:\t%s ns\n\n' 5 9 >fdinfo
{ printf '\10\1\3\0' && head -c 260 /dev/zero; } >gpu_metrics
