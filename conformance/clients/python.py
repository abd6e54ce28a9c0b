"""Clients that are run by pytest: pyopencl's own tests, and ours of OpenCV, tinygrad and LiteRT."""

import json
from pathlib import Path

from ..install import provide
from ..results import EXIT, Result, Results, Status, verdict
from ..session import Session

PROGRAMS = Path(__file__).parents[1] / "programs"


def pytest(session: Session, only: set[str] | None, tests: Path, **variables: str) -> Results:
    """Runs a test file to its end, starting it again after each test that crashes the process."""
    journal = session.folder / "journal.json"
    journal.write_text(json.dumps({"only": only and sorted(only), "statuses": {}}))
    command = ["-B", "-m", "pytest", "-q", "--tb=short", "--capture=no", "-p", "no:cacheprovider"]
    command += ["-p", "journal", f"--rootdir={tests.parent}", str(tests)]
    statuses: dict[str, str] = {}
    while True:
        python = provide("clients") / "bin/python"
        output = session.run(python, *command, variables=variables | {"PYTHONPATH": str(PROGRAMS)})
        earlier, statuses = statuses, json.loads(journal.read_text())["statuses"]
        is_over = "all tests run" in output.stdout or statuses == earlier
        if output.died:
            session.deaths[-1] = EXIT if is_over else list(statuses)[-1]
        if is_over:
            break
    results = {name: Result(Status(word)) for name, word in statuses.items()}
    return results | {EXIT: verdict(output.succeeded)}


# Each client's own program cache is off, so that its builds reach the driver.


def pyopencl(session: Session, only: set[str] | None) -> Results:
    tests = provide("pyopencl-tests") / "test_wrapper.py"
    return pytest(session, only, tests, PYOPENCL_NO_CACHE="1", PYOPENCL_CTX="0")


def opencv(session: Session, only: set[str] | None) -> Results:
    variables = {"OPENCV_OPENCL_DEVICE": ":CPU|GPU:0", "OPENCV_OPENCL_CACHE_ENABLE": "0"}
    return pytest(session, only, PROGRAMS / "opencv_filters.py", **variables)


def tinygrad(session: Session, only: set[str] | None) -> Results:
    return pytest(session, only, PROGRAMS / "tinygrad_tensors.py", DEV="CL", CACHELEVEL="0")


def litert(session: Session, only: set[str] | None) -> Results:
    return pytest(session, only, PROGRAMS / "litert_buffers.py")


def litert_lm(session: Session, only: set[str] | None) -> Results:
    library = provide("litert-lm") / "litert_lm/liblitert-lm.so"
    return pytest(session, only, PROGRAMS / "litert_lm_delegate.py", LITERT_LM=str(library))
