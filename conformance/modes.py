"""The ways in which a client reaches a driver: without clshim, and in each deployment."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from shutil import copy

from .drivers import TARGET, Driver
from .install import provide
from .session import Environment


@dataclass(frozen=True)
class Mode:
    name: str
    clshim: bool = True
    preloaded: bool = False
    """clshim is in `LD_PRELOAD`, and so serves a client that is linked to a loader."""
    private: bool = False
    """clshim, or without it the driver, is the first `libOpenCL.so` on the library path."""
    layer: bool = False
    """clshim is in `OPENCL_LAYERS`."""
    wrapped: bool = False
    traced: bool = False
    loader: str | None = None
    """The download that takes the place of the system's ocl-icd."""
    cold: "Mode | None" = None
    """The mode whose program cache this one starts from; otherwise it starts from none."""
    mispredicted: bool = False
    """That cache is made to say that no program was used, so each is deferred and then needed."""

    @property
    def icd(self) -> bool:
        return self.clshim and not (self.preloaded or self.private or self.layer)


PLAIN = Mode("plain", clshim=False)
BARE = Mode("bare", clshim=False, private=True)
PRELOADED = Mode("preloaded", preloaded=True)
PRIVATE = Mode("private", private=True)
WRAPPED = Mode("wrapped", preloaded=True, private=True, wrapped=True)
ICD = Mode("icd", wrapped=True)
ICD_2_3_4 = Mode("icd-2.3.4", wrapped=True, loader="ocl-icd")
LAYER = Mode("layer", layer=True)
LAYER_AND_LOADER = Mode("layer+preloaded", preloaded=True, layer=True)
PRELOADED_WARM = replace(PRELOADED, name="preloaded-warm", cold=PRELOADED)
ICD_WARM = replace(ICD, name="icd-warm", cold=ICD)
LAYER_WARM = replace(LAYER, name="layer-warm", cold=LAYER)
PRELOADED_MISPREDICTED = replace(PRELOADED_WARM, name="preloaded-mispredicted", mispredicted=True)
ICD_MISPREDICTED = replace(ICD_WARM, name="icd-mispredicted", mispredicted=True)
TRACED = [replace(mode, name=f"{mode.name}-traced", traced=True) for mode in (PRELOADED, ICD, LAYER)]
COLD = [PRELOADED, PRIVATE, WRAPPED, ICD, ICD_2_3_4, LAYER, LAYER_AND_LOADER, *TRACED]
THROUGH_CLSHIM = [*COLD, PRELOADED_WARM, ICD_WARM, LAYER_WARM, PRELOADED_MISPREDICTED, ICD_MISPREDICTED]


def environment(mode: Mode, driver: Driver, clshim: Path, folder: Path) -> Environment:
    """Lays out `folder` for a run. Little is inherited, so that no setting of the user's counts."""
    vendors, libraries = folder / "vendors", folder / "lib"
    vendors.mkdir()
    libraries.mkdir()
    variables = {
        "PATH": os.environ["PATH"],
        # All runs share the drivers' own caches, which saves most of the compiling.
        "HOME": str(TARGET / "conformance/home"),
        "LD_LIBRARY_PATH": str(libraries),
        # Where clshim is the loader the folder is empty: a call that went past it finds no driver.
        "OCL_ICD_VENDORS": str(vendors),
        "OPENCL_LAYER_PATH": str(vendors),
    }
    preload = list(driver.preload)

    def stand_in_for_loader(library: Path) -> None:
        copy(library, libraries / "libOpenCL.so.1")
        (libraries / "libOpenCL.so").symlink_to("libOpenCL.so.1")

    if mode.loader:
        stand_in_for_loader(provide(mode.loader) / "lib/libOpenCL.so.1")
    if mode.private:
        stand_in_for_loader(clshim if mode.clshim else Path(driver.library))
    if mode.loader or (mode.preloaded and mode.private):
        preload.append(libraries / "libOpenCL.so.1")
    elif mode.preloaded:
        preload.append(clshim)

    if mode.icd:
        (vendors / "clshim.icd").write_text(f"{clshim}\n")
    elif mode.wrapped:
        variables["CLSHIM_WRAP"] = "always"
    if mode.layer:
        variables["OPENCL_LAYERS"] = str(clshim)
    if mode.traced:
        variables["CLSHIM_TRACE"] = str(folder / "trace.json")
    if mode.clshim:
        variables["CLSHIM_LOG"] = "debug"
    if mode.icd or mode.preloaded or mode.private:
        variables["CLSHIM_DRIVER"] = str(driver.library)
    else:
        (vendors / "driver.icd").write_text(f"{driver.library}\n")
    return variables | driver.variables | {"LD_PRELOAD": ":".join(map(str, preload))}
