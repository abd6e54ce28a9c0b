"""A pytest plugin that keeps each test's status in `journal.json`, so that it outlives a crash.

Tests that the journal already holds are left out: the next run goes on where this one ended.
"""

import json
import re
from pathlib import Path

import pytest

JOURNAL = Path("journal.json").resolve()
STATE = json.loads(JOURNAL.read_text())


def name(node_id: str) -> str:
    """The test's name without the device's, which pyopencl puts among the parameters."""
    return re.sub(r"<context factory for .*>>|<pyopencl\..*>", "device", node_id.partition("::")[2])


def record(node_id: str, status: str) -> None:
    STATE["statuses"][name(node_id)] = status
    JOURNAL.write_text(json.dumps(STATE))


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    wanted = {name(item.nodeid) for item in items} - set(STATE["statuses"])
    # A crash at exit may be the work of any test.
    if STATE["only"] and "exit" not in STATE["only"]:
        wanted &= set(STATE["only"])
    items[:] = [item for item in items if name(item.nodeid) in wanted]


def pytest_runtest_logstart(nodeid: str) -> None:
    record(nodeid, "fail")


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    if report.when == "call" or not report.passed:
        record(report.nodeid, "pass" if report.passed else "skip" if report.skipped else "fail")


def pytest_sessionfinish(session: pytest.Session) -> None:
    print("\nall tests run", flush=True)
    # Failures are in the journal. That leaves the exit status to tell of a crash at exit.
    session.exitstatus = pytest.ExitCode.OK
