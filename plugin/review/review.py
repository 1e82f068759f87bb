"""One result's finds in order of doubt, with what the user has said about each."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from qgis.PyQt.QtCore import QObject, pyqtSignal, pyqtSlot

from ...backend.protocol import PlaneSightError
from ...backend.verdict_rules import ACCEPTED, ADDED, REJECTED, pair_up
from ..results import Result
from .finds import FIND_FIELDS, Find, Verdict, rows
from .outlines import outlined


@dataclass
class Item:
    find: Find
    verdict: Verdict | None = None

    @property
    def word(self) -> str | None:
        return self.verdict.word if self.verdict else None

    @property
    def shown(self) -> Find:
        """What the user drew takes the place of what was found."""
        return self.verdict.about if self.verdict and self.word == ADDED else self.find


class Review(QObject):
    """Making one, and any change, may raise `PlaneSightError`. Nothing has changed then."""

    changed = pyqtSignal()
    failed = pyqtSignal(str)
    """The user's edits to the layer could not be kept as verdicts."""

    def __init__(self, result: Result, parent: QObject) -> None:
        super().__init__()
        self.result, self.scenes, self.store = result, result.scenes(), result.verdict_store()
        self.store.catch_up()
        self._finds: dict[int, Find] | None = None
        self._items: list[Item] | None = None
        self._history: list[tuple[Sequence[Verdict], Sequence[Verdict]]] = []
        self.setParent(parent)
        result.aircraft.subsetStringChanged.connect(self._forget_finds)
        result.aircraft.beforeCommitChanges.connect(self._note_finds)
        result.aircraft.editingStarted.connect(self.changed)
        result.aircraft.editingStopped.connect(self.changed)
        result.aircraft.afterCommitChanges.connect(self._keep_edits)

    @property
    def items(self) -> list[Item]:
        """The least sure first. Read at first need, since few results are ever reviewed."""
        if self._items is None:
            finds, verdicts = list(self._read_finds().values()), self.store.read()
            pairs = pair_up([each.about.spot for each in verdicts], [each.spot for each in finds])
            items = [
                Item(f, verdicts[pairs[n]] if n in pairs else None) for n, f in enumerate(finds)
            ]
            for number in sorted(set(range(len(verdicts))) - set(pairs.values())):
                verdict = verdicts[number]
                if verdict.word != REJECTED and any(s.saw(verdict.about) for s in self.scenes):
                    items.append(Item(verdict.about, verdict))
            self._items = sorted(items, key=lambda item: item.find.score or 2)
        return self._items

    @property
    def can_undo(self) -> bool:
        return bool(self._history)

    def tally(self) -> Counter[str | None]:
        """How many have each verdict. None stands for no verdict yet."""
        if self._items is None and not self.store.read():
            return Counter({None: self.result.aircraft.featureCount()})
        return Counter(item.word for item in self.items)

    def decide(self, item: Item, word: str) -> None:
        if word == item.word or (word, item.word) == (ACCEPTED, ADDED):
            return
        verdict = Verdict(word, outlined(item.find, self.result.aircraft.crs()))
        self._record([verdict], [item.verdict] if item.verdict else [])
        item.verdict = verdict
        self.changed.emit()

    def add(self, drawn: Find) -> None:
        """An aircraft that was missed, or the right outline of one that was found."""
        self._record([Verdict(ADDED, drawn)], self._verdicts_on([drawn]))
        self._pair_again()

    def undo(self) -> Find:
        """Takes back the last change, and returns what it was about."""
        added, removed = self._history[-1]
        self.store.change(removed, added)
        self._history.pop()
        owners = [item for item in self.items if item.verdict is added[0]]
        if len(added) == len(owners) == 1 and added[0].word != ADDED:  # which is much quicker
            owners[0].verdict = removed[0] if removed else None
            self.changed.emit()
        else:
            self._pair_again()
        return added[0].about

    def position_of(self, find: Find) -> int | None:
        spot = outlined(find, self.result.aircraft.crs()).spot
        return next(iter(pair_up([spot], [item.find.spot for item in self.items])), None)

    def _record(self, add: Sequence[Verdict], remove: Sequence[Verdict]) -> None:
        self.store.change(add, remove)
        self._history.append((add, remove))

    def _verdicts_on(self, finds: Sequence[Find]) -> list[Verdict]:
        pairs = pair_up([find.spot for find in finds], [item.find.spot for item in self.items])
        return [verdict for number in pairs if (verdict := self.items[number].verdict)]

    @pyqtSlot()
    def _keep_edits(self) -> None:
        """What is deleted from the layer or drawn in it must also hold for the next run."""
        before, self._finds = self._read_finds(), None
        after, crs = self._read_finds(), self.result.aircraft.crs()
        drawn = [outlined(f, crs) for n, f in after.items() if f.source and before.get(n) != f]
        gone = [outlined(f, crs) for n, f in before.items() if f.source and after.get(n) != f]
        redrawn = pair_up([find.spot for find in drawn], [find.spot for find in gone])
        add = [Verdict(ADDED, find) for find in drawn]
        add += [Verdict(REJECTED, find) for n, find in enumerate(gone) if n not in redrawn]
        earlier = self.store.read()
        outdated = pair_up([each.about.spot for each in add], [v.about.spot for v in earlier])
        try:
            if add:
                self._record(add, [earlier[number] for number in outdated])
        except PlaneSightError as error:
            self.failed.emit(str(error))
        self._pair_again()

    def _read_finds(self) -> dict[int, Find]:
        """As last saved: edits count once the user commits them."""
        if self._finds is None:
            table = rows(self.result.aircraft.dataProvider(), FIND_FIELDS)
            self._finds = {number: Find(shape, *values) for number, shape, values in table}
        return self._finds

    @pyqtSlot()
    def _note_finds(self) -> None:
        self._read_finds()

    @pyqtSlot()
    def _forget_finds(self) -> None:
        self._finds = None
        self._pair_again()

    def _pair_again(self) -> None:
        self._items = None
        self.changed.emit()
