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
# A sample that a CPU gets through quickly: no dimension over 999, and the smallest matrix products
# of the types in which models are usually shipped.
PARAMETERS = (
    r"^(?!type_a=|.*[=\[,]\d{4,}[,\]])"
    r"|^type_a=(f32|f16|q4_0|q8_0|q4_K|q6_K|mxfp4),.*m=16,n=[19],k=256,"
)
CASE = re.compile(r"  ([A-Z_]+\(.*?\)): .*?(OK|FAIL|not supported)")
WORDS = {"OK": PASS, "FAIL": FAIL, "not supported": SKIP}


def run(session: Session, only: set[str] | None) -> Results:
    operators = ",".join(sorted(only)) if only and EXIT not in only else OPERATORS
    program = provide("ggml") / "test-backend-ops"
    output = session.run(
        program, "-b", "GPUOpenCL", "-o", operators, "-p", PARAMETERS, variables=VARIABLES, limit=1800
    )
    text = re.sub(r"\x1b\[[\d;]+m", "", output.stdout)
    # The exit status is that of the worst case, so it is the summary that tells of a clean end.
    ending = {EXIT: verdict("backends passed" in text)}
    return {case: WORDS[word] for case, word in CASE.findall(text)} | ending
