"""The clients: real programs, each of which gives a result for each of its tests."""

from collections.abc import Callable
from dataclasses import dataclass

from ..results import Results
from ..session import Session
from . import clblast, clinfo, clpeak, ffmpeg, ggml, piglit, python


@dataclass(frozen=True)
class Client:
    name: str
    run: Callable[[Session, set[str] | None], Results]
    """Runs at least the tests named, or all."""
    package: str | None = None
    downloads: tuple[str, ...] = ()
    cured: tuple[str, ...] = ()
    """Tests that must fail without clshim and pass with it."""


PIGLIT = Client("piglit", piglit.run, package="piglit")
CLINFO = Client("clinfo", clinfo.run, package="clinfo")
CLBLAST = Client("clblast", clblast.run, package="clblast-tests")
CLPEAK = Client("clpeak", clpeak.run, package="clpeak")
FFMPEG = Client("ffmpeg", ffmpeg.run, package="ffmpeg")
PYOPENCL = Client("pyopencl", python.pyopencl, downloads=("clients", "pyopencl-tests"))
OPENCV = Client("opencv", python.opencv, downloads=("clients",))
TINYGRAD = Client("tinygrad", python.tinygrad, downloads=("clients",))
LITERT = Client("litert", python.litert, downloads=("clients",))
LITERT_LM = Client(
    "litert-lm",
    python.litert_lm,
    downloads=("clients", "litert-lm"),
    cured=("test_floats_in_8_bits", "test_halves_in_8_bits"),
)
GGML = Client("ggml", ggml.run, downloads=("ggml",))
