"""Compares a run with its reference, and tells a flake from a loss."""

from dataclasses import dataclass, field

from .matrix import Run
from .results import Results, gained, lost
from .runner import InvalidRunError, Runner

REPEATS = 3


@dataclass
class Comparison:
    run: Run
    before: Results = field(default_factory=dict)
    after: Results = field(default_factory=dict)
    differing: set[str] = field(default_factory=set)
    flaky: set[str] = field(default_factory=set)
    deaths: set[str] = field(default_factory=set)
    """What crashed or hung, even once, and never did in the reference."""
    invalid: str | None = None

    @property
    def failed(self) -> bool:
        return bool(self.differing or self.deaths or self.invalid)


def compare(run: Run, runner: Runner) -> Comparison:
    try:
        before, after = runner.whole(run.reference), runner.whole(run)
    except InvalidRunError as error:
        return Comparison(run, invalid=str(error))
    suspects = lost(before, after) | (gained(before, after) if run.exact else set())
    differing = confirmed(suspects, run, runner)
    uncured = set() if run.exact else set(run.client.cured) - gained(before, after)
    deaths = own_deaths(suspects, run, runner)
    return Comparison(run, before, after, differing | uncured, suspects - differing, deaths)


def own_deaths(suspects: set[str], run: Run, runner: Runner) -> set[str]:
    """A crash is no flake. It is excused only if the reference, given a few more tries, has it too."""
    for _ in range(REPEATS):
        if suspects and runner.deaths(run) - runner.deaths(run.reference):
            runner.again(run.reference, suspects)
    return runner.deaths(run) - runner.deaths(run.reference)


def confirmed(suspects: set[str], run: Run, runner: Runner) -> set[str]:
    """The suspects that differ again at least once, while the reference never wavers on them."""
    before = runner.whole(run.reference)

    def unlike_before(repeated: Run, tests: set[str]) -> set[str]:
        results = runner.again(repeated, tests) if tests else {}
        return {test for test in tests if results.get(test) != before.get(test)}

    differing: set[str] = set()
    for _ in range(REPEATS):
        differing |= unlike_before(run, suspects - differing)
    for _ in range(REPEATS):
        differing -= unlike_before(run.reference, differing)
    return differing
