"""The order in which cells run, so that a sweep that is cut short has covered the most."""

import itertools
import zlib
from collections.abc import Callable, Hashable, Iterable

from allocmatrix.plan import Cell, Plan

# A cell joins the first wave to which it brings something new.
_WAVES: tuple[Callable[[Cell], Iterable[Hashable]], ...] = (
    lambda cell: [(0, cell.case)],
    enumerate,
    lambda cell: [(cell.case, 1, cell.allocator), (cell.case, 5, cell.driver)],
    lambda cell: [(cell.case, *value) for value in enumerate(cell)],
    lambda cell: [(cell.case, cell.allocator, cell.driver)],
)


def in_blocks(plan: Plan) -> list[list[Cell]]:
    """Each block is of one kind: warm, cold or alone."""
    # Shuffled, so that a part of a wave is a fair sample of it; but alike in every run.
    waiting = sorted(plan.cells, key=lambda cell: zlib.crc32(cell.id.encode()))
    waves: list[list[Cell]] = []
    for news in _WAVES:
        seen = {it for wave in waves for cell in wave for it in news(cell)}
        wave: list[Cell] = []
        later: list[Cell] = []
        for cell in waiting:
            known = len(seen)
            seen.update(news(cell))
            (wave if len(seen) > known else later).append(cell)
        waves.append(wave)
        waiting = later
    waves = [waves[0] + waves[1], waves[2], waves[3] + waves[4], waiting]

    def kind(cell: Cell) -> int:
        case = plan.matrix.cases[cell.case]
        return case.starts_cold + case.runs_alone

    # Each change from warm to cold empties the GPU, so a wave ends with what the next begins with.
    # The first begins cold, as the GPU is.
    ordered = [
        cell
        for number, wave in enumerate(filter(None, waves))
        for cell in sorted(wave, key=kind, reverse=number % 2 == 0)
    ]
    return [list(block) for _, block in itertools.groupby(ordered, kind)]
