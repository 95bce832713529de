"""The trivial cells as ReFrame tests. It runs in ReFrame's own environment."""

import json
import os
from pathlib import Path
from typing import Any

import reframe
from reframe.core.builtins import parameter, run_after, sanity_function
from reframe.utility import sanity

PROCESSES = json.loads(Path(os.environ["PROCESSES"]).read_text())


@reframe.simple_test
class Trivial(reframe.RunOnlyRegressionTest):
    number = parameter(range(len(PROCESSES)))
    valid_systems = ["*"]  # noqa: RUF012
    valid_prog_environs = ["*"]  # noqa: RUF012
    sourcesdir = None

    @run_after("init")
    def choose(self) -> None:
        self.executable, *self.executable_opts = PROCESSES[self.number]["words"]
        self.env_vars = PROCESSES[self.number]["environment"]

    @sanity_function
    def exits_cleanly(self) -> Any:
        return sanity.assert_eq(self.job.exitcode, 0)
