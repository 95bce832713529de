"""Reads a known-issues file into the plain form that the judge matches against."""

from pathlib import Path
from typing import Any

from allocmatrix import document
from allocmatrix.document import as_list


def read(path: Path) -> dict[str, Any]:
    issues = document.read(path, "known-issues").data.get("issues") or {}
    return {"issues": [_issue(name, issue) for name, issue in issues.items()]}


def _issue(name: str, issue: dict[str, Any]) -> dict[str, Any]:
    return {
        "id": name,
        "where": _conditions(issue["where"]),
        "signature": [_conditions(form) for form in as_list(issue["signature"])],
        "intermittent": issue.get("intermittent") == "true",
        "reported": issue.get("reported") == "true",
        "workaround_cell": issue.get("workaround-cell"),
        "cause": issue["cause"].strip(),
        "workaround": issue["workaround"].strip(),
    }


def _conditions(conditions: dict[str, Any]) -> dict[str, Any]:
    return {
        key: wanted if isinstance(wanted, dict) else as_list(wanted)
        for key, wanted in conditions.items()
    }
