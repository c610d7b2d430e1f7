#!/usr/bin/env bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# A log, its ftrace, both as one input, and a snapshot.
set -euo pipefail
root=$(dirname "$0")/../..
cp "$root"/user/stb/tests/kernel/s2idle.{log,ftrace} .
cat s2idle.log <(printf '\xf5') s2idle.ftrace >both
tr '\365' '\364' <"$root/samples/rig-hang/snapshot" >snapshot
