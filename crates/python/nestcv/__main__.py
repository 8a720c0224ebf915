"""The `nestcv` command, which is also `python -m nestcv`."""

import os
import sys

from ._native import command


def main() -> int:
    """Runs the program on the process's arguments, and gives its exit status."""
    # Like any Rust program, reopen closed standard streams, or a file would take their output.
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(descriptor)
    return command(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
