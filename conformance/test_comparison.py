"""Checks that a comparison can fail, with clients that play back a script."""

import sys
import unittest
from collections.abc import Iterable
from itertools import chain, repeat
from pathlib import Path
from tempfile import TemporaryDirectory

from .clients import Client
from .comparison import REPEATS, Comparison, compare
from .drivers import INTEL
from .matrix import Run
from .modes import ICD, ICD_MISPREDICTED, ICD_WARM, Mode
from .results import EXIT, FAIL, PASS, SKIP, Result, Results, Status
from .runner import Runner
from .session import Session

SERVED = 'clshim: "/lib/libintelocl.so": handles are wrapped'
GOOD = {"steady": PASS, "test": PASS}
BAD = {"steady": PASS, "test": FAIL}
CRASHED = dict(BAD)


def play(
    without: Iterable[Results],
    through: Iterable[Results],
    log: str = SERVED,
    mode: Mode = ICD,
    cured: tuple[str, ...] = (),
) -> Comparison:
    """Compares a client that gives these results in turn, without clshim and through it."""
    scripts = {False: iter(without), True: iter(through)}

    def run(session: Session, _only: set[str] | None) -> Results:
        clshim = "CLSHIM_DRIVER" in session.environment
        session.run("sh", "-c", 'echo "$0" >&2', log if clshim else "")
        results = next(scripts[clshim])
        if results is CRASHED:
            session.run("sh", "-c", "kill -SEGV $$")
        return results

    return compare(Run(Client("scripted", run, cured=cured), INTEL, mode), Runner(Path(sys.executable)))


class Comparisons(unittest.TestCase):
    def test_a_failure_on_both_sides_is_the_drivers(self) -> None:
        self.assertFalse(play([BAD], [BAD]).failed)

    def test_a_cure_must_fail_without_clshim_and_pass_with_it(self) -> None:
        for without, through, failed in [(BAD, GOOD, False), (BAD, BAD, True), (GOOD, GOOD, True)]:
            self.assertEqual(play([without], [through], cured=("test",)).failed, failed)

    def test_every_kind_of_loss_fails(self) -> None:
        for after in ({"test": FAIL}, {"test": SKIP}, {"test": Result(Status.PASS, "other")}, {}):
            comparison = play(repeat(GOOD), repeat({"steady": PASS} | after))
            self.assertEqual((comparison.failed, comparison.differing), (True, {"test"}))

    def test_a_loss_that_comes_and_goes_fails(self) -> None:
        self.assertEqual(play(repeat(GOOD), [BAD, GOOD, GOOD, BAD]).differing, {"test"})

    def test_a_loss_that_never_returns_is_a_flake(self) -> None:
        comparison = play([GOOD], chain([BAD], repeat(GOOD)))
        self.assertEqual((comparison.failed, comparison.flaky), (False, {"test"}))

    def test_a_test_that_wavers_without_clshim_is_a_flake(self) -> None:
        comparison = play([GOOD, GOOD, BAD], repeat(BAD))
        self.assertEqual((comparison.failed, comparison.flaky), (False, {"test"}))

    def test_a_crash_that_never_returns_fails(self) -> None:
        comparison = play(repeat(GOOD), chain([CRASHED], repeat(GOOD)))
        self.assertEqual((comparison.failed, comparison.deaths), (True, {"sh -c 'kill -SEGV $$'"}))

    def test_a_crash_in_a_test_that_only_failed_without_clshim_fails(self) -> None:
        self.assertTrue(play([BAD], [CRASHED]).failed)

    def test_a_crash_that_the_driver_has_at_times_is_the_drivers(self) -> None:
        self.assertFalse(play([GOOD, GOOD, CRASHED], chain([CRASHED], repeat(GOOD))).failed)

    def test_a_hang_counts_as_a_crash(self) -> None:
        with TemporaryDirectory() as folder:
            session = Session({}, Path(folder))
            session.run("/bin/sleep", "60", limit=0)
        self.assertEqual(session.deaths, ["sleep 60"])

    def test_a_client_that_ran_no_test_fails(self) -> None:
        self.assertIn("passed no test", str(play([{EXIT: PASS}], [{EXIT: PASS}]).invalid))

    def test_a_run_that_clshim_did_not_serve_as_asked_fails(self) -> None:
        for log in ("", SERVED.replace("wrapped", "passed through"), SERVED.replace("intel", "other")):
            self.assertIn("clshim served", str(play([GOOD], [GOOD], log).invalid))

    def test_a_warm_run_without_a_hit_fails(self) -> None:
        self.assertIn("from the cache", str(play([], repeat(GOOD), mode=ICD_WARM).invalid))

    def test_a_mispredicted_run_that_needs_no_deferred_program_fails(self) -> None:
        comparison = play([], repeat(GOOD), f"{SERVED} clshim: cache: hit", ICD_MISPREDICTED)
        self.assertIn("deferred and then needed", str(comparison.invalid))

    def test_a_warm_run_may_not_gain_a_test(self) -> None:
        cold_then_warm = [BAD, GOOD, GOOD, *[BAD] * REPEATS]
        comparison = play([], cold_then_warm, f"{SERVED} clshim: cache: hit", ICD_WARM)
        self.assertEqual(comparison.differing, {"test"})
