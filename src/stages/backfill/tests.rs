//! What this stage does with the tables of drivers of each age, and that `docs/functions.md` says the same.

use super::fill_gaps;
use crate::api::*;

const PAGE: &str = include_str!("../../../docs/functions.md");

/// The loader answers these, whatever the driver has.
const LOADERS: [Entry; 4] = [
    Entry::clGetPlatformIDs,
    Entry::clUnloadCompiler,
    Entry::clGetExtensionFunctionAddress,
    Entry::clGetExtensionFunctionAddressForPlatform,
];

const DEPRECATED: [Entry; 9] = [
    Entry::clSetCommandQueueProperty,
    Entry::clCreateCommandQueue,
    Entry::clCreateSampler,
    Entry::clCreateImage2D,
    Entry::clCreateImage3D,
    Entry::clEnqueueTask,
    Entry::clEnqueueMarker,
    Entry::clEnqueueBarrier,
    Entry::clEnqueueWaitForEvents,
];

struct NeverCalled;

impl Router for NeverCalled {
    fn resolve(entry: Entry, _: Option<(Kind, usize)>) -> Result<Function, cl_int> {
        // Each function gets a body of its own, and so an address of its own.
        Err(entry as cl_int)
    }
}

/// A driver's table with the functions that it `has`, and the table that this stage makes of it.
fn tables(version: Version, has: impl Fn(Entry) -> bool) -> (Table, Table) {
    let mut driver = Table::MISSING.clone();
    for &entry in Entry::ALL.iter().filter(|entry| has(**entry)) {
        driver.copy_slot(entry, &Table::forwarding::<NeverCalled>());
    }
    let mut filled = driver.clone();
    fill_gaps(&mut filled, version, &[], |_| true);
    (driver, filled)
}

fn is_core_of(entry: Entry, version: Version) -> bool {
    !entry.is_extension() && entry.slot_since().is_some_and(|since| since <= version)
}

fn replaced((driver, filled): &(Table, Table)) -> Vec<Entry> {
    Entry::ALL.iter().copied().filter(|&entry| filled[entry] != driver[entry] && driver.has(entry)).collect()
}

#[test]
fn a_driver_with_everything_is_left_alone() {
    assert_eq!(replaced(&tables(Version::new(3, 1), |_| true)), []);
}

#[test]
fn a_driver_that_can_clone_keeps_its_kernel_calls() {
    use Entry::*;
    let version = Version::new(3, 0);
    assert_eq!(
        replaced(&tables(version, |entry| is_core_of(entry, version))),
        [clGetEventInfo, clRetainEvent, clReleaseEvent, clGetEventProfilingInfo, clSetEventCallback]
    );
    let without = tables(version, |entry| is_core_of(entry, version) && entry != clCloneKernel);
    assert!(without.1.has(clCloneKernel) && replaced(&without).contains(&clSetKernelArg));
}

#[test]
fn the_page_says_what_happens_to_each_function() {
    let columns = [(1, 1, true), (1, 2, true), (2, 0, true), (2, 1, true), (3, 0, true), (3, 0, false)];
    let drivers = columns.map(|(major, minor, keeps_deprecated)| {
        let version = Version::new(major, minor);
        tables(version, |entry| {
            is_core_of(entry, version) && (keeps_deprecated || !DEPRECATED.contains(&entry))
        })
    });
    let fates = |entry| {
        drivers.each_ref().map(|(driver, filled)| match (driver.has(entry), filled.has(entry)) {
            _ if LOADERS.contains(&entry) => "loader",
            (true, _) => "forwarded",
            (false, true) => "emulated",
            (false, false) => "refused",
        })
    };

    let section = PAGE.split("\n## ").find(|section| section.starts_with("Every function")).unwrap();
    let mut listed = Vec::new();
    for row in section.lines().filter_map(|line| line.strip_prefix("| `")) {
        let cells: Vec<_> = row.split('|').map(str::trim).collect();
        for name in cells[0].split(", ").map(|name| name.trim_matches('`')) {
            let entry =
                *Entry::ALL.iter().find(|entry| entry.name().to_bytes() == name.as_bytes()).expect(name);
            assert_eq!(cells[1..7], fates(entry), "{name}");
            let has_own_error = Table::missing_from(Version::new(1, 1))[entry] != Table::MISSING[entry];
            assert_eq!(cells[7].starts_with("`CL_"), has_own_error, "{name}");
            listed.push(entry);
        }
    }
    let is_for_windows =
        |entry: &Entry| ["D3D", "DX9"].iter().any(|mark| format!("{entry:?}").contains(mark));
    for entry in Entry::ALL.iter().filter(|entry| !is_for_windows(entry)) {
        assert_eq!(listed.iter().filter(|listed| *listed == entry).count(), 1, "{entry:?}");
    }
}
