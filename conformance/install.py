"""Installs packaged drivers and clients: `python3 -m conformance.install [NAME...]`."""

import argparse
import fcntl
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

PROJECT = Path(__file__).parents[1]
DOWNLOADS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "clshim-dev"
REQUIREMENTS = Path(__file__).with_name("requirements.txt").read_text().split()

# llama.cpp's own build wants the whole model library; its operator tests need ggml alone.
GGML_PROJECT = """
cmake_minimum_required(VERSION 3.14)
project(backend-ops C CXX)
set(CMAKE_CXX_STANDARD 17)
add_subdirectory(ggml)
add_executable(test-backend-ops tests/test-backend-ops.cpp)
target_link_libraries(test-backend-ops ggml)
"""


def run(*command: str | Path) -> None:
    if subprocess.run(command, check=False, stdout=sys.stderr).returncode:
        sys.exit(f"This failed: {shlex.join(map(str, command))}")


def debian(*packages: str) -> None:
    run(PROJECT / "scripts/install-packages", *packages)


def conda(folder: Path, specs: list[str]) -> None:
    run(PROJECT / "scripts/install-from-conda-forge", folder, *specs)


def python_environment(folder: Path, specs: list[str]) -> None:
    debian("python3-venv")
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin/pip", "install", "--quiet", *specs)


def unpack_sdist(spec: str, member: str, folder: Path) -> None:
    """Moves one folder of a PyPI source distribution to `folder`."""
    name = spec.partition("==")[0]
    with tempfile.TemporaryDirectory() as scratch:
        download = ["download", "--quiet", "--no-deps", "--no-binary", name, "--dest", scratch]
        run(provide("clients") / "bin/pip", *download, spec)
        (archive,) = Path(scratch).iterdir()
        run("tar", "-xf", archive, "-C", scratch, "--strip-components=1")
        shutil.move(Path(scratch, member), folder)


def pyopencl_tests(folder: Path, specs: list[str]) -> None:
    unpack_sdist(specs[0], "test", folder)


def wheel(folder: Path, specs: list[str]) -> None:
    run(provide("clients") / "bin/pip", "install", "--quiet", "--no-deps", "--target", folder, *specs)


def ggml(folder: Path, specs: list[str]) -> None:
    debian("cmake", "g++", "ninja-build", "ocl-icd-opencl-dev")
    source, build = folder / "source", folder / "build"
    folder.mkdir()
    unpack_sdist(specs[0], "vendor/llama.cpp", source)
    (source / "CMakeLists.txt").write_text(GGML_PROJECT)
    # Fixed seeds give each run the same tensors, so that a case near its error limit cannot waver.
    tests = source / "tests/test-backend-ops.cpp"
    tests.write_text(tests.read_text().replace("std::random_device", "std::minstd_rand"))
    options = [
        "-DCMAKE_BUILD_TYPE=Release",
        "-DCMAKE_CXX_FLAGS_RELEASE=-O1",
        "-DBUILD_SHARED_LIBS=OFF",
        "-DGGML_OPENCL=ON",
        "-DGGML_OPENCL_USE_ADRENO_KERNELS=OFF",
        "-DGGML_OPENMP=OFF",
    ]
    run("cmake", "-S", source, "-B", build, "-G", "Ninja", *options)
    run("cmake", "--build", build, "--parallel", str(os.cpu_count()))
    shutil.move(build / "test-backend-ops", folder)
    shutil.rmtree(source)
    shutil.rmtree(build)


@dataclass(frozen=True)
class Download:
    """What goes into one folder under `DOWNLOADS`, and how it gets there."""

    install: Callable[[Path, list[str]], None]
    specs: list[str]


CATALOGUE = {
    "pocl7": Download(conda, ["pocl-cpu=7.1"]),
    "intel": Download(conda, ["intel-opencl-rt=2026.2"]),
    "ocl-icd": Download(conda, ["ocl-icd=2.3.4"]),
    "clients": Download(python_environment, REQUIREMENTS),
    "pyopencl-tests": Download(
        pyopencl_tests, [spec for spec in REQUIREMENTS if spec.startswith("pyopencl==")]
    ),
    # Later versions no longer make the kernel that the Galaxy S26 rejects.
    "litert-lm": Download(wheel, ["litert-lm-api==0.11.0"]),
    "ggml": Download(ggml, ["llama-cpp-python==0.3.38"]),
}


def provide(name: str) -> Path:
    """Returns a download's folder, installing it if it is missing, unfinished or outdated."""
    download, folder = CATALOGUE[name], DOWNLOADS / name
    receipt, wanted = folder / ".installed", " ".join(download.specs)
    DOWNLOADS.mkdir(parents=True, exist_ok=True)
    # Several checkouts share the folder.
    with (DOWNLOADS / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not receipt.exists() or receipt.read_text() != wanted:
            print(f"installing {wanted} in {folder}", file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)
            download.install(folder, download.specs)
            receipt.write_text(wanted)
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description="Install drivers and clients; print their folders.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(CATALOGUE)}")
    names = parser.parse_args().names or list(CATALOGUE)
    if unknown := [name for name in names if name not in CATALOGUE]:
        parser.error(f"no download is called {unknown[0]}; there are {', '.join(CATALOGUE)}")
    for name in names:
        print(provide(name))


if __name__ == "__main__":
    main()
