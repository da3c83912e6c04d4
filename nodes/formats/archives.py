"""Opens gzip and zip files, and enforces the size limits of input files."""

import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, cast

from isal import igzip, isal_zlib

from cogloom.engine.errors import InputError
from cogloom.engine.utils.hashing import MAX_FILE_BYTES

MAX_BYTES, MAX_CELLS = MAX_FILE_BYTES, 2**28
GZIP_MAGIC, ZIP_MAGIC = b"\x1f\x8b", b"PK\x03\x04"
# Real tables compress at most 50-fold. A far higher ratio indicates a decompression bomb.
_MAX_COMPRESSION_RATIO, _MIN_SIZE_LIMIT, _CHUNK_BYTES = 200, 2**26, 2**20
_LFS_POINTER = b"version https://git-lfs.github.com/spec"
_CODEC_ERRORS = (zlib.error, isal_zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def get_size_limit(compressed_size: int) -> int:
    return min(MAX_BYTES, max(_MIN_SIZE_LIMIT, _MAX_COMPRESSION_RATIO * compressed_size))


def check_size(size: int, limit: int, name: str) -> None:
    if size > limit:
        text = (
            "2 GB" if limit == MAX_BYTES else f"{_MAX_COMPRESSION_RATIO} times its compressed size"
        )
        cause = f"{name} holds more than the limit of {text}."
        raise InputError(cause, "Check that it is the right file, or split it.")


def check_cell_count(row_count: int, column_count: int, name: str) -> None:
    if row_count * column_count > MAX_CELLS:
        cause = f"{name} has {row_count:,} x {column_count:,} cells; the limit is {MAX_CELLS:,}."
        raise InputError(cause, "Use fewer samples. Aggregate single cells by patient.")


@contextmanager
def translate_archive_errors(name: str, archive_type: str) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, RuntimeError, ValueError, *_CODEC_ERRORS) as error:
        cause = f"{name} is not a valid {archive_type} file: {str(error).rstrip('.')}."
        raise InputError(cause, "Download or copy it again.") from error


def open_gzip(content: bytes) -> IO[bytes]:
    return cast(IO[bytes], igzip.open(io.BytesIO(content)))


def decompress(content: bytes, name: str) -> bytes:
    """Gunzip `content` if it is gzipped. Browsers may decompress a file and keep its suffix."""
    if content.startswith(GZIP_MAGIC):
        source, target = io.BytesIO(content), io.BytesIO()
        with translate_archive_errors(name, "gzip"), igzip.open(source) as stream:
            while target.write(stream.read(_CHUNK_BYTES)):
                check_size(target.tell(), get_size_limit(source.tell()), name)
        content = target.getvalue()
    if content.startswith(_LFS_POINTER):
        remedy = 'Run "git lfs pull", or download the file itself.'
        raise InputError(f"{name} is a Git LFS pointer, not the data.", remedy)
    return content


@contextmanager
def open_zip(content: bytes, name: str) -> Iterator[zipfile.ZipFile]:
    with translate_archive_errors(name, "zip"), zipfile.ZipFile(io.BytesIO(content)) as archive:
        for member in archive.infolist():
            check_size(member.file_size, get_size_limit(len(content)), name)
        yield archive


def get_single_member(archive: zipfile.ZipFile, name: str) -> str:
    """Return the name of the archive's only file, ignoring directories and hidden files."""
    paths = [path for path in archive.namelist() if path.rpartition("/")[2][:1] not in ("", ".")]
    if len(paths) != 1:
        raise InputError(f"{name} is a zip of {len(paths)} files.", "Extract it first.")
    return paths[0]
