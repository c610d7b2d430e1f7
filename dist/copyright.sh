#!/usr/bin/env bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# Prints the copyright notices of stbread, and of every crate that is linked into it.
set -euo pipefail
cd "$(dirname "$0")/.."
cargo=("${CARGO:-cargo}" --locked --quiet)
target=x86_64-unknown-linux-gnu

cat <<'END'
stbread is under the MIT licence or the Apache License 2.0, at your choice.
Debian keeps the text of the second in /usr/share/common-licenses/Apache-2.0;
it is also at https://www.apache.org/licenses/LICENSE-2.0.

END
cat LICENSES/MIT.txt
cat <<'END'

The program includes Rust's standard library, copyright The Rust Project
Developers, under the same two licences, and the crates below. A crate's
notices follow its name, but for copies of the Apache License and of the GPL,
which is never the only choice.
END

folders=$("${cargo[@]}" metadata --format-version 1 --filter-platform $target |
	grep -o '"manifest_path":"[^"]*' | sed 's/.*":"//; s|/Cargo.toml$||')
declare -A seen
# The project's own crates have a path in brackets.
"${cargo[@]}" tree --package stbread --target $target --edges normal,no-proc-macro --prefix none \
	--no-dedupe --format '{p} {l}' | grep -v ' (/' | sort -u |
	while read -r name version licence; do
		printf '\n== %s %s: %s\n' "$name" "${version#v}" "$licence"
		folder=$(grep -F "/$name-${version#v}" <<<"$folders" | sort | head -n 1)
		# Two levels, for the C libraries that some crates carry.
		mapfile -t files < <(find "$folder" -maxdepth 2 -type f ! -name '*.rs' \
			\( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'copyright*' -o -iname 'notice*' \) | sort)
		if [ ${#files[@]} -eq 0 ]; then
			authors=$(sed -n '/^authors = /{:more;/]/!{N;bmore};p}' "$folder/Cargo.toml" | grep -o '"[^"]*"' | xargs) || true
			echo "Its package has no notice. Copyright ${authors:-its authors}, under the licence named."
		fi
		for file in "${files[@]}"; do
			! grep -qE 'TERMS AND CONDITIONS FOR (USE|COPYING)|GNU (LESSER )?GENERAL PUBLIC LICENSE' "$file" || continue
			sum=$(tr -d '[:space:]' <"$file" | cksum)
			if [ -n "${seen[$sum]:-}" ]; then
				echo "${file#"$folder/"} is the same as ${seen[$sum]}."
			else
				seen[$sum]="$name's ${file#"$folder/"}"
				printf '\n-- %s\n\n' "${file#"$folder/"}"
				tr -d '\r' <"$file"
			fi
		done
	done
