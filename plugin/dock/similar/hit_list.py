"""The hits as ranked thumbnails, in as many columns as the panel has room for."""

from __future__ import annotations

from base64 import b64decode
from collections.abc import Collection, Sequence
from html import escape
from pathlib import PurePath

from qgis.PyQt.QtCore import QModelIndex, QRect, QSize, Qt
from qgis.PyQt.QtGui import QColor, QFont, QPainter, QPen, QPixmap
from qgis.PyQt.QtWidgets import (
    QFrame,
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from .on_map import Hit

_BADGE_ROLE = Qt.ItemDataRole.UserRole
_NARROWEST_CELL_LINES = 5.4
_GAP_PX = 3


class HitList(QListWidget):
    def __init__(self) -> None:
        super().__init__()
        self.hits: Sequence[Hit] = ()
        self.setViewMode(QListWidget.ViewMode.IconMode)
        self.setMovement(QListWidget.Movement.Static)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setStyleSheet("QListWidget { background: transparent; }")
        self.setMouseTracking(True)
        self.setItemDelegate(_Thumbnail(self))

    @property
    def current_hit(self) -> Hit | None:
        return self.hits[self.currentRow()] if self.currentRow() >= 0 else None

    def show_hits(self, hits: Sequence[Hit], liked: Collection[int] = ()) -> None:
        self.setCurrentRow(-1)
        self.clear()
        self.hits = hits
        for rank, hit in enumerate(hits, start=1):
            item = QListWidgetItem(hit["acquired"] or _name_of(hit), self)
            item.setData(Qt.ItemDataRole.DecorationRole, pixmap_of(hit["thumbnail"]))
            item.setData(_BADGE_ROLE, f"{rank} ✓" if hit["tile"] in liked else str(rank))
            size = f" · {hit['size_m']:,.0f} m across" if hit["size_m"] else ""
            item.setToolTip(f"<p>{escape(hit['source'])}</p>Distance {hit['distance']:.2f}{size}")
        self.scrollToTop()

    def cell_size(self) -> QSize:
        # Room for a scroll bar is always kept, or its coming and going would reflow the grid.
        bar = self.verticalScrollBar()
        room = self.width() - (bar.sizeHint().width() if bar else 0) - 2
        line = self.fontMetrics().height()
        side = room // max(1, int(room / (_NARROWEST_CELL_LINES * line)))
        return QSize(side, side + line)


def _name_of(hit: Hit) -> str:
    source = PurePath(hit["source"])
    return source.stem if source.is_absolute() else str(hit["source"]).split("://")[-1]


def pixmap_of(jpeg_base64: str) -> QPixmap:
    pixmap = QPixmap()
    pixmap.loadFromData(b64decode(jpeg_base64))
    return pixmap


class _Thumbnail(QStyledItemDelegate):
    def __init__(self, hits: HitList) -> None:
        super().__init__(hits)
        self._hits = hits

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex) -> QSize:
        return self._hits.cell_size()

    def paint(
        self, painter: QPainter | None, option: QStyleOptionViewItem, index: QModelIndex
    ) -> None:
        if painter is None:
            return
        metrics, centre = option.fontMetrics, Qt.AlignmentFlag.AlignCenter
        cell = option.rect.adjusted(_GAP_PX, _GAP_PX, -_GAP_PX, -_GAP_PX)
        pixmap = index.data(Qt.ItemDataRole.DecorationRole)
        square = QRect(cell.topLeft(), QSize(cell.width(), cell.width()))
        frame = QRect(
            square.topLeft(),
            pixmap.size().scaled(square.size(), Qt.AspectRatioMode.KeepAspectRatio),
        )
        frame.moveCenter(square.center())
        painter.save()
        painter.setRenderHints(
            QPainter.RenderHint.SmoothPixmapTransform | QPainter.RenderHint.Antialiasing
        )
        painter.drawPixmap(frame, pixmap)

        is_current = bool(option.state & QStyle.StateFlag.State_Selected)
        if is_current or option.state & QStyle.StateFlag.State_MouseOver:
            painter.setPen(QPen(QColor("#1c7ad4"), 4 if is_current else 2))
            painter.drawRect(frame)
        rank = index.data(_BADGE_ROLE)
        badge = QRect(
            frame.topLeft(), QSize(metrics.horizontalAdvance(rank) + 10, metrics.height())
        )
        painter.fillRect(badge, QColor("#1c7ad4") if is_current else QColor(20, 20, 20, 180))
        painter.setPen(QColor("white"))
        painter.drawText(badge, centre, rank)

        font = QFont(option.font)
        font.setPointSizeF(0.85 * font.pointSizeF())
        painter.setFont(font)
        painter.setPen(option.palette.windowText().color())
        caption = painter.fontMetrics().elidedText(
            index.data(), Qt.TextElideMode.ElideMiddle, cell.width()
        )
        painter.drawText(
            QRect(square.bottomLeft(), option.rect.bottomRight()).adjusted(0, 2, -_GAP_PX, -2),
            centre,
            caption,
        )
        painter.restore()
