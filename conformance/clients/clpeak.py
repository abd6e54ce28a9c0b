"""clpeak's launch-latency run, which works with profiling events. Its figure is not compared."""

import re

from ..results import Results, verdict
from ..session import Session


def run(session: Session, _only: set[str] | None) -> Results:
    output = session.run("clpeak", "--kernel-latency")
    measured = re.search(r"Kernel launch latency : \d", output.stdout) is not None
    return {"kernel-latency": verdict(output.succeeded and measured)}
