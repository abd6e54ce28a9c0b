//! `CLSHIM_OVERRIDE`: the answers that the user gives, and the others that must change to agree with them.

use crate::api::info::NamedVersion;
use crate::api::*;
use crate::settings::{Answer, Overrides};

const OF_DOUBLE: [u32; 3] = [
    CL_DEVICE_DOUBLE_FP_CONFIG,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE,
];
const OF_HALF: [u32; 3] =
    [CL_DEVICE_HALF_FP_CONFIG, CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF, CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF];
const OF_IMAGES: [u32; 11] = [
    CL_DEVICE_MAX_READ_IMAGE_ARGS,
    CL_DEVICE_MAX_WRITE_IMAGE_ARGS,
    CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS,
    CL_DEVICE_IMAGE2D_MAX_WIDTH,
    CL_DEVICE_IMAGE2D_MAX_HEIGHT,
    CL_DEVICE_IMAGE3D_MAX_WIDTH,
    CL_DEVICE_IMAGE3D_MAX_HEIGHT,
    CL_DEVICE_IMAGE3D_MAX_DEPTH,
    CL_DEVICE_IMAGE_MAX_BUFFER_SIZE,
    CL_DEVICE_IMAGE_MAX_ARRAY_SIZE,
    CL_DEVICE_MAX_SAMPLERS,
];

/// What to answer in place of the driver, if anything. `below` asks the driver this same query.
pub fn changed(
    given: &Overrides,
    name: u32,
    below: impl info::Query + Copy,
) -> Result<Option<Vec<u8>>, cl_int> {
    if given.is_empty() {
        return Ok(None);
    }
    let clamped = |least: u64, most: u64| {
        let own = info::list::<u8>(below)?;
        let size =
            if name == CL_DEVICE_MAX_WORK_ITEM_SIZES { size_of::<usize>() } else { own.len().clamp(1, 8) };
        let numbers = own
            .chunks(size)
            .map(|bytes| bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte)));
        Ok::<_, cl_int>(encode(size, numbers.map(|number| number.clamp(least, most))))
    };
    let lacks = |extension| {
        given
            .text(CL_DEVICE_EXTENSIONS)
            .is_some_and(|list| !list.split(' ').any(|listed| listed == extension))
    };
    let memory = [CL_DEVICE_MAX_MEM_ALLOC_SIZE, CL_DEVICE_GLOBAL_MEM_SIZE]
        .into_iter()
        .filter_map(|limit| given.number(limit))
        .min();
    let version = version(given, name);

    Ok(Some(match (name, given.get(name)) {
        (CL_PLATFORM_VERSION | CL_DEVICE_VERSION, answer)
            if let Some(version) = version
                && answer.is_none_or(|_| given.text(name).and_then(bare_version).is_some()) =>
        {
            with_version(&info::text(below)?, "OpenCL ", version)
        }
        (_, Some(Answer::Text(text))) => [text.as_bytes(), b"\0"].concat(),
        (_, Some(Answer::Numbers(size, numbers))) => encode(*size, numbers.iter().copied()),

        (CL_PLATFORM_NUMERIC_VERSION | CL_DEVICE_NUMERIC_VERSION, _) if let Some(version) = version => {
            u32::from(version).to_ne_bytes().into()
        }
        (CL_DEVICE_OPENCL_C_VERSION, _) if let Some(most) = version.map(newest_language) => {
            let own = info::text(below)?;
            let Some(_) = language(&own).filter(|&own| own > most) else { return Ok(None) };
            with_version(&own, "OpenCL C ", most)
        }
        (CL_DEVICE_OPENCL_C_ALL_VERSIONS, _) if let Some(most) = version.map(newest_language) => encode_list(
            info::list::<NamedVersion>(below)?.into_iter().filter(|listed| listed.version <= most),
        ),
        (CL_PLATFORM_EXTENSIONS_WITH_VERSION, _) if let Some(text) = given.text(CL_PLATFORM_EXTENSIONS) => {
            listed_in(text, below)?
        }
        (CL_DEVICE_EXTENSIONS_WITH_VERSION, _) if let Some(text) = given.text(CL_DEVICE_EXTENSIONS) => {
            listed_in(text, below)?
        }
        (CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION, _)
            if let Some(text) = given.text(CL_DEVICE_BUILT_IN_KERNELS) =>
        {
            listed_in(text, below)?
        }
        (CL_DEVICE_ILS_WITH_VERSION, _) if let Some(text) = given.text(CL_DEVICE_IL_VERSION) => {
            let parts = text.split(' ').filter_map(|language| language.rsplit_once('_'));
            encode_list(
                parts.filter_map(|(name, version)| Some(NamedVersion::new(name, bare_version(version)?))),
            )
        }
        (
            CL_DEVICE_MAX_MEM_ALLOC_SIZE
            | CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE
            | CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE,
            _,
        ) if let Some(most) = memory => clamped(0, most)?,
        (CL_DEVICE_GLOBAL_MEM_SIZE, _) if let Some(least) = memory => clamped(least, u64::MAX)?,
        (CL_DEVICE_MAX_WORK_ITEM_SIZES | CL_KERNEL_WORK_GROUP_SIZE, _)
            if let Some(most) = given.number(CL_DEVICE_MAX_WORK_GROUP_SIZE) =>
        {
            clamped(0, most)?
        }
        _ if OF_IMAGES.contains(&name) && given.number(CL_DEVICE_IMAGE_SUPPORT) == Some(0)
            || OF_DOUBLE.contains(&name) && lacks("cl_khr_fp64")
            || OF_HALF.contains(&name) && lacks("cl_khr_fp16") =>
        {
            clamped(0, 0)?
        }
        _ => return Ok(None),
    }))
}

