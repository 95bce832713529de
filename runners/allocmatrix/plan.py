"""From a matrix and the command line to cells. Touches neither the network nor the host."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from allocmatrix.errors import BadInput, hint
from allocmatrix.files import LOCAL_RUNS, ROOT, say, short_hash
from allocmatrix.matrix import AXES, HOST, NATIVE, NONE, Matrix, Row, read_matrix
from allocmatrix.workloads import TIMEOUT_SECONDS, Workload, shown

CELL_LIMIT = 200_000

# From the quick suite on one H100. The driver creates contexts one at a time, whatever the jobs.
_SECONDS_WITH_CONTEXT = 0.2
_SECONDS_WITHOUT = 0.1
_TRIALS_AT_ONCE = 4


class Cell(NamedTuple):
    case: str
    allocator: str
    link: str
    toolkit: str
    cudart: str
    driver: str
    platform: str
    env: str
    tool: str

    @property
    def id(self) -> str:
        pairs = (f"{axis}={name}" for axis, name in self._asdict().items())
        return ",".join(pair for pair in pairs if pair not in ("env=plain", f"tool={NATIVE}"))

    @property
    def glibc_control(self) -> "Cell":
        return self._replace(allocator="glibc", link="preload")


@dataclass(frozen=True)
class Effort:
    trials: int
    duration: float | None  # None for a case that does not loop
    timeout: float | None


@dataclass
class Request:
    """What the command line asks for."""

    matrix: Path = ROOT / "matrix.yaml"
    suite: str | None = None
    selectors: dict[str, tuple[str, ...]] = field(default_factory=dict)
    profile: str | None = None
    exact: bool = False
    workload: tuple[str, Workload] | None = None  # from `try`, with its name
    additions: dict[str, tuple[str, ...]] = field(default_factory=dict)
    trials: int | None = None
    confirm_trials: int | None = None
    duration: float | None = None
    timeout: float | None = None
    seed: int | None = None
    require_gpu: bool = False
    fault_gpu: bool = False
    offline: bool = False
    results: Path = LOCAL_RUNS
    shard: tuple[int, int] | None = None
    label: str | None = None
    batch: str | None = None

    def selection(self, matrix: Matrix) -> dict[str, tuple[str, ...]]:
        """Globs by axis, and perhaps for `gpu`. A selector replaces the profile's for its axis."""
        return (matrix.profile(self.profile) if self.profile else {}) | self.selectors


@dataclass
class Plan:
    request: Request
    matrix: Matrix
    suite: str | None = None
    confirm_trials: int = 0
    cells: dict[Cell, Effort] = field(default_factory=dict)
    # Built and staged like the others, and run only to confirm a failure.
    controls: dict[Cell, Effort] = field(default_factory=dict)
    # What a replay command needs besides the cell's axes.
    replay_options: list[str] = field(default_factory=list)
    # Where this run stands in a sweep over several hosts or shards.
    part: dict[str, str | int] = field(default_factory=dict)

    @property
    def platforms(self) -> list[str]:
        """Those that need containers."""
        return sorted({cell.platform for cell in self.cells} - {HOST})

    def resolves_late(self, cell: Cell) -> bool:
        """Whether the cell's allocator is found where the cell runs, and is not staged."""
        return _resolves_late(self.matrix, cell)

    def controls_of(self, cell: Cell) -> list[Cell]:
        """The same under glibc, and on the plan's other drivers."""
        if self.matrix.cases[cell.case].faults_gpu:
            return []
        others = (cell._replace(driver=driver) for driver in self.matrix.drivers)
        planned = (other for other in others if other in self.cells or other in self.controls)
        related = [cell.glibc_control, *planned]
        return [control for control in related if control != cell]

    def estimated_seconds(self) -> float:
        """Of screening on one GPU. Confirming comes on top, and depends on what fails."""
        total = 0.0
        for cell, effort in self.cells.items():
            on_device = "device" in self.matrix.cases[cell.case].needs
            start = _SECONDS_WITH_CONTEXT if on_device else _SECONDS_WITHOUT
            total += effort.trials * (start + (effort.duration or 0) / _TRIALS_AT_ONCE)
        return total

    def describe(self, cell: Cell) -> dict[str, Any]:
        case = self.matrix.cases[cell.case]
        effort = self.cells.get(cell) or self.controls[cell]
        described = {"id": cell.id, **cell._asdict(), "kind": case.kind, "needs": case.needs}
        timed = {"duration": effort.duration} if effort.duration else {}
        header: dict[str, Any] = {"measures": case.measures, "no_cuda_control": case.control}
        if case.workload:
            header |= {"ready": case.workload.ready, "client": shown(case.workload.client)}
            header |= {
                "command": shown(case.workload.command),
                "try_words": case.workload.try_words,
            }
        return (
            described | {"trials": effort.trials} | timed | {k: v for k, v in header.items() if v}
        )


