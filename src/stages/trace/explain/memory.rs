//! Failures to make buffers and images, and to move their contents.

use super::failure::{Failure, number};
use crate::api::object::Object;
use crate::api::*;
use crate::stages::trace::queries::{devices_of, image_info};
use crate::stages::trace::signature::Role;
use crate::stages::trace::text::sides;

pub fn cause(failure: &Failure) -> Option<String> {
    match failure.call.signature.role {
        Role::Create(Mem::KIND) if failure.call.signature.entry == Entry::clCreateSubBuffer => {
            sub_buffer(failure)
        }
        Role::Create(Mem::KIND) => flags(failure).or_else(|| buffer(failure)).or_else(|| image(failure)),
        Role::Enqueue => transfer(failure),
        _ => None,
    }
}

fn flags(failure: &Failure) -> Option<String> {
    const HOST_POINTER: u64 = CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR;
    const AT_MOST_ONE: [u64; 4] = [
        CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY,
        CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY,
        CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR,
        HOST_POINTER,
    ];
    let (flags, named) = (failure.call.get("flags")?, |flags| names::MEMORY_FLAGS.flags(flags));
    match failure.code {
        CL_INVALID_VALUE => {
            let clash =
                AT_MOST_ONE.into_iter().map(|group| flags & group).find(|given| given.count_ones() > 1)?;
            Some(format!("the flags {} exclude each other", named(clash)))
        }
        CL_INVALID_HOST_PTR => match (failure.call.get("host_ptr")?, flags & HOST_POINTER) {
            (0, given @ 1..) => Some(format!("host_ptr is NULL, and the flags have {}", named(given))),
            (1.., 0) => Some("host_ptr is given, without CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR".into()),
            _ => None,
        },
        _ => None,
    }
}

fn buffer(failure: &Failure) -> Option<String> {
    let (CL_INVALID_BUFFER_SIZE
    | CL_MEM_OBJECT_ALLOCATION_FAILURE
    | CL_OUT_OF_RESOURCES
    | CL_OUT_OF_HOST_MEMORY) = failure.code
    else {
        return None;
    };
    match (failure.call.get("size")?, failure.limit(CL_DEVICE_MAX_MEM_ALLOC_SIZE)?) {
        (0, _) => Some("the size is 0".into()),
        (size, most) => (size > most).then(|| format!("{size} bytes are more than the {most} that one allocation may have (CL_DEVICE_MAX_MEM_ALLOC_SIZE)")),
    }
}

fn image(failure: &Failure) -> Option<String> {
    let (call, format) = (failure.call, failure.call.list("format"));
    let &[order, channel_type] = &*format else { return None };
    match failure.code {
        CL_INVALID_OPERATION if failure.limit(CL_DEVICE_IMAGE_SUPPORT)? == 0 => {
            Some("no device of the context has images".into())
        }
        CL_IMAGE_FORMAT_NOT_SUPPORTED | CL_INVALID_IMAGE_FORMAT_DESCRIPTOR => {
            let [order, channel_type] = [order, channel_type]
                .map(|value| names::constant(value).map_or_else(|| format!("{value:#x}"), Into::into));
            Some(format!("the format is {order} with {channel_type}"))
        }
        CL_INVALID_IMAGE_SIZE | CL_INVALID_IMAGE_DESCRIPTOR | CL_INVALID_OPERATION => {
            let (image_type, given) = match *call.list("desc") {
                [image_type, width, height, depth, ..] => (image_type as u32, [width, height, depth]),
                _ => {
                    let image_type = if call.get("depth").is_some() {
                        CL_MEM_OBJECT_IMAGE3D
                    } else {
                        CL_MEM_OBJECT_IMAGE2D
                    };
                    (image_type, [call.get("width")?, call.get("height")?, call.get("depth").unwrap_or(0)])
                }
            };
            let limits: &[u32] = match image_type {
                CL_MEM_OBJECT_IMAGE1D_BUFFER => &[CL_DEVICE_IMAGE_MAX_BUFFER_SIZE],
                CL_MEM_OBJECT_IMAGE1D | CL_MEM_OBJECT_IMAGE1D_ARRAY => &[CL_DEVICE_IMAGE2D_MAX_WIDTH],
                CL_MEM_OBJECT_IMAGE2D | CL_MEM_OBJECT_IMAGE2D_ARRAY => {
                    &[CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT]
                }
                CL_MEM_OBJECT_IMAGE3D => {
                    &[CL_DEVICE_IMAGE3D_MAX_WIDTH, CL_DEVICE_IMAGE3D_MAX_HEIGHT, CL_DEVICE_IMAGE3D_MAX_DEPTH]
                }
                _ => &[],
            };
            ["width", "height", "depth"].iter().zip(given).zip(limits).find_map(|((side, given), &limit)| {
                let (most, name) = (failure.limit(limit)?, names::constant(limit.into())?);
                (!(1..=most).contains(&given))
                    .then(|| format!("the {side} is {given}, and may be 1 to {most} ({name})"))
            })
        }
        _ => None,
    }
}

