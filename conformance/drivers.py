"""The drivers: where each one is, and what it needs in its environment."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path

from .install import DOWNLOADS, PROJECT
from .session import Environment

TARGET = PROJECT / (os.environ.get("CARGO_TARGET_DIR") or "target")


@dataclass(frozen=True)
class Driver:
    name: str
    library: str | Path
    package: str | None = None
    download: str | None = None
    variables: Environment = field(default_factory=dict, compare=False)
    preload: tuple[Path, ...] = ()
    beneath: "Driver | None" = None
    own_compiler: bool = False
    """It is not compared with the driver beneath it, but with itself as the client's `libOpenCL.so`."""

    @property
    def real(self) -> "Driver":
        """The driver that does the work, and that ocl-icd can use without clshim."""
        return self.beneath or self

    @property
    def saves_at_second_start(self) -> bool:
        return self.real.name.startswith("pocl") and not self.own_compiler


def adreno_like(name: str, library: str, beneath: Driver) -> Driver:
    """The test driver that breaks the ICD rules, in front of a real one."""
    variables = beneath.variables | {"ADRENO_BENEATH": str(beneath.library)}
    path = TARGET / "drivers/examples" / library
    return Driver(name, path, variables=variables, preload=beneath.preload, beneath=beneath)


POCL3 = Driver("pocl3", "libpocl.so.2", package="pocl-opencl-icd")
POCL7 = Driver("pocl7", DOWNLOADS / "pocl7/lib/libpocl.so.2", download="pocl7")
RUSTICL = Driver(
    "rusticl",
    "libRusticlOpenCL.so.1",
    package="mesa-opencl-icd",
    variables={"RUSTICL_ENABLE": "llvmpipe"},
)
CLOVER = Driver("clover", "libMesaOpenCL.so.1", package="mesa-opencl-icd", variables={"LP_CL": "1"})
OCLGRIND = Driver("oclgrind", "/usr/lib/oclgrind/liboclgrind-rt-icd.so", package="oclgrind")
INTEL = Driver(
    "intel",
    DOWNLOADS / "intel/lib/intel-ocl-cpu/libintelocl.so",
    download="intel",
    # It shows no platform once the system's older C++ library is loaded.
    preload=(DOWNLOADS / "intel/lib/libstdc++.so.6",),
)
ADRENO = adreno_like("adreno", "libadreno.so", POCL3)
ADRENO_ON_OCLGRIND = adreno_like("adreno-on-oclgrind", "libadreno.so", OCLGRIND)
ADRENO_ON_INTEL = adreno_like("adreno-on-intel", "libadreno.so", INTEL)
ADRENO_2_0_ON_INTEL = adreno_like("adreno-2.0-on-intel", "libadreno_2_0.so", INTEL)
# Real Clspv, whose SPIR-V lavapipe executes, under the names of the Galaxy S26's GPU.
ANGLE = Driver(
    "angle",
    TARGET / "drivers/examples/libangle.so",
    variables={
        "ANGLE_TOOLS": str(DOWNLOADS.parent),
        "ADRENO_DEVICE_NAME": "Samsung Xclipse 960",
        "ADRENO_DEVICE_VENDOR": "Samsung Electronics Co., Ltd.",
        "ADRENO_DEVICE_TYPE": "gpu",
        "ADRENO_ADD_EXTENSIONS": "cl_khr_integer_dot_product",
    },
    beneath=POCL3,
    own_compiler=True,
)
# clshim cannot tell from this name that the compiler is Clspv.
ANGLE_AS_SAMSUNG = replace(
    ANGLE,
    name="angle-as-samsung",
    variables=ANGLE.variables | {"ADRENO_PLATFORM_NAME": "Samsung Mobile GPU Platform"},
)
