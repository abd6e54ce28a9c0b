"""Which client runs on which driver in which mode, and what each run is compared with."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import product

from . import clients, drivers, modes
from .clients import Client
from .drivers import Driver
from .modes import Mode


@dataclass(frozen=True)
class Run:
    client: Client
    driver: Driver
    mode: Mode

    def __str__(self) -> str:
        return f"{self.client.name} {self.driver.name} {self.mode.name}"

    @property
    def reference(self) -> "Run":
        """The run whose results this one must keep."""
        if self.mode.cold:
            return replace(self, mode=self.mode.cold)
        if self.driver.own_compiler:
            return replace(self, mode=modes.BARE)
        # ggml cannot run on Intel's runtime without two of clshim's settings.
        mode = modes.PRIVATE if self.client is clients.GGML else modes.PLAIN
        return Run(self.client, self.driver.real, mode)

    @property
    def exact(self) -> bool:
        """Whether a test that starts to pass is a fault too, as it is if clshim serves both runs."""
        return self.reference.mode.clshim


def runs(who: Iterable[Client], where: Iterable[Driver], how: Iterable[Mode]) -> list[Run]:
    return [Run(*choice) for choice in product(who, where, how)]


SIX = [drivers.POCL3, drivers.POCL7, drivers.RUSTICL, drivers.OCLGRIND, drivers.INTEL, drivers.ADRENO]
WRAPPING = [modes.WRAPPED, modes.ICD, modes.ICD_2_3_4]
ICD_LATER = [modes.ICD_WARM, modes.ICD_MISPREDICTED]
LATER = [modes.PRELOADED_WARM, modes.PRELOADED_MISPREDICTED, *ICD_LATER]


def six_but(*left_out: Driver) -> list[Driver]:
    return [driver for driver in SIX if driver not in left_out]


# A preload does not reach a client that opens the loader by name, and the library path does not
# reach pyopencl, whose wheel brings a loader under another name.
FULL = [
    # First, because it takes longest.
    *runs([clients.GGML], [drivers.ADRENO_ON_INTEL], [modes.ICD, *ICD_LATER]),
    Run(clients.GGML, drivers.ADRENO_2_0_ON_INTEL, modes.PRIVATE),
    *runs([clients.CLINFO], SIX, [modes.PRELOADED, modes.PRIVATE, *WRAPPING]),
    *runs([clients.PIGLIT], SIX, [modes.PRELOADED, modes.PRIVATE, *WRAPPING]),
    *runs([clients.PYOPENCL], SIX, [modes.PRELOADED, *WRAPPING]),
    *runs([clients.CLBLAST, clients.OPENCV], SIX, [modes.PRIVATE, *WRAPPING]),
    *runs([clients.FFMPEG], SIX, [modes.PRELOADED, modes.ICD]),
    # A real OpenCL 1.1 driver, on which clshim emulates most. Its compiler is too fragile for the others.
    *runs([clients.CLINFO, clients.PIGLIT], [drivers.CLOVER], [modes.PRELOADED, *WRAPPING]),
    # tinygrad does not work on this rusticl, with or without clshim.
    *runs([clients.TINYGRAD], six_but(drivers.RUSTICL), [modes.PRIVATE, *WRAPPING]),
    # A layer serves only drivers that the loader can open by itself.
    *runs([clients.CLINFO, clients.PIGLIT, clients.PYOPENCL], six_but(drivers.ADRENO), [modes.LAYER]),
    *runs([clients.PIGLIT, clients.PYOPENCL], [drivers.POCL3], [modes.LAYER_AND_LOADER, modes.LAYER_WARM]),
    *runs([clients.PIGLIT, clients.PYOPENCL], six_but(drivers.ADRENO), modes.TRACED),
    # clshim caches nothing on Oclgrind.
    *runs([clients.PIGLIT], six_but(drivers.OCLGRIND), LATER),
    # Preloaded, it defers nothing beside the loader that pyopencl brings.
    *runs([clients.PYOPENCL], six_but(drivers.OCLGRIND), [modes.PRELOADED_WARM, *ICD_LATER]),
    *runs([clients.OPENCV, clients.FFMPEG], six_but(drivers.OCLGRIND), ICD_LATER),
    # On PoCL it keeps no binaries of a program with unused kernels, as these two clients' are.
    *runs([clients.CLBLAST, clients.TINYGRAD], [drivers.INTEL], ICD_LATER),
    *runs([clients.CLBLAST], [drivers.RUSTICL], ICD_LATER),
    *runs([clients.CLBLAST, clients.TINYGRAD], [drivers.POCL3], [modes.ICD_MISPREDICTED]),
    # clpeak's 20,000 launches take long on these two.
    *runs([clients.CLPEAK], six_but(drivers.RUSTICL, drivers.OCLGRIND), [modes.PRIVATE, *WRAPPING]),
    # LiteRT asks for a GPU, which only Oclgrind claims to be.
    *runs(
        [clients.LITERT],
        [drivers.OCLGRIND, drivers.ADRENO_ON_OCLGRIND],
        [modes.PRIVATE, *WRAPPING],
    ),
    *runs([clients.LITERT_LM], [drivers.ANGLE], [modes.PRIVATE, modes.ICD, *ICD_LATER]),
    Run(clients.LITERT_LM, drivers.ANGLE_AS_SAMSUNG, modes.PRIVATE),
]

QUICK = [
    *runs([clients.CLINFO], [drivers.ADRENO], [modes.PRELOADED, modes.PRIVATE, modes.ICD]),
    *runs([clients.PIGLIT], [drivers.ADRENO], [modes.PRELOADED, modes.PRIVATE, modes.ICD, *LATER]),
    *runs([clients.PYOPENCL], [drivers.ADRENO], [modes.ICD, *ICD_LATER]),
    *runs([clients.CLINFO, clients.PIGLIT], [drivers.POCL3], [modes.LAYER]),
    *runs([clients.PIGLIT], [drivers.POCL3], modes.TRACED[:1]),
]
