"""CLBlast's AXPY tests, which compare each case with a CPU BLAS in every precision."""

import re

from ..results import EXIT, FAIL, PASS, SKIP, Results, verdict
from ..session import Session

# One mark is printed for each case, in a fixed order.
MARKS = {":": PASS, ".": PASS, "X": FAIL, "/": FAIL, "\\": FAIL, "o": SKIP, "-": SKIP}


def run(session: Session, _only: set[str] | None) -> Results:
    output = session.run("clblast_test_xaxpy", "-q")
    text = re.sub(r"\x1b\[\d+m", "", output.stdout)
    results = {EXIT: verdict(output.succeeded)}
    for section in text.split("* Starting tests for the '")[1:]:
        routine = section.partition("'")[0]
        marks = "".join(re.findall(r"^   ([:.X/\\o-]+)$", section, re.MULTILINE))
        results |= {f"{routine}/{index}": MARKS[mark] for index, mark in enumerate(marks)}
    return results
