"""Files that appear whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from ..protocol import PlaneSightError


def already_exists(path: Path) -> PlaneSightError:
    return PlaneSightError(f"{path}: already exists; choose another name, or use --overwrite")


def cannot_write(path: Path, error: OSError) -> PlaneSightError:
    return PlaneSightError(f"{path}: can't be written ({error.strerror or error})")


def require_writable(path: Path, overwrite: bool) -> None:
    """Fails now, rather than after a long job, if the file could not be written."""
    if os.path.isdir(path):
        raise PlaneSightError(f"{path}: is a folder; name a file")
    if os.path.exists(path) and not overwrite:
        raise already_exists(path)
    if os.path.exists(path) and not os.access(path, os.W_OK):
        raise PlaneSightError(f"{path}: can't be written (the file is read-only)")
    with draft_of(path) as draft:
        draft.touch()


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """A temporary path on the same disk. It is removed afterwards, with any sidecars."""
    folder = Path(os.path.realpath(path)).parent
    try:
        while not folder.exists():  # Missing folders are made only once there is a result.
            folder = folder.parent
        with TemporaryDirectory(prefix=".planesight-", dir=folder) as drafts:
            yield Path(drafts, path.name)
    except OSError as error:
        raise cannot_write(path, error) from None


@contextmanager
def atomic_file(path: Path, overwrite: bool) -> Iterator[Path]:
    """A draft to write to, which takes the file's place if the block ends well."""
    with draft_of(path) as draft:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        target = Path(os.path.realpath(path))
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            target.touch(exist_ok=False)  # Of two jobs that finish together, one gets the name.
        except FileExistsError:
            if not overwrite:
                raise already_exists(path) from None
            shutil.copymode(target, draft)
        os.replace(draft, target)