/// `1.2`, with nothing around it.
fn bare_version(text: &str) -> Option<Version> {
    Version::parse(&format!("OpenCL {text}")).filter(|version| version.to_string() == text)
}

/// The version that a query is to report. One that is given for the platform holds for its devices, and the reverse.
fn version(given: &Overrides, name: u32) -> Option<Version> {
    let of = |(text, number)| {
        let written = given.text(text).and_then(|text| bare_version(text).or_else(|| Version::parse(text)));
        written.or_else(|| given.number(number).map(|number| Version::from(number as u32)))
    };
    let mut pairs =
        [(CL_DEVICE_VERSION, CL_DEVICE_NUMERIC_VERSION), (CL_PLATFORM_VERSION, CL_PLATFORM_NUMERIC_VERSION)];
    if matches!(name, CL_PLATFORM_VERSION | CL_PLATFORM_NUMERIC_VERSION) {
        pairs.reverse();
    }
    pairs.into_iter().find_map(of)
}

/// OpenCL 2.1 and 2.2 have no OpenCL C of their own.
fn newest_language(version: Version) -> Version {
    if (Version::new(2, 0)..Version::new(3, 0)).contains(&version) { Version::new(2, 0) } else { version }
}

fn language(text: &str) -> Option<Version> {
    Version::parse(&text.replacen("OpenCL C ", "OpenCL ", 1))
}

/// Changes the number in `OpenCL 3.0 anything`.
fn with_version(own: &str, prefix: &str, version: Version) -> Vec<u8> {
    let rest = own.strip_prefix(prefix).and_then(|rest| rest.split_once(' ')).map_or("", |(_, rest)| rest);
    format!("{prefix}{version} {rest}\0").into()
}

/// The names in a text, with the driver's versions for those that it has.
fn listed_in(text: &str, below: impl info::Query) -> Result<Vec<u8>, cl_int> {
    let own = info::list::<NamedVersion>(below)?;
    let with_version = |name: &str| {
        own.iter()
            .find(|listed| listed.name() == name.as_bytes())
            .copied()
            .unwrap_or_else(|| NamedVersion::new(name, Version::OLDEST))
    };
    Ok(encode_list(text.split([' ', ';']).filter(|name| !name.is_empty()).map(with_version)))
}

fn encode(size: usize, numbers: impl Iterator<Item = u64>) -> Vec<u8> {
    numbers.flat_map(|number| number.to_le_bytes().into_iter().take(size)).collect()
}

fn encode_list(list: impl Iterator<Item = NamedVersion>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for listed in list {
        let end = bytes.len() + size_of::<NamedVersion>();
        bytes.extend(u32::from(listed.version).to_ne_bytes().iter().chain(listed.name()));
        bytes.resize(end, 0);
    }
    bytes
}
