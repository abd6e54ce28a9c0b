//! What the driver says about itself: the real driver's words, unless a switch changes them.

use std::sync::LazyLock;

use super::beneath::BENEATH;
use super::{forward, handles};
use crate::answer::{NameVersion, answer, answer_text};
use crate::constants::*;
use crate::switches::{parse_version, switch, words};
use crate::{Function, Kind, Version, Word};

const STRINGS: [(u32, &str); 7] = [
    (CL_PLATFORM_NAME, "ADRENO_PLATFORM_NAME"),
    (CL_PLATFORM_VENDOR, "ADRENO_PLATFORM_VENDOR"),
    (CL_PLATFORM_VERSION, "ADRENO_PLATFORM_VERSION"),
    (CL_DEVICE_NAME, "ADRENO_DEVICE_NAME"),
    (CL_DEVICE_VENDOR, "ADRENO_DEVICE_VENDOR"),
    (CL_DEVICE_VERSION, "ADRENO_DEVICE_VERSION"),
    (CL_DRIVER_VERSION, "ADRENO_DRIVER_VERSION"),
];

static VERSION: LazyLock<Option<Version>> =
    LazyLock::new(|| switch("ADRENO_VERSION").map(|v| parse_version(&v)));

static DEVICE_TYPE: LazyLock<Option<u64>> = LazyLock::new(|| {
    switch("ADRENO_DEVICE_TYPE").map(|name| match name.as_str() {
        "cpu" => CL_DEVICE_TYPE_CPU,
        "gpu" => CL_DEVICE_TYPE_GPU,
        "accelerator" => CL_DEVICE_TYPE_ACCELERATOR,
        _ => panic!("ADRENO_DEVICE_TYPE is cpu, gpu or accelerator"),
    })
});

pub fn shows(extension: &str) -> bool {
    !extension.starts_with("cl_khr_icd")
        && !words("ADRENO_HIDE_EXTENSIONS").iter().any(|hidden| hidden == extension)
}

pub fn call(function: &Function, args: &mut [Word], newest: Version) -> Word {
    let version = BENEATH.version.min(newest).min(VERSION.unwrap_or(newest));
    if let Some(at) = function.position(Kind::Query)
        && version < BENEATH.version
        && version < introduced_in(args[at].into())
    {
        return CL_INVALID_VALUE.into();
    }
    match (function.name, *DEVICE_TYPE) {
        ("clGetPlatformInfo" | "clGetDeviceInfo", _) => {
            if let Some(result) = describe(function, args, version) {
                return result;
            }
        }
        ("clGetDeviceIDs" | "clCreateContextFromType", Some(ours)) => {
            let kinds = CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR;
            if args[1].0 & ours != 0 {
                args[1] = CL_DEVICE_TYPE_ALL.into();
            } else if args[1].0 & kinds != 0 && args[1].0 & CL_DEVICE_TYPE_DEFAULT == 0 {
                return function.fail(args, CL_DEVICE_NOT_FOUND);
            }
        }
        _ => {}
    }
    forward::call(function, args)
}

/// The version that brought a query; 1.0 also stands for 1.1 and for extensions.
fn introduced_in(query: u32) -> Version {
    match query {
        CL_DEVICE_LINKER_AVAILABLE..=CL_DEVICE_PRINTF_BUFFER_SIZE
        | CL_PROGRAM_NUM_KERNELS
        | CL_PROGRAM_KERNEL_NAMES
        | CL_PROGRAM_BINARY_TYPE
        | CL_KERNEL_ATTRIBUTES => (1, 2),
        CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS..=CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT
        | CL_MEM_USES_SVM_POINTER
        | CL_QUEUE_SIZE => (2, 0),
        CL_PLATFORM_HOST_TIMER_RESOLUTION
        | CL_DEVICE_IL_VERSION..=CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS
        | CL_QUEUE_DEVICE_DEFAULT
        | CL_PROGRAM_IL => (2, 1),
        CL_PLATFORM_NUMERIC_VERSION
        | CL_PLATFORM_EXTENSIONS_WITH_VERSION
        | CL_DEVICE_NUMERIC_VERSION..=CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED
        | CL_QUEUE_PROPERTIES_ARRAY
        | CL_MEM_PROPERTIES
        | CL_SAMPLER_PROPERTIES => (3, 0),
        _ => (1, 0),
    }
}

/// Answers a query about the platform or a device, or leaves it to the real driver.
fn describe(function: &Function, args: &[Word], (major, minor): Version) -> Option<Word> {
    let query: u32 = args[1].into();
    let on_platform = function.name == "clGetPlatformInfo";
    if on_platform != (query < CL_DEVICE_TYPE) {
        return None;
    }
    let real = match handles::real(args[0].size(), function)? {
        0 if on_platform => BENEATH.platform,
        0 => return None,
        real => real,
    };
    if let Some(text) = STRINGS.iter().find(|(known, _)| *known == query).and_then(|(_, name)| switch(name)) {
        return Some(answer_text(args, &text));
    }
    let text = || BENEATH.text(function.name, real, query);
    let added = if on_platform { Vec::new() } else { words("ADRENO_ADD_EXTENSIONS") };
    let lowered = (major, minor) < BENEATH.version;
    Some(match query {
        CL_PLATFORM_ICD_SUFFIX_KHR => CL_INVALID_VALUE.into(),
        CL_DEVICE_TYPE => answer(args, &[(*DEVICE_TYPE)?]),
        CL_PLATFORM_VERSION | CL_DEVICE_VERSION | CL_DEVICE_OPENCL_C_VERSION if lowered => {
            let mut text = text();
            let at = text.find('.')? - 1;
            let (major, minor) = parse_version(&text[at..at + 3]).min((major, minor));
            text.replace_range(at..at + 3, &format!("{major}.{minor}"));
            answer_text(args, &text)
        }
        CL_PLATFORM_NUMERIC_VERSION | CL_DEVICE_NUMERIC_VERSION if lowered => {
            answer(args, &[packed_version(major, minor, 0)])
        }
        CL_PLATFORM_EXTENSIONS | CL_DEVICE_EXTENSIONS => {
            let text = text();
            let shown = text.split_whitespace().filter(|name| shows(name)).map(String::from);
            answer_text(args, &shown.chain(added).collect::<Vec<_>>().join(" "))
        }
        CL_PLATFORM_EXTENSIONS_WITH_VERSION | CL_DEVICE_EXTENSIONS_WITH_VERSION if major >= 3 => {
            let mut list = BENEATH.query::<NameVersion>(function.name, real, query);
            list.retain(|extension| shows(&extension.name()));
            list.extend(added.iter().map(|name| NameVersion::new(name, packed_version(1, 0, 0))));
            answer(args, &list)
        }
        _ => return None,
    })
}
