#!/usr/bin/env python3
# SPDX-License-Identifier: MIT OR Apache-2.0
"""Prints the table of `stbread diagnose FOLDER --by FIELD`, with the reading spread over Spark.

The driver and every executor need the same stbread, and FOLDER at the same path.
"""

import argparse
import math
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pyspark import SparkConf, SparkContext

BUNDLE_ENDING = ".stb.tar.zst"
# stbread's exit status when it can read none of its inputs.
UNREADABLE = 2


@dataclass
class Input:
    """A file, a store or one machine's folder, which is never split between partitions."""

    # Relative to FOLDER. Bytes, since an executor may have another locale.
    path: bytes
    bundles: int
    is_store: bool = False


def are_many(inputs: list[Input]) -> bool:
    """Whether stbread is sure to take each as a report, and not all as one machine's files."""
    return sum(it.bundles for it in inputs) > 1 or any(it.is_store for it in inputs)


def is_store(folder: Path) -> bool:
    version = folder / "version"
    try:
        return version.is_file() and version.read_bytes().startswith(b"stbread store ")
    except OSError:
        return False


def entries(folder: Path) -> list[Path]:
    """What stbread reads in a folder, in its order."""

    def is_read(path: Path) -> bool:
        if path.name.startswith((".", "README")) or path.name.endswith(".notes.json"):
            return False
        # The record or the unpacked copy of a bundle that lies beside it.
        has_bundle = path.name.removesuffix(".json") + BUNDLE_ENDING in names
        if has_bundle and (path.suffix == ".json" or os.path.isfile(path / "manifest.json")):
            return False
        # No pipe or device. A link to nothing stays, to be named as unread.
        return os.path.isfile(path) or os.path.isdir(path) or not os.path.exists(path)

    names = set(os.listdir(folder))
    paths = filter(is_read, (folder / name for name in names))
    return sorted(paths, key=lambda path: (os.path.isdir(path), bytes(path)))


def find_inputs(path: Path, root: Path, above: tuple[Path, ...] = ()) -> list[Input]:
    """Splits a folder for as long as it holds several machines. stbread judges the rest."""
    relative = bytes(path.relative_to(root))
    name = b"./-" if relative == b"-" else relative
    if not os.path.isdir(path):
        return [Input(name, int(path.name.endswith(BUNDLE_ENDING)))]
    real = path.resolve()
    if real in above:
        return []
    if is_store(real) or (real.name == "records" and is_store(real.parent)):
        return [Input(name, 0, is_store=True)]
    try:
        listed = entries(path)
    except OSError:
        # stbread will say why, and count it as unread.
        return [Input(name, 0)]
    inner = [it for entry in listed for it in find_inputs(entry, root, (*above, real))]
    # A report is named after its bundle, unless the folder holds more of it.
    if are_many(inner) or not inner or (len(inner) == 1 and inner[0].bundles):
        return inner
    return [Input(name, sum(it.bundles for it in inner))]


def digest(export: list[str], folder: bytes, inputs: list[Input]) -> bytes | None:
    """Runs on an executor. None leaves the inputs to the driver, which names what is damaged."""
    if len(inputs) < 2 or not are_many(inputs):
        return None
    command = [*map(os.fsencode, export), b"--", *(it.path for it in inputs)]
    done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    if done.returncode not in (0, UNREADABLE):
        why = done.stderr.decode(errors="replace")
        raise RuntimeError(f"stbread export ended with status {done.returncode}: {why}")
    return done.stdout if done.returncode == 0 else None


def parse_args() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", metavar="FOLDER", type=Path)
    parser.add_argument("--master", metavar="URL", help="default: Spark's configuration")
    parser.add_argument("--stbread", metavar="PROGRAM", default="stbread")
    parser.add_argument(
        "--partition-size",
        metavar="N",
        type=int,
        default=500,
        help="the most files or stores in one task (default: %(default)s)",
    )
    passed = parser.add_argument_group("as in stbread diagnose")
    passed.add_argument("--by", metavar="FIELD", required=True)
    # Markdown must be redacted, and these digests are not.
    formats = ["text", "json", "csv", "csv-findings", "junit"]
    passed.add_argument("--format", choices=formats, default="text")
    for flag in ("--all", "--check"):
        passed.add_argument(flag, dest="flags", action="append_const", const=flag, default=[])
    for flag in ("--rules", "--codes"):
        passed.add_argument(flag, metavar="FILE", action="append", default=[])
    args = parser.parse_args()
    if not args.folder.is_dir():
        parser.error(f"{args.folder} is not a folder")
    if args.partition_size < 2:
        parser.error("--partition-size must be 2 or more")
    return args


def main() -> int:
    args = parse_args()
    folder = args.folder.resolve()
    # stbread runs in the folder, so that its reports have the names that they have without Spark.
    stbread = os.path.abspath(args.stbread) if os.sep in args.stbread else args.stbread
    knowledge = [f"--rules={os.path.abspath(it)}" for it in args.rules]
    knowledge += [f"--codes={os.path.abspath(it)}" for it in args.codes]
    export = [stbread, "export", "--format=digest", "--no-redact", "--output=-", *knowledge]
    diagnose = [stbread, "diagnose", f"--by={args.by}", f"--format={args.format}"]
    diagnose += args.flags + knowledge

    inputs = find_inputs(folder, folder)
    if len(inputs) < 2 or not are_many(inputs):
        return subprocess.run([*diagnose, str(args.folder)], check=False).returncode

    conf = SparkConf().setAppName("stbread diagnose --by")
    conf.set("spark.ui.showConsoleProgress", str(sys.stderr.isatty()))
    with SparkContext(master=args.master, conf=conf) as spark:
        size = max(2, min(args.partition_size, math.ceil(len(inputs) / spark.defaultParallelism)))
        partitions = [inputs[at : at + size] for at in range(0, len(inputs), size)]
        tasks = spark.parallelize(partitions, len(partitions))
        digests: list[bytes | None] = tasks.map(partial(digest, export, bytes(folder))).collect()

    with tempfile.TemporaryDirectory(prefix="stbread-spark-") as scratch:
        paths: list[bytes] = []
        for number, (partition, content) in enumerate(zip(partitions, digests, strict=True)):
            if content is None:
                paths += [it.path for it in partition]
            else:
                file = Path(scratch, f"{number}.digest")
                file.write_bytes(content)
                paths.append(bytes(file))
        command = [*map(os.fsencode, diagnose), b"--", *paths]
        return subprocess.run(command, cwd=folder, check=False).returncode


if __name__ == "__main__":
    try:
        sys.exit(main())
    except OSError as error:
        print(f"by.py: {error}", file=sys.stderr)
        sys.exit(UNREADABLE)