def make_plan(request: Request) -> Plan:
    matrix = read_matrix(request.matrix)
    if request.workload:
        matrix.add_workload(*request.workload)
    selection = request.selection(matrix)
    request = replace(request, selectors={it: selection[it] for it in AXES if it in selection})
    plan = Plan(request, matrix, _suite_name(matrix, request))
    if matrix.path.resolve() != ROOT / "matrix.yaml":
        plan.replay_options += ["--matrix", str(matrix.path)]
    if plan.suite != "quick" and not request.workload:
        plan.replay_options += ["--suite", str(plan.suite)]
    plan.replay_options += ["--exact"] * (request.exact and not request.workload) + [
        "--fault-gpu"
    ] * request.fault_gpu
    for axis, assignments in request.additions.items():
        for assignment in assignments:
            plan.replay_options += [f"--add-{axis}", matrix.add(axis, assignment)]

    suite = matrix.suites[str(plan.suite)]
    asked = request.confirm_trials
    plan.confirm_trials = suite.confirm_trials if asked is None else asked
    chosen = _chosen_names(matrix, request)
    budget = CELL_LIMIT
    for row in [replace(suite.rows[0], names={})] if request.exact else suite.rows:
        axes = [_row_names(matrix, row, chosen, axis) for axis in AXES]
        budget -= math.prod(map(len, axes))
        if budget < 0:
            raise BadInput(f"the suite '{plan.suite}' has more than {CELL_LIMIT} cells")
        for cell in _possible_cells(plan, axes, chosen):
            _add(plan.cells, cell, _effort(plan, row, cell))
    _require_cells(plan, chosen)
    _fault_once(plan)
    for axis, assignments in request.additions.items():
        added = {assignment.partition("=")[0] for assignment in assignments}
        for name in sorted(added - {getattr(cell, axis) for cell in plan.cells}):
            say(f"Note: the selectors leave out the added {axis} '{name}'")

    plan.cells = dict(sorted(plan.cells.items()))
    plan.part = {key: text for key in ("label", "batch") if (text := getattr(request, key))}
    if request.shard:
        _keep_shard(plan, *request.shard)
    _add_glibc_controls(plan)
    return plan


def _add_glibc_controls(plan: Plan) -> None:
    for cell, effort in plan.cells.items():
        if cell.glibc_control not in plan.cells and plan.controls_of(cell):
            _add(plan.controls, cell.glibc_control, effort)


def keep_only(plan: Plan, cells: dict[Cell, Effort]) -> Plan:
    """The same plan for other cells, which are only screened."""
    possible = {
        cell: effort for cell, effort in sorted(cells.items()) if not _impossible(plan, cell)
    }
    other = replace(plan, cells=possible, controls={}, confirm_trials=0)
    _add_glibc_controls(other)
    return other


def _fault_once(plan: Plan) -> None:
    """Each fault raises an entry in the driver's log, which may page someone."""
    first: dict[str, Cell] = {}
    for cell in [cell for cell in plan.cells if plan.matrix.cases[cell.case].faults_gpu]:
        if first.setdefault(cell.case, cell) != cell:
            del plan.cells[cell]


def require_shards(plan: Plan, count: int) -> None:
    if count > len(plan.cells):
        raise BadInput(f"{len(plan.cells)} cells cannot fill {count} shards")


def _keep_shard(plan: Plan, index: int, count: int) -> None:
    """Deals the sorted cells out in turn. Neighbours share a case, so the time is even too."""
    require_shards(plan, count)
    own = dict(list(plan.cells.items())[index - 1 :: count])
    related = {other for cell in own for other in plan.controls_of(cell)} - own.keys()
    plan.part |= {
        "shard": index,
        "shards": count,
        "plan": short_hash(*(it.id for it in plan.cells)),
    }
    plan.controls = {cell: effort for cell, effort in plan.cells.items() if cell in related}
    plan.cells = own


def _suite_name(matrix: Matrix, request: Request) -> str:
    asked = request.suite
    any_will_do = len(matrix.suites) == 1 or (request.exact and "quick" not in matrix.suites)
    if not asked and any_will_do and matrix.suites:
        return next(iter(matrix.suites))
    name = (asked or "quick").lower()
    if name not in matrix.suites:
        raise BadInput(f"{matrix.path} has no suite '{name}'; {hint(name, matrix.suites)}")
    return name


def _chosen_names(matrix: Matrix, request: Request) -> dict[str, list[str]]:
    chosen: dict[str, list[str]] = {}
    for axis, globs in request.selectors.items():
        for glob in globs:
            try:
                chosen.setdefault(axis, []).extend(matrix.matching(axis, glob))
            except BadInput as error:
                raise BadInput(f"--{axis}: {error}") from error
    return chosen


def _row_names(matrix: Matrix, row: Row, chosen: dict[str, list[str]], axis: str) -> list[str]:
    """A selector narrows what a row names, and replaces the default for what it leaves out."""
    names = row.names.get(axis) or chosen.get(axis) or matrix.defaults[axis]
    return [name for name in dict.fromkeys(names) if name in chosen.get(axis, names)]


def _resolves_late(matrix: Matrix, cell: Cell) -> bool:
    allocator = matrix.allocators[cell.allocator]
    return allocator.is_hosts_own or (cell.platform != HOST and bool(allocator.system))


