"""How long a run takes, once it is downloaded and built. docs/performance.md has the method."""

import glob
import json
import os
from dataclasses import dataclass
from typing import Any

from allocmatrix.config.matrix import HOST, NONE
from allocmatrix.config.tools import AUDIT
from allocmatrix.plan.cells import GRACE_SECONDS, Cell, Effort, Plan
from allocmatrix.util.files import PUBLISHED

# Seconds. The driver makes contexts one at a time, so on a GPU they decide nearly everything.
_CONTEXT = 0.17
_WARM_START, _COLD_START, _LONE_START = 0.012, 0.03, 0.2
_PROCESS, _PROCESS_WITH_DRIVER = 0.01, 0.025  # of one core
_CELL = 0.004
_CONTAINER_CALL = 0.08
_START_UP, _SURVEY, _CONTAINER = 0.8, 1.2, 1.5
_SLOTS = 4
_AUDIT_RUNS = 2  # with guards after the blocks, and before them
_ROUNDS_WITH_HANG = 20

# A trial's work in contexts, where that is not 1 with `needs: device`, and 0 without.
_CONTEXTS = {
    "address_space/smallest_limit": 14,
    "first_call/free_null": 1,
    "first_call/mem_get_info": 1,
    "first_call/set_cache_config": 1,
    "fork/before_first_call": 3,
    "fork/busy_cuda_threads": 2,
    "growth/module_loads": 2,
    "growth/short_lived_threads": 1,
    "late_loading/allocator_after_driver": 1,
    "late_loading/races_first_call": 1,
    "mixed/new_threads": 3,
    "mixed/one_thread": 3,
    "nvml/deep_bind": 0,
    "overruns/device_properties": 0,
    "pinning/unregister_before_free": 2,
    "sharing/ipc_memory": 2,
    "teardown/free_after_reset": 2,
    "teardown/reset_then_use": 2,
}


def gpus_here() -> int:
    """Without asking the driver, which would take a build."""
    present = len(glob.glob("/dev/nvidia[0-9]*"))
    chosen = os.environ.get("CUDA_VISIBLE_DEVICES")
    if chosen is None:
        return present
    return min(present, sum(it.strip()[:1] not in ("", "-") for it in chosen.split(",")))


def published_cells() -> dict[str, dict[str, Any]]:
    """By id. They say which cells will need confirming, and which will end at once."""
    try:
        cells = json.loads((PUBLISHED / "results.json").read_bytes())["cells"]
        return {cell["id"]: cell for cell in sorted(cells, key=lambda it: not it["older"])}
    except (OSError, ValueError, KeyError, TypeError):
        return {}


@dataclass
class Estimate:
    plan: Plan
    gpus: int
    jobs: int
    published: dict[str, dict[str, Any]]

    def seconds(self) -> float:
        plan = self.plan
        total = _START_UP + _SURVEY * bool(self.gpus) + _CONTAINER * len(plan.platforms)
        longest = 0.0
        groups: dict[tuple[str, str], set[Cell]] = {}
        for cell, effort in plan.cells.items():
            total += _CELL / self.jobs
            if not self._runs(cell):
                continue
            trials = 1 if self._before(cell).get("verdict") == "unsupported" else effort.trials
            share, latency = self._trial(cell, effort)
            total += trials * share + _CONTAINER_CALL / self.jobs * (cell.platform != HOST)
            longest = max(longest, trials * latency)  # a cell's trials run one after the other
            if self._before(cell).get("failures"):
                total += _CONTEXT * bool(self.gpus and cell.driver != NONE)  # a check of the GPU
                group = groups.setdefault((cell.case, cell.tool), set())
                group.update([cell, *plan.controls_of(cell)])
        return max(total, _START_UP + longest) + sum(map(self._confirming, groups.values()))

    def _before(self, cell: Cell) -> dict[str, Any]:
        return self.published.get(cell.but(platform=HOST).id, {})

    def _runs(self, cell: Cell) -> bool:
        case = self.plan.matrix.cases[cell.case]
        if self.gpus:
            return "two-devices" not in case.needs or self.gpus > 1
        return "device" not in case.needs and cell.driver != "installed"

    def _trial(self, cell: Cell, effort: Effort) -> tuple[float, float]:
        """What it adds to the sweep's time, and how long it takes by itself."""
        runs = _AUDIT_RUNS if cell.tool == AUDIT else 1
        share, latency = self._run(cell, effort)
        return runs * share, runs * latency

    def _run(self, cell: Cell, effort: Effort) -> tuple[float, float]:
        case = self.plan.matrix.cases[cell.case]
        before = self._before(cell)
        own = effort.duration or 0
        if before.get("verdict") == "hang":
            own = (effort.timeout or own + GRACE_SECONDS) * before["failures"] / before["trials"]
        if not self.gpus or cell.driver == NONE:
            latency = own + (_PROCESS if cell.driver == NONE else _PROCESS_WITH_DRIVER)
            return latency / (1 if case.runs_alone else self.jobs), latency
        on_device = "device" in case.needs
        driver = _CONTEXT * _CONTEXTS.get(case.name, on_device)
        is_cold = case.starts_cold or self.plan.request.no_keeper
        if case.runs_alone:
            return (latency := driver + own + _LONE_START), latency
        driver += _COLD_START if is_cold else _WARM_START
        at_once = _SLOTS * (self.gpus if on_device else 1)
        return driver + own / min(self.jobs, at_once), driver + own

    def _confirming(self, group: set[Cell]) -> float:
        plan = self.plan
        members = [
            cell
            for cell in group
            if self._runs(cell) and self._before(cell).get("verdict") != "unsupported"
        ]
        hangs = any(self._before(cell).get("verdict") == "hang" for cell in members)
        rounds = min(plan.confirm_trials, _ROUNDS_WITH_HANG) if hangs else plan.confirm_trials
        failed = [it for it in map(self._before, members) if it.get("failures")]
        if plan.known_trials and all(it["failures"] == it["trials"] for it in failed):
            rounds = min(rounds, plan.known_trials)
        return rounds * sum(
            self._trial(cell, plan.cells.get(cell) or plan.controls[cell])[0]
            + _CONTAINER_CALL / self.jobs * (cell.platform != HOST)
            for cell in members
        )
