"""The options that several verbs share, and the Request that they add up to."""

import dataclasses
import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from allocmatrix.commands.output import launcher as launcher
from allocmatrix.commands.output import print_json as print_json
from allocmatrix.config import known_issues
from allocmatrix.config.axes import AXES
from allocmatrix.config.matrix import read_matrix
from allocmatrix.plan.cells import Plan, Request
from allocmatrix.plan.left_out import left_out_note
from allocmatrix.plan.planner import make_plan
from allocmatrix.provision.case_libraries import libraries_of
from allocmatrix.util.c_tables import rows_of
from allocmatrix.util.files import say

Command = TypeVar("Command", bound=Callable[..., Any])
Decorator = Callable[[Command], Command]

_LIMITS = {
    option: (float(least), float(most))
    for option, least, most, _ in rows_of("supervisor/schedule/limits.def")
}


class _Seconds(click.FloatRange):
    name = "seconds"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        if math.isnan(number):
            self.fail(f"{value} is no number.", param, ctx)
        return number


class _Duration(click.ParamType[float]):
    name = "duration"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        text = re.sub(r"\s", "", str(value)).lower()
        number = r"((?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[+-]?[0-9]+)?)"
        parts = re.findall(f"{number}([smh]?)", text)
        seconds: float = sum(float(amount) * 60 ** "smh".find(unit) for amount, unit in parts)
        least, most = _LIMITS["budget"]
        if not re.fullmatch(f"{number}|({number}[smh])+", text) or not least <= seconds <= most:
            self.fail(f"write a time from 1s on, as 90s, 20m or 1h30m, not '{value}'.", param, ctx)
        return seconds


class _Shard(click.ParamType[tuple[int, int]]):
    name = "I/N"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        found = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", value)
        if not found or not 1 <= int(found[1]) <= int(found[2]):
            self.fail(f"write I/N, with I from 1 to N, not '{value}'.", param, ctx)
        return int(found[1]), int(found[2])


class Share(click.ParamType[float]):
    """5% or 0.05. A bare 5 could mean either, and is refused."""

    name = "share"

    def __init__(self, below: float) -> None:
        self.below = below

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        found = re.fullmatch(r"\s*([0-9]*\.?[0-9]+(?:e-?[0-9])?)\s*(%?)\s*", str(value))
        share = float(found[1]) / (100 if found[2] else 1) if found else -1
        if not found or (share >= 1 and not found[2]):
            self.fail(
                f"write a percentage or a fraction, as 5% or 0.05, not '{value}'.", param, ctx
            )
        if not _LEAST_SHARE <= share < self.below:
            limits = f"at least {_LEAST_SHARE:.3%} and below {self.below:.0%}"
            self.fail(f"{value} must be {limits}.", param, ctx)
        return share


_LEAST_SHARE = 1e-5  # a rate that the most trials of a run can still bound
_PATH = click.Path(path_type=Path, readable=False)


def _whole(option: str) -> click.IntRange:
    least, most = _LIMITS[option]
    return click.IntRange(int(least), int(most))


def _group(*decorators: Decorator[Any]) -> Decorator[Any]:
    def apply(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


basics = _group(
    click.option(
        "--matrix",
        type=_PATH,
        metavar="FILE",
        help="Default: the matrix.yaml that comes with allocmatrix.",
    ),
    click.option("--results", type=_PATH, metavar="DIR", help="Where runs are written and read."),
    click.option("--offline", is_flag=True, help="Use only what the cache holds."),
    click.option("--json", "as_json", is_flag=True, help="Print one JSON object."),
)
selectors = _group(
    *(
        click.option(f"--{axis}", multiple=True, metavar="NAME", help="A name or glob; repeatable.")
        for axis in AXES
    ),
    click.option("--profile", metavar="NAME", help="Selectors that the matrix has saved."),
)
gpu = click.option("--gpu", multiple=True, metavar="MODEL", help="A glob, as '*H100*'; repeatable.")
require_gpu = click.option("--require-gpu", is_flag=True, help="Exit 3 if no GPU is tested.")
in_full = click.option("--all", "in_full", is_flag=True, help="Show every row and every stack.")
accepted = click.option(
    "--accepted", type=_PATH, metavar="FILE", help="Default: accepted.yaml beside the matrix."
)
additions = _group(
    click.option(
        "--add-allocator", multiple=True, metavar="NAME=FILE", help="Test this library too."
    ),
    click.option("--add-driver", multiple=True, metavar="NAME=DIR", help="Test this driver too."),
    click.option("--add-platform", multiple=True, metavar="NAME=IMAGE", help="And this image."),
)
effort = _group(
    click.option(
        "--trials", type=_whole("trials"), metavar="N", help="How often each cell runs at first."
    ),
    click.option(
        "--confirm-trials",
        type=_whole("confirm-trials"),
        metavar="N",
        help="Further trials of a failed cell and its controls.",
    ),
    click.option("--timeout", type=_Seconds(*_LIMITS["timeout"]), help="When a trial is a hang."),
    click.option("--seed", type=_whole("seed"), metavar="N", help="Of the first trial."),
    click.option(
        "--guard-first",
        multiple=True,
        metavar="LIBRARY",
        help="For --tool audit: whose blocks to guard first.",
    ),
)
suite = click.option("--suite", metavar="NAME", help="quick (the default), nightly, full or soak.")
exact = click.option(
    "--exact", is_flag=True, help="Run the selectors' product, not the suite's rows."
)
duration = click.option(
    "--duration", type=_Seconds(*_LIMITS["duration"]), help="How long a looping case runs."
)
planning = _group(
    basics,
    suite,
    selectors,
    exact,
    additions,
    effort,
    click.option(
        "--fresh-trials",
        type=_whole("trials"),
        metavar="N",
        help="How many trials get a process of their own; mixed cases run the rest.",
    ),
    duration,
    require_gpu,
    click.option("--fault-gpu", is_flag=True, help="Include the cases that fault the GPU, once."),
    click.option("--no-keeper", is_flag=True, help="Do not keep the GPU initialised."),
    click.option("--shard", type=_Shard(), help="Only the I-th of N even parts of the cells."),
    click.option("--label", metavar="NAME", help="Of this host, for `merge --expect`."),
    click.option("--batch", metavar="NAME", help="A name for all the runs of one night."),
)
jobs = click.option("--jobs", "-j", type=_whole("jobs"), metavar="N", help="Trials at once.")
budget = click.option(
    "--budget", type=_Duration(), help="As 20m: spend it where the evidence is thinnest."
)
publishing = _group(
    click.option("--publish", is_flag=True, help="Copy the compact form into results/."),
    click.option("--publish-to", type=_PATH, metavar="DIR", help="The same, into this folder."),
)


def request_from(options: dict[str, Any]) -> Request:
    names = {field.name for field in dataclasses.fields(Request)}
    return Request(
        selectors={key: options[key] for key in (*AXES, "gpu") if options.get(key)},
        additions={
            axis: options.get(f"add_{axis}", ()) for axis in ("allocator", "driver", "platform")
        },
        **{name: value for name, value in options.items() if name in names and value is not None},
    )


def plan_without_cells(options: dict[str, Any]) -> Plan:
    request = request_from(options)
    return Plan(request, read_matrix(request.matrix))


def checked_plan(given: dict[str, Any]) -> Plan:
    request = request_from(given)
    plan = make_plan(request)
    known_issues.read(plan.matrix)  # a mistake in these should show before any download
    for name in sorted({cell.case for cell in plan.cells}):
        libraries_of(plan.matrix.cases[name])
    if plan.left_out:
        say(left_out_note(plan, launcher(), request.selectors))
    return plan
