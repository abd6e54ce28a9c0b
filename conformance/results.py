"""What a client's tests gave, and how two runs differ."""

from dataclasses import dataclass
from enum import Enum


class Status(Enum):
    PASS = "pass"
    FAIL = "fail"
    SKIP = "skip"


@dataclass(frozen=True)
class Result:
    status: Status
    answer: str = ""
    """What the test saw, where passing is not enough and both runs must see the same."""

    @property
    def passed(self) -> bool:
        return self.status is Status.PASS

    def __str__(self) -> str:
        return f"{self.status.value} ({self.answer})" if self.answer else self.status.value


Results = dict[str, Result]

PASS, FAIL, SKIP = Result(Status.PASS), Result(Status.FAIL), Result(Status.SKIP)

EXIT = "exit"
"""Whether the client's process ended well. It is compared like a test, but not counted as one."""


def verdict(passed: bool) -> Result:
    return PASS if passed else FAIL


def count(results: Results) -> int:
    return len(results.keys() - {EXIT})


def passes(results: Results) -> int:
    return sum(result.passed for name, result in results.items() if name != EXIT)


def lost(before: Results, after: Results) -> set[str]:
    """The tests that passed before, and now fail, are skipped, never ran or answer otherwise."""
    return {name for name, result in before.items() if result.passed and after.get(name) != result}


def gained(before: Results, after: Results) -> set[str]:
    """The tests that pass now, and did not before."""
    return {name for name in lost(after, before) if not before.get(name, FAIL).passed}
