"""What the run prints: a line for each comparison, then a table of counts."""

from collections import defaultdict

from .comparison import Comparison
from .modes import THROUGH_CLSHIM
from .results import count, gained, passes
from .runner import folder_of


def describe(comparison: Comparison) -> str:
    run, before, after = comparison.run, comparison.before, comparison.after
    heading = f"{'FAIL' if comparison.failed else 'ok':4}  {run!s:38}"
    if comparison.invalid:
        return f"{heading}{comparison.invalid}; see {folder_of(run).parents[1]}"
    against = f"{run.reference.driver.name} {run.reference.mode.name}"
    lines = [f"{heading}{passes(after):4} of {count(after):<4} ({against}: {passes(before)})"]
    kinds = {
        "differs": comparison.differing,
        "flaky": comparison.flaky,
        "gained": gained(before, after) - comparison.differing - comparison.flaky,
    }
    for kind, tests in kinds.items():
        for test in sorted(tests):
            old, new = (results.get(test, "not run") for results in (before, after))
            lines.append(f"        {kind}: {test}: {old} -> {new}")
    lines += [f"        crashed or hung: {death}" for death in sorted(comparison.deaths)]
    if comparison.failed:
        lines.append(f"        see {folder_of(run) / 'log'}")
    return "\n".join(lines)


def table(comparisons: list[Comparison]) -> str:
    """The tests that passed, in Markdown, with a row for each client and driver."""
    used = {comparison.run.mode for comparison in comparisons}
    modes = [mode.name for mode in THROUGH_CLSHIM if mode in used]
    rows = [["Client", "Driver", "Tests", "Reference", *modes], ["---"] * (4 + len(modes))]
    by_row: dict[tuple[str, str], dict[str, Comparison]] = defaultdict(dict)
    for comparison in comparisons:
        run = comparison.run
        by_row[run.client.name, run.driver.name][run.mode.name] = comparison
    for names, by_mode in by_row.items():
        reference = next(iter(by_mode.values())).before
        cells = [str(passes(by_mode[mode].after)) if mode in by_mode else "" for mode in modes]
        rows.append([*names, str(count(reference)), str(passes(reference)), *cells])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
