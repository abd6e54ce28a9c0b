//! Tells the linker how to make the library look like `libOpenCL`.

use std::{env, fs, io, path::PathBuf};

#[path = "src/api/list.rs"]
mod list;

macro_rules! list_visibilities {
    ($($visibility:tt fn $name:ident $parameters:tt -> $result:ty $(= $wrapping:ident)?;)*) => {
        [$(stringify!($visibility)),*]
    };
}

/// Declares the version nodes, each inheriting from the one before. `exports.rs` puts the symbols in them.
fn version_script() -> String {
    let visibilities = list::for_each_entry_point!(list_visibilities);
    let mut versions: Vec<_> =
        visibilities.iter().filter_map(|v| v.strip_prefix('"')?.strip_suffix('"')).collect();
    versions.sort_unstable();
    versions.dedup();
    let mut script = String::new();
    let mut previous = String::new();
    for version in versions {
        script += &format!("OPENCL_{version} {{}} {previous};\n");
        previous = format!("OPENCL_{version}");
    }
    script
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=src/api/list.rs");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let android = env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "android");

    // cl-sys asks to link OpenCL, which is what we are. An empty archive satisfies it.
    fs::write(out.join("libOpenCL.a"), "!<arch>\n")?;
    println!("cargo::rustc-link-search=native={}", out.display());

    // GNU ld refuses named version nodes beside the list of exports that rustc writes, so use rustc's own lld.
    if !android {
        let rustc = env::var_os("RUSTC").expect("cargo sets RUSTC");
        let sysroot = std::process::Command::new(rustc).args(["--print", "sysroot"]).output()?.stdout;
        let host = env::var("HOST").expect("cargo sets HOST");
        let sysroot = String::from_utf8_lossy(&sysroot);
        println!("cargo::rustc-link-arg=-B{}/lib/rustlib/{host}/bin/gcc-ld", sysroot.trim());
    }
    println!("cargo::rustc-link-arg=-fuse-ld=lld");

    let script = out.join("versions.map");
    fs::write(&script, version_script())?;
    let soname = if android { "libOpenCL.so" } else { "libOpenCL.so.1" };
    for option in [
        &format!("--version-script={}", script.display()),
        &format!("-soname={soname}"),
        // Our own calls must not reach another libOpenCL in the process.
        "-Bsymbolic-functions",
        // Drivers keep our callbacks and applications keep our wrappers after a dlclose.
        "-znodelete",
    ] {
        println!("cargo::rustc-cdylib-link-arg=-Wl,{option}");
    }
    if android {
        println!("cargo::rustc-link-arg=-Wl,-zmax-page-size=16384,-zcommon-page-size=16384");
        println!("cargo::rustc-link-arg=-Wl,--pack-dyn-relocs=android,--icf=all,-O2");
    }
    Ok(())
}
