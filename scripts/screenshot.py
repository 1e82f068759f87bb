"""Photographs the real desktop on the synthetic airfield: `screenshot.py PNG`.

The PNG is the README's picture. The tutorial's pictures are saved beside it.
"""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

TUTORIAL_PICTURES = ("review", "compare")


def photograph(dock: Any) -> None:
    """Runs inside QGIS, and follows the tutorial."""
    from in_desktop import detect, press, run_next_step, tidy_window, wait_for_map, wait_until
    from qgis.utils import iface

    folder, canvas = Path(os.environ["FOLDER"]), iface.mapCanvas()

    def save(name: str, whole: Any = None) -> None:
        if whole is not None:
            canvas.setExtent(whole.extent())
            canvas.zoomByFactor(0.8)
        iface.messageBar().clearWidgets()
        wait_for_map()
        iface.mainWindow().grab().save(str(folder / f"{name}.png"))

    tidy_window(dock)
    first, second = sorted(folder.glob("*.tif"))
    layer = iface.addRasterLayer(str(first), first.stem)
    wait_until(lambda: dock.device.text().startswith("Runs on"))
    detect(dock)
    save("dock", layer)

    dock.tabs.setCurrentIndex(1)
    for key in "AAA":
        press(dock.review_tab, key)
    save("review")

    dock.tabs.setCurrentIndex(0)
    iface.addRasterLayer(str(second), second.stem)
    detect(dock)
    run_next_step(dock, "comparedates")
    save("compare", layer)


def main(picture: Path) -> None:
    from desktop import install_plugin, run_desktop
    from draw_dates import draw_dates
    from PIL import Image

    picture.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as name:
        folder = Path(name)
        draw_dates(folder)
        run_desktop(install_plugin(folder), Path(__file__), {"FOLDER": name})
        with Image.open(folder / "dock.png") as shot:
            shot.convert("RGB").quantize(kmeans=3).save(picture, optimize=True)
        for each in TUTORIAL_PICTURES:
            with Image.open(folder / f"{each}.png") as shot:
                shot.convert("RGB").save(
                    picture.with_name(f"{each}.jpg"), quality=82, subsampling=0
                )


if "qgis" in sys.modules:
    from in_desktop import drive

    drive(photograph)
else:
    main(Path(sys.argv[1]))
