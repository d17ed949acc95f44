"""Whether a run can write its files. Snakemake's own account of a full or read-only disk is a traceback."""

import errno
import os
import tempfile
from pathlib import Path

from ...errors import InputError
from ...store.files import RESULTS

_LEAST_BYTES = 2**16  # more than a run's records, which are all that is sure to be written


def check_writable(root: Path) -> None:
    """`root` is the working directory of the run. Its results may be a link to another disk."""
    for wanted in (root / RESULTS, root / ".snakemake"):
        folder = next(path for path in (wanted.absolute(), *wanted.absolute().parents) if path.is_dir())
        try:
            with tempfile.TemporaryFile(dir=folder) as probe:
                probe.write(os.urandom(_LEAST_BYTES))
        except OSError as error:
            is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
            fix = (
                "Free some space, and give the same command again: finished runs are kept."
                if is_full
                else "Run the study from a folder that you can write to. `status` and `compare` need none."
            )
            raise InputError(f"{folder}: cannot be written ({error.strerror}). {fix}") from None
