"""FFmpeg's OpenCL filters, on a generated clip. Each is a test, whose pixels must stay the same."""

from ..results import FAIL, Result, Results, Status
from ..session import Session

FILTERS = ("avgblur_opencl=2", "sobel_opencl", "unsharp_opencl", "transpose_opencl=1", "erosion_opencl")


def checksum(session: Session, opencl_filter: str) -> Result:
    output = session.run(
        *("ffmpeg", "-loglevel", "error", "-init_hw_device", "opencl=:0.0"),
        *("-f", "lavfi", "-i", "testsrc=size=64x64:duration=0.1"),
        *("-filter:v", f"format=yuv420p,hwupload,{opencl_filter},hwdownload,format=yuv420p"),
        *("-f", "md5", "-"),
    )
    return Result(Status.PASS, output.stdout.strip()) if output.succeeded else FAIL


def run(session: Session, only: set[str] | None) -> Results:
    return {name: checksum(session, name) for name in FILTERS if only is None or name in only}
