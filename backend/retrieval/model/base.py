"""The public ResNet-50 that every retriever adapts. It is too large to ship, so it is got once."""

import hashlib
import os
from pathlib import Path

from ...engines.cache import cache_folder
from ...outputs.atomic import atomic_file
from ...protocol import PlaneSightError, Progress, no_progress

REPOSITORY = "timm/resnet50.a1_in1k"
REVISION = "767268603ca0cb0bfe326fa87277f19c419566ef"  # pragma: allowlist secret
SHA256 = (
    "773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb"  # pragma: allowlist secret
)
FILE_NAME = "model.safetensors"
BASE_MB = 102
FOLDER_VARIABLE = "PLANESIGHT_RESNET50"


def base_is_present() -> bool:
    """Whether `base_weights` can do without a download."""
    return _local_base() is not None


def base_weights() -> Path:
    """The checked file: from the folder that the user names, from a cache, or downloaded."""
    return _checked(_local_base() or _hub_file(download=True))


def fetch_base(folder: Path | None = None, progress: Progress = no_progress) -> Path:
    """Get the base ahead of its first use. From a `folder` it is copied, so that may then go."""
    progress(0, f"Getting ResNet-50 ({BASE_MB} MB)")
    if folder is None:
        return base_weights()
    content = _checked(Path(folder, FILE_NAME)).read_bytes()
    with atomic_file(_own_copy(), overwrite=True) as draft:
        draft.write_bytes(content)
    return _own_copy()


def _own_copy() -> Path:
    return cache_folder() / "resnet50" / FILE_NAME


def _local_base() -> Path | None:
    if folder := os.environ.get(FOLDER_VARIABLE):
        return Path(folder, FILE_NAME)
    if _own_copy().exists():
        return _own_copy()
    try:
        return _hub_file(download=False)
    except PlaneSightError:
        return None


def _hub_file(download: bool) -> Path:
    from huggingface_hub import constants, hf_hub_download

    constants.HF_HUB_DISABLE_TELEMETRY = True
    try:
        return Path(
            hf_hub_download(REPOSITORY, FILE_NAME, revision=REVISION, local_files_only=not download)
        )
    except Exception as error:  # Its HTTP client's errors have no narrower base in common.
        raise PlaneSightError(
            f"https://huggingface.co/{REPOSITORY}/resolve/{REVISION}/{FILE_NAME}: ResNet-50 "
            f"({BASE_MB} MB) cannot be downloaded. Get that file another way, and name its folder "
            f"in the variable {FOLDER_VARIABLE}."
        ) from error


def _checked(file: Path) -> Path:
    try:
        digest = hashlib.sha256(file.read_bytes()).hexdigest()
    except OSError as error:
        raise PlaneSightError(f"{file}: ResNet-50 cannot be read ({error.strerror}).") from error
    if digest != SHA256:
        raise PlaneSightError(
            f"{file}: not the weights of {REPOSITORY}, or damaged. Delete it and get it again."
        )
    return file
