"""The public functions of similar-scene search."""

from .adding import add_to_gallery, refresh_gallery
from .searching import find_similar
from .tuning import fit_gallery
from .upkeep import gallery_info, remove_from_gallery

__all__ = [
    "add_to_gallery",
    "find_similar",
    "fit_gallery",
    "gallery_info",
    "refresh_gallery",
    "remove_from_gallery",
]
