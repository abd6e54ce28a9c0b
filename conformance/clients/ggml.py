"""llama.cpp's `test-backend-ops`, which compares ggml's OpenCL backend with its CPU backend."""

import re

from ..install import provide
from ..results import EXIT, FAIL, PASS, SKIP, Results, verdict
from ..session import Session

VARIABLES = {
    # ggml takes only devices whose name it knows, and Intel's runtime cannot build exp(half)
    # under the option. So ggml needs clshim to run on that driver at all.
    "CLSHIM_DEVICE_NAME": "Intel CPU",
    "CLSHIM_DROP_OPTIONS": "-cl-fast-relaxed-math",
    "GGML_OPENCL_KERNEL_CACHE_DIR": "0",
    # Resolve every symbol at the start, as Android does.
    "LD_BIND_NOW": "1",
}
OPERATORS = "ADD,MUL,SCALE,CPY,GET_ROWS,RMS_NORM,ROPE,SOFT_MAX,MUL_MAT"
CASE = re.compile(r"  ([A-Z_]+\(.*?\)): .*?(OK|FAIL|not supported)")
WORDS = {"OK": PASS, "FAIL": FAIL, "not supported": SKIP}


def run(session: Session, only: set[str] | None) -> Results:
    cases = ",".join(sorted(only)) if only and EXIT not in only else OPERATORS
    program = provide("ggml") / "test-backend-ops"
    output = session.run(program, "-b", "GPUOpenCL", "-o", cases, variables=VARIABLES, limit=1800)
    text = re.sub(r"\x1b\[[\d;]+m", "", output.stdout)
    # The exit status is that of the worst case, so it is the summary that tells of a clean end.
    ending = {EXIT: verdict("backends passed" in text)}
    return {case: WORDS[word] for case, word in CASE.findall(text)} | ending