def _impossible(plan: Plan, cell: Cell) -> str | None:
    matrix = plan.matrix
    allocator, case = matrix.allocators[cell.allocator], matrix.cases[cell.case]
    if case.faults_gpu and not plan.request.fault_gpu:
        return "a case that faults the GPU runs only with --fault-gpu"
    if case.workload and (cell.link, cell.tool) != ("preload", NATIVE):
        return "a workload runs as it was built, with the allocator preloaded"
    if not case.workload and cell.platform in matrix.own_platforms:
        return f"the platform {cell.platform} is there for its workload alone"
    if cell.link == "static" and not allocator.archive:
        return "only an allocator with an `archive` can be linked statically"
    if cell.link not in allocator.links:
        return f"{cell.allocator} has only the link mode {' and '.join(allocator.links)}"
    if _resolves_late(matrix, cell) and (
        cell.link != "preload" or allocator.forwarder or allocator.second
    ):
        return "an image's or glibc's own allocator can only be preloaded, and alone"
    if case.loads_allocator and (cell.link != "preload" or allocator.second):
        return "a case that loads the allocator takes one, and has no other link mode than preload"
    if cell.cudart == "static" and case.loads_runtime:
        return "a case that loads the runtime needs the shared one"
    return None


def _workload_cells(
    plan: Plan, workload: Workload, cell: Cell, chosen: dict[str, list[str]]
) -> Iterator[Cell]:
    """Its own image and allocators replace the row's, and the selectors still narrow them."""
    matrix = plan.matrix
    own = [name for glob in workload.allocators for name in matrix.matching("allocator", glob)]
    if "case" not in chosen and chosen.keys() & {"toolkit", "cudart"} and not plan.request.profile:
        return
    if not workload.platform and cell.platform in matrix.own_platforms:
        return
    for allocator in own or [cell.allocator]:
        changed = cell._replace(
            toolkit=NONE,
            cudart=NONE,
            allocator=allocator,
            platform=workload.platform or cell.platform,
        )
        is_chosen = all(
            getattr(changed, axis) in chosen[axis]
            for axis in ("allocator", "platform")
            if axis in chosen
        )
        if is_chosen and not _impossible(plan, changed):
            yield changed


def _possible_cells(
    plan: Plan, axes: list[list[str]], chosen: dict[str, list[str]]
) -> Iterator[Cell]:
    asks_for_cuda = "case" not in chosen and chosen.keys() & {"toolkit", "cudart", "driver", "tool"}
    for cell in itertools.starmap(Cell, itertools.product(*axes)):
        workload = plan.matrix.cases[cell.case].workload
        if workload:
            yield from _workload_cells(plan, workload, cell, chosen)
        elif _impossible(plan, cell):
            continue
        elif plan.matrix.cases[cell.case].kind != "control":
            yield cell
        elif not asks_for_cuda:
            yield cell._replace(toolkit=NONE, cudart=NONE, driver=NONE, tool=NATIVE)


def _effort(plan: Plan, row: Row, cell: Cell) -> Effort:
    request = plan.request
    duration = (request.duration or row.duration) if plan.matrix.cases[cell.case].timed else None
    workload = plan.matrix.cases[cell.case].workload
    timeout = request.timeout or (
        (workload.timeout or TIMEOUT_SECONDS) if workload else row.timeout
    )
    if duration and timeout and timeout <= duration:
        raise BadInput(
            f"{cell.case} runs for {duration:g} s, "
            f"so a timeout of {timeout:g} s would call it a hang"
        )
    trials = 1 if plan.matrix.cases[cell.case].faults_gpu else request.trials or row.trials
    return Effort(trials, duration, timeout)


def _add(cells: dict[Cell, Effort], cell: Cell, effort: Effort) -> None:
    """A cell that several rows name gets the most trials, and the longest run's time."""
    before = cells.get(cell, effort)
    longer = max(effort, before, key=lambda one: (one.duration or 0, one.timeout or 0))
    cells[cell] = Effort(max(effort.trials, before.trials), longer.duration, longer.timeout)


def _why_none(plan: Plan, chosen: dict[str, list[str]]) -> str:
    asked = (chosen.get(axis) or plan.matrix.defaults[axis] for axis in AXES)
    sample = itertools.islice(itertools.starmap(Cell, itertools.product(*asked)), CELL_LIMIT)
    reason = next(filter(None, (_impossible(plan, cell) for cell in sample)), None)
    return f"; {reason}" if reason else ""


def _require_cells(plan: Plan, chosen: dict[str, list[str]]) -> None:
    if not plan.cells:
        why = _why_none(plan, chosen)
        raise BadInput(f"no cell of the suite '{plan.suite}' is left by the selectors{why}")
    for axis, globs in plan.request.selectors.items():
        used = {getattr(cell, axis) for cell in plan.cells}
        for glob in globs:
            names = plan.matrix.matching(axis, glob)
            if NONE not in used and used.isdisjoint(names):
                why = _why_none(plan, chosen | {axis: names})
                raise BadInput(f"--{axis} {glob} selects no cell of the suite '{plan.suite}'{why}")