fn past_the_end(name: &str, buffer: Object<{ Mem::KIND }>, offset: u64, size: u64) -> Option<String> {
    let length = number(buffer.query(CL_MEM_SIZE))?;
    (offset.saturating_add(size) > length)
        .then(|| format!("{size} bytes at offset {offset} pass the end of {name}, which has {length}"))
}

fn sub_buffer(failure: &Failure) -> Option<String> {
    let (parent, region) =
        (failure.held::<{ Mem::KIND }>("buffer")?, failure.call.get("buffer_create_info")?);
    if region == 0 || failure.call.get("buffer_create_type")? != u64::from(CL_BUFFER_CREATE_TYPE_REGION) {
        return None;
    }
    // SAFETY: for this type the application has promised an origin and a size.
    let [origin, size] =
        unsafe { (region as usize as *const [usize; 2]).read_unaligned() }.map(|number| number as u64);
    match failure.code {
        CL_INVALID_BUFFER_SIZE if size == 0 => Some("the size is 0".into()),
        CL_INVALID_VALUE => past_the_end("the buffer", parent, origin, size).or_else(|| flags(failure)),
        CL_MISALIGNED_SUB_BUFFER_OFFSET => {
            let context = parent.related::<{ Context::KIND }>(CL_MEM_CONTEXT).ok()?;
            let devices = devices_of(context, CL_CONTEXT_DEVICES).into_iter();
            let bits = devices.filter_map(|device| number(device.query(CL_DEVICE_MEM_BASE_ADDR_ALIGN)));
            Some(format!(
                "the origin {origin} is not a multiple of {} (CL_DEVICE_MEM_BASE_ADDR_ALIGN)",
                bits.min()? / 8
            ))
        }
        _ => None,
    }
}

fn transfer(failure: &Failure) -> Option<String> {
    let call = failure.call;
    let outside_buffer =
        |(name, offset)| past_the_end(name, failure.held(name)?, call.get(offset)?, call.get("size")?);
    let outside_image = |(name, origin)| {
        let image = failure.held::<{ Mem::KIND }>(name)?;
        let (CL_MEM_OBJECT_IMAGE2D | CL_MEM_OBJECT_IMAGE3D) = image.value(CL_MEM_TYPE).ok()? else {
            return None;
        };
        let side = |name| number(image_info(image, name));
        let whole = [side(CL_IMAGE_WIDTH)?, side(CL_IMAGE_HEIGHT)?, side(CL_IMAGE_DEPTH)?.max(1)];
        let (origin, region) = (call.list(origin), call.list("region"));
        let is_outside = origin
            .iter()
            .zip(&region)
            .zip(whole)
            .any(|((&start, &size), all)| start.saturating_add(size) > all);
        is_outside.then(|| {
            format!(
                "the region {} at {origin:?} is not inside {name}, which is {}",
                sides(&region),
                sides(&whole)
            )
        })
    };
    match failure.code {
        CL_INVALID_VALUE if call.get("ptr") == Some(0) => Some("ptr is NULL".into()),
        CL_INVALID_VALUE if call.get("size") == Some(0) => Some("the size is 0".into()),
        CL_INVALID_VALUE if call.list("region").contains(&0) => {
            Some(format!("the region {} has a side of 0", sides(&call.list("region"))))
        }
        CL_INVALID_VALUE => [("buffer", "offset"), ("src", "src_offset"), ("dst", "dst_offset")]
            .into_iter()
            .find_map(outside_buffer)
            .or_else(|| {
                [("image", "origin"), ("src", "src_origin"), ("dst", "dst_origin")]
                    .into_iter()
                    .find_map(outside_image)
            }),
        CL_INVALID_OPERATION => {
            let (name, memory) = ["buffer", "image"]
                .into_iter()
                .find_map(|name| Some((name, failure.held::<{ Mem::KIND }>(name)?)))?;
            let maps = call.get("map_flags").unwrap_or(0);
            let reads = call.signature.name.contains("Read") || maps & CL_MAP_READ != 0;
            let writes = call.signature.name.contains("Write") || maps & !CL_MAP_READ != 0;
            let forbidding = [
                (reads, CL_MEM_HOST_WRITE_ONLY),
                (writes, CL_MEM_HOST_READ_ONLY),
                (reads || writes, CL_MEM_HOST_NO_ACCESS),
            ];
            let flags = memory.value::<u64>(CL_MEM_FLAGS).ok()?;
            let (_, flag) = forbidding.into_iter().find(|&(applies, flag)| applies && flags & flag != 0)?;
            Some(format!("the {name} was made with {}", names::MEMORY_FLAGS.flags(flag)))
        }
        _ => None,
    }
}
