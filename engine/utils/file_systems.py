"""Distinguishes local disks from network file systems."""

from pathlib import Path

import psutil

_LOCAL_TYPES = {
    *("btrfs", "ext2", "ext3", "ext4", "f2fs", "overlay", "tmpfs", "xfs", "zfs"),
    *("apfs", "hfs", "ntfs", "refs"),
}


def is_on_local_disk(path: Path) -> bool:
    """Return whether `path` is on a file system that is known not to be shared between hosts."""
    path = path.resolve()
    # Of two mounts at one point, the later one hides the earlier.
    mounts = {Path(mount.mountpoint): mount for mount in psutil.disk_partitions(all=True)}
    mount = next((mounts[parent] for parent in (path, *path.parents) if parent in mounts), None)
    # A mapped drive on Windows reports the server's type, with the option "remote".
    return bool(mount and mount.fstype.lower() in _LOCAL_TYPES and "remote" not in mount.opts)
