"""Scores in words, for the terminal and for QGIS's log."""

from .scores import LARGE_PX, NOSE_TOLERANCE_DEG, SMALL_PX, Scores, Share

_SIZES = {
    "small": f"Recall, under {SMALL_PX} px",
    "medium": f"Recall, {SMALL_PX} to {LARGE_PX} px",
    "large": f"Recall, over {LARGE_PX} px",
}


def describe(images: int, scores: Scores) -> str:
    """What the scores were taken on."""
    return (
        f"{images:,} image{'s' * (images != 1)} "
        f"({scores.megapixels:,.1f} Mpx, {scores.hits + scores.misses:,} labelled aircraft)"
    )


def figures(scores: Scores) -> dict[str, str]:
    """Each figure's name and its value in words."""
    rows = {
        "Threshold": f"{scores.threshold:g}",
        "Hits / misses / false finds": f"{scores.hits} / {scores.misses} / {scores.false_finds}",
        "Precision": decimal(scores.precision),
        "Recall": decimal(scores.recall),
        "F1": decimal(scores.f1),
        "AP": decimal(scores.average_precision),
        **{_SIZES[size]: out_of(share) for size, share in scores.recall_by_size.items()},
        "False finds per 100 Mpx": f"{scores.false_finds_per_100_mpx:.1f}",
        "Suggested threshold": "-",
    }
    if scores.suggested_threshold is not None:
        suggestion = f"{scores.suggested_threshold:.2f} (F1 {decimal(scores.suggested_f1)})"
        rows["Suggested threshold"] = suggestion
    if poses := scores.poses:
        rows[f"Found, nose within {NOSE_TOLERANCE_DEG}°"] = out_of(poses.nose_within_15_deg)
        for side, error in ("length", poses.median_length_error), ("span", poses.median_span_error):
            words = "-" if error is None else f"{error:.1%} (of {poses.measured})"
            rows[f"Median error of {side}"] = words
    return rows


def calibration(scores: Scores) -> list[str]:
    """A line for each band of scores: how many of its finds were right."""
    rows = [
        (f"{band.low:.2f} to {band.high:.2f}", decimal(band.mean_score), out_of(band.right))
        for band in scores.calibration
    ]
    return table([("Finds scoring", "Mean score", "Right"), *rows]) if rows else []


def table(rows: list[tuple[str, ...]]) -> list[str]:
    """Rows as lines with their columns aligned."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["   ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def decimal(value: float | None) -> str:
    """A figure between 0 and 1, or a dash where there is none."""
    return "-" if value is None else f"{value:.3f}"


def out_of(share: Share) -> str:
    """A share with the counts behind it."""
    return f"{decimal(share.value)} ({share.part} of {share.whole})" if share.whole else "-"
