"""clinfo. Each property and each extension is a test, whose answer must stay the same."""

import re

from ..results import EXIT, FAIL, Result, Results, Status, verdict
from ..session import Session

PROPERTY = re.compile(r"^(?:\[\w*/[\d*]+\])?\s*(#?[A-Z][A-Z_\d]+(?: \S+)?)  +(.*)$", re.MULTILINE)
LISTS = ("_EXTENSIONS", "_EXTENSIONS_WITH_VERSION")
# The loader's description of itself, and the terms on which it takes a driver, are clshim's to change.
ABOUT_LOADING = re.compile(r"^CL_ICDL_|_ICD_SUFFIX_|/cl_khr_icd")
# How clinfo reports a failed query, and how it and the dynamic linker warn.
FAILED_QUERY = re.compile(r"<.*(error|size mismatch).*>")
WARNING = re.compile(r"NOTE:|WARNING|no version information")


def properties(text: str) -> Results:
    results: Results = {}
    for name, value in PROPERTY.findall(text):
        if FAILED_QUERY.search(value):
            results[name] = FAIL
        elif name.endswith(LISTS):
            for extension, _, version in (word.partition(":") for word in value.split()):
                results[f"{name}/{extension}"] = Result(Status.PASS, version)
        else:
            results[name] = Result(Status.PASS, value.strip())
    return {name: result for name, result in results.items() if not ABOUT_LOADING.search(name)}


def null_platform_calls(text: str) -> Results:
    """The section in which clinfo passes a NULL platform, which the loader must fill in."""
    # An answer may end in the platform's ICD suffix, in brackets.
    calls = re.findall(r"^  (cl\w+\(NULL.*?)  +(.*?)(?: \[\w+\])?$", text, re.MULTILINE)
    return {call: Result(Status.PASS, answer) for call, answer in calls}


def run(session: Session, _only: set[str] | None) -> Results:
    raw, prose = session.run("clinfo", "--raw"), session.run("clinfo")
    results = properties(raw.stdout) | null_platform_calls(prose.stdout)
    if "CL_DEVICE_NAME" not in results:
        return {}
    results[EXIT] = verdict(raw.succeeded and prose.succeeded)
    results["no warning"] = verdict(not WARNING.search(prose.stdout + prose.stderr))
    return results
