"""Makes the disks named as arguments look blank to Ceph, LVM and the kernel. It is no secure erase."""

import errno
import os
import stat
import subprocess
import sys

MIB, GIB = 2**20, 2**30
# Partition tables and file systems sign the two ends. Ceph keeps copies of its label at these offsets too.
LABEL_OFFSETS = [0, GIB, 10 * GIB, 100 * GIB, 1000 * GIB]
EXTENT = 16 * MIB


def release_ceph_volumes(path: str) -> None:
    """Ceph's logical volumes hold their disk until they are closed. dmsetup refuses one that is in use."""
    listing = subprocess.check_output(["lsblk", "--list", "--noheadings", "--output=NAME", path], text=True)
    for name in listing.split():
        if name.startswith("ceph--"):
            subprocess.run(["dmsetup", "remove", name], check=True)


def wipe(path: str) -> None:
    if not stat.S_ISBLK(os.stat(path).st_mode):
        sys.exit(f"{path} is not a disk.")
    release_ceph_volumes(path)
    try:
        # The kernel grants exclusive use only if nothing has the disk or a part of it mounted, in any namespace.
        disk = os.open(path, os.O_WRONLY | os.O_EXCL)
    except OSError as error:
        sys.exit(f"{path} is in use, and was not wiped." if error.errno == errno.EBUSY else str(error))
    size = os.lseek(disk, 0, os.SEEK_END)
    for offset in [*LABEL_OFFSETS, max(0, size - EXTENT)]:
        if offset < size:
            os.pwrite(disk, bytes(min(EXTENT, size - offset)), offset)
    os.fsync(disk)
    os.close(disk)
    subprocess.run(["blockdev", "--rereadpt", path], check=False, capture_output=True)


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        wipe(argument)
