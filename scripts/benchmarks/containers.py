"""Writes any number of copies of a layout's template as a file of some kind, or as a directory."""

import gzip
import io
import os
import struct
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import chain, repeat
from pathlib import Path

import pyarrow.json
import pyarrow.parquet
import zstandard

from .layouts import COPY_PLACEHOLDER, FILE_SEPARATOR

#: Called as `container(path, template, copy_count)`.
Container = Callable[[Path, bytes, int], None]

ZIP_VERSION = 63
ZIP_METHOD_ZSTD = 93
#: 1 January 1980.
ZIP_DATE = 33


def iter_copies(template: bytes, copy_count: int) -> Iterator[bytes]:
    """Yields copies of the length of `template`, each with its own ids."""
    segments = template.split(COPY_PLACEHOLDER.encode())
    for copy_index in range(copy_count):
        yield (b"%0*d" % (len(COPY_PLACEHOLDER), copy_index)).join(segments)


def iter_files(template: bytes, copy_count: int) -> Iterator[bytes]:
    for content in iter_copies(template, copy_count):
        yield from content.split(FILE_SEPARATOR.encode())


def iter_separated(items: Iterable[bytes], separator: bytes) -> Iterator[bytes]:
    for index, item in enumerate(items):
        if index:
            yield separator
        yield item


def write_segments(path: Path, segments: Iterable[bytes]) -> None:
    with path.open("wb") as file:
        file.writelines(segments)


def write_plain(path: Path, template: bytes, copy_count: int) -> None:
    write_segments(path, iter_copies(template, copy_count))


def write_json_list(path: Path, template: bytes, copy_count: int) -> None:
    copies = iter_copies(template.rstrip().replace(b"\n", b",\n"), copy_count)
    write_segments(path, chain([b"["], iter_separated(copies, b",\n"), [b"]"]))


@lru_cache(maxsize=2)
def compress_gzip(content: bytes) -> bytes:
    return gzip.compress(content, 6)


def write_gzip(path: Path, template: bytes, copy_count: int) -> None:
    write_segments(path, repeat(compress_gzip(template), copy_count))


def write_zstd(path: Path, template: bytes, copy_count: int) -> None:
    write_segments(path, repeat(zstandard.compress(template), copy_count))


def write_parquet(path: Path, template: bytes, copy_count: int) -> None:
    """Writes a row group for each copy."""
    table = pyarrow.json.read_json(io.BytesIO(template))
    with pyarrow.parquet.ParquetWriter(path, table.schema) as writer:
        for _ in range(copy_count):
            writer.write_table(table)


def write_directory(path: Path, template: bytes, copy_count: int) -> None:
    """Writes a subdirectory for each copy. The files of the later ones are hard links."""
    for copy_index in range(copy_count):
        (path / str(copy_index)).mkdir(parents=True)
    for index, content in enumerate(iter_files(template, 1)):
        first_path = path / f"0/{index}.txt"
        first_path.write_bytes(content)
        for copy_index in range(1, copy_count):
            os.link(first_path, f"{path}/{copy_index}/{index}.txt")


def write_inspect_json(path: Path, template: bytes, copy_count: int) -> None:
    head = b'{"version": 2, "status": "success", "eval": {}, "samples": [\n'
    samples = iter_separated(iter_files(template, copy_count), b",\n")
    write_segments(path, chain([head], samples, [b"]}"]))


def write_inspect_archive(path: Path, template: bytes, copy_count: int) -> None:
    """Writes a zip archive of zstd members, which `zipfile` cannot before Python 3.14."""
    compressor = zstandard.ZstdCompressor()
    entries = []
    with path.open("wb") as file:
        for index, sample in enumerate(iter_files(template, copy_count)):
            name = f"samples/{index}_epoch_1.json".encode()
            compressed = compressor.compress(sample)
            sizes = zlib.crc32(sample), len(compressed), len(sample), len(name), 0
            header = struct.pack("<5H3I2H", ZIP_VERSION, 0, ZIP_METHOD_ZSTD, 0, ZIP_DATE, *sizes)
            entry_start = struct.pack("<4sH", b"PK\1\2", ZIP_VERSION)
            entries.append(entry_start + header + struct.pack("<10xI", file.tell()) + name)
            file.writelines([b"PK\3\4", header, name, compressed])
        directory = b"".join(entries)
        counts = len(entries), len(entries), len(directory), file.tell()
        file.writelines([directory, struct.pack("<4s4x2H2I2x", b"PK\5\6", *counts)])
