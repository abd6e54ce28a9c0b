"""piglit's `api` and `custom` programs. A program and each of its subtests count as tests."""

import json
import re
from pathlib import Path
from sysconfig import get_config_var

from ..results import FAIL, PASS, SKIP, Results
from ..session import Session

PROGRAMS = Path("/usr/lib", get_config_var("MULTIARCH"), "piglit/bin")
WORDS = {"pass": PASS, "warn": PASS, "skip": SKIP, "fail": FAIL}


def run(session: Session, only: set[str] | None) -> Results:
    programs = {path.name for kind in ("api", "custom") for path in PROGRAMS.glob(f"cl-{kind}-*")}
    if only is not None:
        programs &= {name.partition("/")[0] for name in only}
    results: Results = {}
    for program in sorted(programs):
        output = session.run(PROGRAMS / program, limit=120)
        results[program] = FAIL
        for report in map(json.loads, re.findall(r"^PIGLIT: (.*)$", output.stdout, re.MULTILINE)):
            for subtest, word in report.get("subtest", {}).items():
                results[f"{program}/{subtest}"] = WORDS[word]
            # A crash at exit comes after the report.
            if "result" in report and output.succeeded:
                results[program] = WORDS[report["result"]]
    return results
