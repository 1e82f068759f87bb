"""Where PlaneSight keeps what it can make or fetch again."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    return Path(os.environ.get("PLANESIGHT_CACHE") or user_cache_path("planesight", False))
