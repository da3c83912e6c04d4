"""Rejects HDF5 files whose content comes from other files, which the workflow may not read."""

from typing import Any

from cogloom.engine.errors import InputError


def require_self_contained(file: Any, name: str) -> None:
    """Raise InputError if the open `h5py.File` has a link or data set that names another file."""
    import h5py

    def describe_reference(path: str, link: object) -> str | None:
        if isinstance(link, h5py.ExternalLink):
            return f'"{path}" is an external link'
        # A soft link's target is visited under its own path.
        if isinstance(link, h5py.HardLink) and isinstance(item := file[path], h5py.Dataset):
            if item.external:
                return f'"{path}" has external storage'
            if item.is_virtual:
                return f'"{path}" is a virtual data set'
        return None

    if reference := file.visititems_links(describe_reference):
        remedy = "If you trust it, load it with anndata and write it to a single file."
        raise InputError(f"{name} refers to other files: {reference}.", remedy)
