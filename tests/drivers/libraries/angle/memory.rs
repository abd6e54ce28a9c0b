//! Buffers and images, which the driver beneath holds.

use std::collections::BTreeMap;
use std::sync::Mutex;

use ash::vk;
use test_drivers::adreno::Adreno;
use test_drivers::answer::ImageDesc;
use test_drivers::constants::CL_MEM_ASSOCIATED_MEMOBJECT;
use test_drivers::{Function, Word};

use crate::beneath;
use crate::vulkan::{Memory, Picture};

const CL_MEM_TYPE: u32 = 0x1100;
const CL_MEM_SIZE: u32 = 0x1102;
const CL_MEM_OFFSET: u32 = 0x1108;
const CL_MEM_OBJECT_BUFFER: u32 = 0x10F0;
const CL_MEM_OBJECT_IMAGE2D: u32 = 0x10F1;
const CL_MEM_OBJECT_IMAGE1D_BUFFER: u32 = 0x10F6;
const CL_IMAGE_FORMAT: u32 = 0x1110;
const CL_IMAGE_ELEMENT_SIZE: u32 = 0x1111;
const CL_IMAGE_WIDTH: u32 = 0x1114;
const CL_IMAGE_HEIGHT: u32 = 0x1115;
const CL_RGBA: u32 = 0x10B5;

/// OpenCL's channel types, for images of four channels.
const FORMATS: [(u32, vk::Format); 9] = [
    (0x10D2, vk::Format::R8G8B8A8_UNORM),
    (0x10D7, vk::Format::R8G8B8A8_SINT),
    (0x10D8, vk::Format::R16G16B16A16_SINT),
    (0x10D9, vk::Format::R32G32B32A32_SINT),
    (0x10DA, vk::Format::R8G8B8A8_UINT),
    (0x10DB, vk::Format::R16G16B16A16_UINT),
    (0x10DC, vk::Format::R32G32B32A32_UINT),
    (0x10DD, vk::Format::R16G16B16A16_SFLOAT),
    (0x10DE, vk::Format::R32G32B32A32_SFLOAT),
];

/// The origin of each image that was made from a buffer.
static ORIGINS: Mutex<BTreeMap<u64, (Word, u64)>> = Mutex::new(BTreeMap::new());

/// PoCL makes no image of a sub-buffer, so it is given the whole buffer. Only kernels see the right part of it.
pub fn call(function: &'static Function, args: &[Word]) -> Option<Word> {
    let shape = *args.get(3).filter(|shape| function.name == "clCreateImage" && !shape.is_null())?;
    let shape: ImageDesc = shape.get(0);
    if shape.image_type != CL_MEM_OBJECT_IMAGE1D_BUFFER || shape.mem_object == 0 {
        return None;
    }
    let (whole, offset) = origin(shape.mem_object.into());
    let (mut args, shape) = (args.to_vec(), ImageDesc { mem_object: whole.size(), ..shape });
    args[3] = Word::pointing_to(&shape);
    let image = <Adreno>::serve(function, &mut args);
    ORIGINS.lock().unwrap().insert(image.0, (whole, offset));
    Some(image)
}

/// The buffer that holds the bytes of a buffer, a sub-buffer or an image made from one; and where they begin.
pub fn origin(object: Word) -> (Word, u64) {
    if kind(object) != CL_MEM_OBJECT_BUFFER {
        return ORIGINS.lock().unwrap()[&object.0];
    }
    let [parent, offset] = [CL_MEM_ASSOCIATED_MEMOBJECT, CL_MEM_OFFSET]
        .map(|query| beneath::value::<usize>("clGetMemObjectInfo", object, query));
    (if parent == 0 { object } else { parent.into() }, offset as u64)
}

fn kind(object: Word) -> u32 {
    beneath::value("clGetMemObjectInfo", object, CL_MEM_TYPE)
}

/// With its size in bytes.
pub fn shape(image: Word) -> (Picture, usize) {
    let [order, channel]: [u32; 2] = beneath::value("clGetImageInfo", image, CL_IMAGE_FORMAT);
    let known = FORMATS.iter().find(|(known, _)| *known == channel && order == CL_RGBA);
    let (Some(&(_, format)), CL_MEM_OBJECT_IMAGE2D | CL_MEM_OBJECT_IMAGE1D_BUFFER) = (known, kind(image))
    else {
        panic!(
            "the angle driver runs no image of type {:#x} and format {order:#x}, {channel:#x}",
            kind(image)
        )
    };
    let [width, height, pixel] = [CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT, CL_IMAGE_ELEMENT_SIZE]
        .map(|query| beneath::value::<usize>("clGetImageInfo", image, query).max(1));
    (Picture { format, width: width as u32, height: height as u32 }, width * height * pixel)
}

pub fn read(queue: Word, object: Word) -> Memory {
    let (picture, size) = (kind(object) != CL_MEM_OBJECT_BUFFER).then(|| shape(object)).unzip();
    let size = size.unwrap_or_else(|| beneath::value("clGetMemObjectInfo", object, CL_MEM_SIZE));
    let mut memory = Memory { bytes: vec![0; size], picture };
    transfer("Read", queue, object, &mut memory);
    memory
}

pub fn write(queue: Word, object: Word, memory: &mut Memory) {
    transfer("Write", queue, object, memory);
}

/// Reads or writes a whole object, and waits.
fn transfer(direction: &str, queue: Word, object: Word, memory: &mut Memory) {
    let (blocking, bytes) = (Word(1), Word::pointing_to(memory.bytes.as_mut_ptr()));
    match memory.picture {
        None => {
            let args = [queue, object, blocking, Word(0), memory.bytes.len().into(), bytes];
            beneath::run(&format!("clEnqueue{direction}Buffer"), &args)
        }
        Some(Picture { width, height, .. }) => {
            let corners = [[0; 3], [width as usize, height as usize, 1]];
            let [origin, region] = corners.each_ref().map(|corner| Word::pointing_to(corner));
            let args = [queue, object, blocking, origin, region, Word(0), Word(0), bytes];
            beneath::run(&format!("clEnqueue{direction}Image"), &args)
        }
    }
}
