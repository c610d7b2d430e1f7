#!/usr/bin/env bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# node.sh [--browser]: installs Node and the packages of package.json; with the flag, Chromium too.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
cd "$here/../.."

# Several tests may ask at once.
exec 9<package.json
flock 9

"$here/need.sh" node nodejs
if [ "${1-}" = --browser ]; then
	"$here/need.sh" chromium chromium fonts-liberation
fi
if ! cmp -s package-lock.json node_modules/.installed; then
	"$here/need.sh" npm npm
	npm ci --ignore-scripts --no-audit --no-fund --loglevel=error >&2
	cp package-lock.json node_modules/.installed
fi
