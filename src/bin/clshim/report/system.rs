//! The machine's model and system. Nothing here tells one machine from another of its model.

use std::env::consts::{ARCH, OS};
use std::ffi::CStr;
use std::{env, fs, mem};

use clshim::settings::system_property;

const PROPERTIES: [(&str, &[&CStr]); 4] = [
    ("Phone", &[c"ro.product.manufacturer", c"ro.product.model", c"ro.product.device"]),
    ("SoC", &[c"ro.soc.manufacturer", c"ro.soc.model", c"ro.board.platform"]),
    ("Android", &[c"ro.build.version.release", c"ro.build.id", c"ro.build.version.security_patch"]),
    ("API level", &[c"ro.build.version.sdk"]),
];

pub fn facts() -> Vec<(&'static str, String)> {
    let read = |file| fs::read_to_string(file).unwrap_or_default();
    let distribution = |release: String| {
        release
            .lines()
            .find_map(|line| line.strip_prefix("PRETTY_NAME="))
            .unwrap_or_default()
            .replace('"', "")
    };
    let joined = |names: &[&CStr]| {
        names.iter().filter_map(|name| system_property(name)).collect::<Vec<_>>().join(", ")
    };
    // SAFETY: it takes no pointer.
    let page_size = unsafe { libc::sysconf(libc::_SC_PAGESIZE) };

    let mut facts = Vec::from(PROPERTIES.map(|(title, names)| (title, joined(names))));
    facts.extend([
        ("Termux", env::var("TERMUX_VERSION").unwrap_or_default()),
        ("Board", read("/proc/device-tree/model").replace('\0', "")),
        ("Computer", read("/sys/class/dmi/id/product_name")),
        ("Distribution", distribution(read("/etc/os-release"))),
        ("Linux", kernel_release()),
        ("Process", format!("{ARCH} {OS}, with pages of {page_size} bytes")),
    ]);
    facts.retain(|(_, value)| !value.trim().is_empty());
    facts
}

/// Android keeps the same text in `/proc` from apps.
fn kernel_release() -> String {
    // SAFETY: the structure is only characters, and `uname` leaves a NUL in each field.
    unsafe {
        let mut names: libc::utsname = mem::zeroed();
        libc::uname(&raw mut names);
        CStr::from_ptr(names.release.as_ptr()).to_string_lossy().into_owned()
    }
}
