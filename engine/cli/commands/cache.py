"""`cogloom cache`."""

import shutil
from argparse import Namespace
from contextlib import closing, suppress
from pathlib import Path

from cogloom.engine.console.terminal import print_result
from cogloom.engine.errors import InputError
from cogloom.engine.storage.disk_cache import BUNDLE_DIRECTORY_NAME, CACHE_DIRECTORY_NAME, DiskCache
from cogloom.engine.utils.formatting import format_count
from cogloom.engine.utils.user_directories import get_cache_directory


def manage_cache(arguments: Namespace) -> None:
    directory = arguments.cache or get_cache_directory()
    paths = (directory / CACHE_DIRECTORY_NAME, directory / BUNDLE_DIRECTORY_NAME)
    subdirectories = [path for path in paths if path.is_dir()]
    size = f"{sum(map(_compute_directory_size, subdirectories)) / 1e6:,.0f} MB"
    if arguments.action == "info":
        with closing(DiskCache(directory)) as cache:
            results, limit = format_count(cache.count_results(), "result"), cache.limit_bytes / 1e9
            return print_result(f"{directory}: {results} in {size}, of at most {limit:g} GB.")
    try:
        for subdirectory in subdirectories:
            shutil.rmtree(subdirectory)
    except OSError as error:
        remedy = (
            "Close the editor, wait for running workflows to finish, and check your permissions."
        )
        raise InputError(f"cannot clear {directory}: {error.strerror}.", remedy) from error
    return print_result(f"Freed {size} in {directory}.")


def _compute_directory_size(directory: Path) -> int:
    byte_count = 0
    for path in directory.rglob("*"):
        with suppress(FileNotFoundError):
            byte_count += path.lstat().st_size
    return byte_count
