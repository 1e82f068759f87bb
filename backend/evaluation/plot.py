"""The precision-recall plot, drawn with Pillow so that users need not download matplotlib."""

from PIL import Image, ImageDraw, ImageFont

from .scores import Curve, Scores

_SIDE_PX = 1440  # drawn at twice its final size, since Pillow's lines are not antialiased
_LEFT, _TOP, _RIGHT, _BOTTOM = 170, 170, 1370, 1290
_INK, _FAINT, _GRID, _LINE, _AREA = "#1c2733", "#66727f", "#dde3e9", "#1565c0", "#e9f1fb"
_IN_USE, _SUGGESTED = "#e65100", "#2e7d32"


def precision_recall_plot(curve: Curve, scores: Scores) -> Image.Image:
    """The curve, with the threshold in use and the suggested one marked on it."""
    picture = Image.new("RGB", (_SIDE_PX, _SIDE_PX), "white")
    pen = ImageDraw.Draw(picture)
    line = [_place(*point) for point in zip(curve.recall, curve.precision, strict=True)]
    if line:
        line.insert(0, (_LEFT, line[0][1]))
        pen.polygon([(_LEFT, _BOTTOM), *line, (line[-1][0], _BOTTOM)], fill=_AREA)
    _draw_axes(pen)
    pen.line(line, fill=_LINE, width=6, joint="curve")

    title = "Precision against recall"
    if scores.average_precision is not None:
        title += f", AP {scores.average_precision:.3f}"
    pen.text((_LEFT, 95), title, fill=_INK, font=ImageFont.load_default(50), anchor="ls")

    marks = [
        ("In use", scores.threshold, scores.f1, _IN_USE, 18),
        ("Suggested", scores.suggested_threshold, scores.suggested_f1, _SUGGESTED, 11),
    ]
    font = ImageFont.load_default(34)
    for row, (name, threshold, f1, colour, radius) in enumerate(marks):
        if threshold is None or f1 is None:
            continue
        key_y = _BOTTOM - 130 + 62 * row
        pen.circle((_LEFT + 60, key_y), radius, fill=colour)
        key = f"{name}: threshold {threshold:.2f}, F1 {f1:.3f}"
        pen.text((_LEFT + 100, key_y), key, fill=_INK, font=font, anchor="lm")
        if kept := int((curve.thresholds >= threshold).sum()):
            pen.circle(line[kept], radius, fill=colour)
    return picture.reduce(2)


def _draw_axes(pen: ImageDraw.ImageDraw) -> None:
    font = ImageFont.load_default(32)
    for tenth in range(11):
        x, y = _place(tenth / 10, tenth / 10)
        pen.line([(x, _TOP), (x, _BOTTOM)], fill=_GRID, width=2)
        pen.line([(_LEFT, y), (_RIGHT, y)], fill=_GRID, width=2)
        if tenth % 2 == 0:
            pen.text((x, _BOTTOM + 20), f"{tenth / 10:g}", fill=_FAINT, font=font, anchor="mt")
            pen.text((_LEFT - 20, y), f"{tenth / 10:g}", fill=_FAINT, font=font, anchor="rm")
    pen.text(((_LEFT + _RIGHT) / 2, _BOTTOM + 80), "Recall", fill=_INK, font=font, anchor="mt")
    pen.text((20, (_TOP + _BOTTOM) / 2), "Precision", fill=_INK, font=font, anchor="lm")


def _place(recall: float, precision: float) -> tuple[float, float]:
    return _LEFT + recall * (_RIGHT - _LEFT), _BOTTOM - precision * (_BOTTOM - _TOP)
