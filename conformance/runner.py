"""Carries out runs, and makes sure that each one was what it claims to be."""

import json
import re
from collections import Counter, defaultdict
from pathlib import Path
from shutil import rmtree

from .drivers import TARGET
from .history import forget_uses
from .matrix import Run
from .modes import environment
from .results import Results, passes
from .session import Session

RUNS = TARGET / "conformance/runs"


class InvalidRunError(Exception):
    """A run that proves nothing, whatever its tests gave."""


def folder_of(run: Run) -> Path:
    return RUNS / run.client.name / run.driver.name / run.mode.name


def check_path(run: Run, session: Session) -> None:
    """Reads from clshim's log whether it served the run, on that driver and in that way."""
    log = "".join(output.stderr for output in session.outputs)
    served = re.findall(r'clshim: "(.*)": handles are (wrapped|passed through)', log)
    seen = {(Path(library).name, handles) for library, handles in served}
    handles = "wrapped" if run.mode.wrapped else "passed through"
    expected = {(Path(run.driver.library).name, handles)} if run.mode.clshim else set()
    if seen != expected:
        raise InvalidRunError(
            f"in {run}, clshim served {sorted(seen) or 'nothing'}, not {sorted(expected) or 'nothing'}"
        )
    if run.mode.traced:
        events = json.loads(Path(session.environment["CLSHIM_TRACE"]).read_text())["traceEvents"]
        if not any(event["name"] == "clGetDeviceIDs" for event in events):
            raise InvalidRunError(f"in {run}, the trace has no calls")
    if run.mode.mispredicted:
        if "is needed after all" not in log:
            raise InvalidRunError(f"in {run}, no program was deferred and then needed")
    elif run.mode.cold and "clshim: cache: hit" not in log:
        raise InvalidRunError(f"in {run}, no program came from the cache")


class Runner:
    """Remembers whole runs, so that one reference serves every mode."""

    def __init__(self, clshim: Path) -> None:
        self.clshim = clshim
        self.known: dict[Run, Results] = {}
        self.repeats: Counter[Run] = Counter()
        self.sessions: dict[Run, list[Session]] = defaultdict(list)

    def deaths(self, run: Run) -> set[str]:
        """What has crashed or hung in any attempt at the run."""
        return {death for session in self.sessions[run] for death in session.deaths}

    def whole(self, run: Run) -> Results:
        if run not in self.known:
            rmtree(folder_of(run), ignore_errors=True)
            folder_of(run).mkdir(parents=True)
            if run.mode.cold and not run.mode.mispredicted and run.driver.saves_at_second_start:
                run.client.run(self.session(run, folder_of(run) / "second-start"), None)
            session = self.session(run, folder_of(run))
            results = run.client.run(session, None)
            if not passes(results):
                raise InvalidRunError(f"{run} passed no test")
            check_path(run, session)
            self.known[run] = results
        return self.known[run]

    def again(self, run: Run, tests: set[str]) -> Results:
        self.repeats[run] += 1
        folder = folder_of(run) / f"again-{self.repeats[run]}"
        return run.client.run(self.session(run, folder), tests)

    def session(self, run: Run, folder: Path) -> Session:
        folder.mkdir(parents=True, exist_ok=True)
        variables = environment(run.mode, run.driver, self.clshim, folder)
        cache = (folder_of(run.reference) if run.mode.cold else folder) / "cache"
        if run.mode.mispredicted:
            forget_uses(cache)
        self.sessions[run].append(Session(variables | {"CLSHIM_CACHE": str(cache)}, folder))
        return self.sessions[run][-1]
