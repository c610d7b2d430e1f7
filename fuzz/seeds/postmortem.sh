#!/usr/bin/env bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# The samples of a hang and of a panic, alone and together.
set -euo pipefail
root=$(dirname "$(realpath "$0")")/../..

cp "$root/samples/rig-reset/previous_boot" hang
{
	printf SPLIT
	cat "$root/samples/rig-panic/dmesg-ramoops-0"
} >panic
{
	cat hang panic
	printf SPLIT
	cat "$root/user/stb/tests/postmortem/notes-1.jsonl"
} >both
