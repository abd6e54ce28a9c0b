//! A launch: its memory is read from the driver beneath, run through Vulkan, and written back.
//!
//! All of that happens inside the enqueueing call, so a launch must not wait for a user event.

use std::collections::BTreeMap;

use ash::vk;
use test_drivers::Word;
use test_drivers::constants::CL_MEM_ASSOCIATED_MEMOBJECT;

use crate::beneath;
use crate::reflection::{Fact, Kernel, Module, Need, Place, Slot};
use crate::vulkan::{Job, Memory, Picture, Resource, Sampler};

const CL_MEM_TYPE: u32 = 0x1100;
const CL_MEM_SIZE: u32 = 0x1102;
const CL_MEM_OFFSET: u32 = 0x1108;
const CL_MEM_OBJECT_BUFFER: u32 = 0x10F0;
const CL_MEM_OBJECT_IMAGE2D: u32 = 0x10F1;
const CL_IMAGE_FORMAT: u32 = 0x1110;
const CL_IMAGE_ELEMENT_SIZE: u32 = 0x1111;
const CL_IMAGE_WIDTH: u32 = 0x1114;
const CL_IMAGE_HEIGHT: u32 = 0x1115;
const CL_RGBA: u32 = 0x10B5;
const CL_SAMPLER_NORMALIZED_COORDS: u32 = 0x1152;
const CL_SAMPLER_ADDRESSING_MODE: u32 = 0x1153;
const CL_SAMPLER_FILTER_MODE: u32 = 0x1154;
const CL_ADDRESS_NONE: u32 = 0x1130;
const CL_FILTER_LINEAR: u32 = 0x1141;

/// OpenCL's channel types, for images of four channels.
const FORMATS: [(u32, vk::Format); 5] = [
    (0x10D2, vk::Format::R8G8B8A8_UNORM),
    (0x10D9, vk::Format::R32G32B32A32_SINT),
    (0x10DC, vk::Format::R32G32B32A32_UINT),
    (0x10DD, vk::Format::R16G16B16A16_SFLOAT),
    (0x10DE, vk::Format::R32G32B32A32_SFLOAT),
];

/// In the order that OpenCL's constants and Clspv's masks share.
const ADDRESSING: [vk::SamplerAddressMode; 5] = [
    vk::SamplerAddressMode::CLAMP_TO_EDGE,
    vk::SamplerAddressMode::CLAMP_TO_EDGE,
    vk::SamplerAddressMode::CLAMP_TO_BORDER,
    vk::SamplerAddressMode::REPEAT,
    vk::SamplerAddressMode::MIRRORED_REPEAT,
];

/// What `clSetKernelArg` was given. There are no bytes for NULL.
#[derive(Clone)]
pub struct Value {
    pub size: usize,
    pub bytes: Vec<u8>,
}

impl Value {
    fn handle(&self) -> Word {
        self.bytes[..].try_into().map_or(0, usize::from_ne_bytes).into()
    }
}

pub struct Range {
    dimensions: u32,
    offset: [u32; 3],
    global: [u32; 3],
    local: [u32; 3],
}

impl Range {
    pub const SINGLE: Range = Range { dimensions: 1, offset: [0; 3], global: [1; 3], local: [1; 3] };

    /// Reads the four arguments of `clEnqueueNDRangeKernel` from `work_dim` on.
    pub fn read(args: &[Word], required: Option<[u32; 3]>) -> Range {
        let dimensions: u32 = args[0].into();
        let sizes = |list: Word, otherwise: [u32; 3]| {
            let given = list.items::<usize>(dimensions as usize);
            std::array::from_fn(|axis| given.get(axis).map_or(otherwise[axis], |size| *size as u32))
        };
        let global = sizes(args[2], [1; 3]);
        let chosen = [1 << global[0].trailing_zeros().min(6), 1, 1];
        let local = sizes(args[3], required.unwrap_or(chosen));
        Range { dimensions, offset: sizes(args[1], [0; 3]), global, local }
    }

    fn fact(&self, fact: Fact) -> [u32; 3] {
        match fact {
            Fact::Dimensions => [self.dimensions; 3],
            Fact::Offset => self.offset,
            Fact::GlobalSize => self.global,
            Fact::LocalSize => self.local,
            Fact::Groups => std::array::from_fn(|axis| self.global[axis] / self.local[axis]),
            Fact::FirstGroup => [0; 3],
        }
    }
}

pub fn launch(queue: Word, module: &Module, kernel: &Kernel, values: &BTreeMap<u32, Value>, range: Range) {
    beneath::run("clFinish", &[queue]);
    let job = Job::new(&module.words, &kernel.name, range.fact(Fact::Groups));
    let mut launch = Launch { queue, job, objects: BTreeMap::new() };
    module.needs.iter().for_each(|need| launch.provide(need, &range));
    kernel.arguments.iter().for_each(|argument| launch.pass(argument.place, &values[&argument.ordinal]));
    launch.job.run();
    for (object, memory) in launch.objects {
        transfer("Write", queue, Word(object), &mut launch.job.memories[memory]);
    }
}

struct Launch<'a> {
    queue: Word,
    job: Job<'a>,
    /// Each memory object's place in the job. Arguments that share an object share that memory, as they do in ANGLE.
    objects: BTreeMap<u64, usize>,
}

impl Launch<'_> {
    fn provide(&mut self, need: &Need, range: &Range) {
        match *need {
            Need::Constants(fact, ref ids) => {
                self.job.constants.extend(ids.iter().copied().zip(range.fact(fact)))
            }
            Need::Pushed { fact, offset } => {
                put(&mut self.job.pushed, offset, range.fact(fact).map(u32::to_ne_bytes).as_flattened())
            }
            Need::Sampler { slot, mask } => {
                let addressing = ADDRESSING[mask as usize >> 1 & 7];
                let sampler = Sampler { normalized: mask & 1 != 0, addressing, linear: mask & 0x20 != 0 };
                self.job.resources.insert(slot, Resource::Sampler(sampler));
            }
            Need::Zeros { slot, size } => self.own_buffer(slot, false).resize(size as usize, 0),
        }
    }

    fn pass(&mut self, place: Place, value: &Value) {
        let handle = value.handle();
        match place {
            Place::PushedValue { offset, .. } => put(&mut self.job.pushed, offset, &value.bytes),
            Place::ValueInBuffer { slot, uniform, offset, .. } => {
                put(self.own_buffer(slot, uniform), offset, &value.bytes)
            }
            Place::Local { constant, element_size } => {
                self.job.constants.push((constant, value.size as u32 / element_size))
            }
            Place::Buffer { slot, uniform } if handle.is_null() => {
                self.own_buffer(slot, uniform).resize(16, 0)
            }
            Place::Buffer { slot, uniform } => {
                let [parent, offset] = [CL_MEM_ASSOCIATED_MEMOBJECT, CL_MEM_OFFSET]
                    .map(|query| beneath::value::<usize>("clGetMemObjectInfo", handle, query));
                let memory = self.fetch(if parent == 0 { handle } else { parent.into() });
                self.job.resources.insert(slot, Resource::Buffer { memory, offset: offset as u64, uniform });
            }
            Place::Image { slot, written } => {
                let memory = self.fetch(handle);
                self.job.resources.insert(slot, Resource::Image { memory, written });
            }
            Place::Sampler(slot) => {
                let [normalized, addressing, filter] =
                    [CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE]
                        .map(|query| beneath::value::<u32>("clGetSamplerInfo", handle, query));
                let addressing = ADDRESSING[(addressing - CL_ADDRESS_NONE) as usize];
                let sampler =
                    Sampler { normalized: normalized != 0, addressing, linear: filter == CL_FILTER_LINEAR };
                self.job.resources.insert(slot, Resource::Sampler(sampler));
            }
        }
    }

    /// The bytes of a buffer that is no memory object's.
    fn own_buffer(&mut self, slot: Slot, uniform: bool) -> &mut Vec<u8> {
        let memories = &mut self.job.memories;
        let resource = self.job.resources.entry(slot).or_insert_with(|| {
            memories.push(Memory { bytes: Vec::new(), picture: None });
            Resource::Buffer { memory: memories.len() - 1, offset: 0, uniform }
        });
        let Resource::Buffer { memory, .. } = *resource else { panic!("{slot:?} has two uses") };
        &mut memories[memory].bytes
    }

    fn fetch(&mut self, object: Word) -> usize {
        *self.objects.entry(object.0).or_insert_with(|| {
            let mut memory = blank(object);
            transfer("Read", self.queue, object, &mut memory);
            self.job.memories.push(memory);
            self.job.memories.len() - 1
        })
    }
}

fn put(block: &mut Vec<u8>, offset: u32, bytes: &[u8]) {
    let place = offset as usize..offset as usize + bytes.len();
    block.resize(block.len().max(place.end.next_multiple_of(16)), 0);
    block[place].copy_from_slice(bytes);
}

/// Room for an object's contents.
fn blank(object: Word) -> Memory {
    let kind: u32 = beneath::value("clGetMemObjectInfo", object, CL_MEM_TYPE);
    if kind == CL_MEM_OBJECT_BUFFER {
        return Memory {
            bytes: vec![0; beneath::value("clGetMemObjectInfo", object, CL_MEM_SIZE)],
            picture: None,
        };
    }
    let [order, channel]: [u32; 2] = beneath::value("clGetImageInfo", object, CL_IMAGE_FORMAT);
    let known = FORMATS.iter().find(|(known, _)| *known == channel && order == CL_RGBA);
    let (Some(&(_, format)), CL_MEM_OBJECT_IMAGE2D) = (known, kind) else {
        panic!("the angle driver runs no image of type {kind:#x}, order {order:#x} and channels {channel:#x}")
    };
    let [width, height, pixel] = [CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT, CL_IMAGE_ELEMENT_SIZE]
        .map(|query| beneath::value::<usize>("clGetImageInfo", object, query));
    let picture = Picture { format, width: width as u32, height: height as u32 };
    Memory { bytes: vec![0; width * height * pixel], picture: Some(picture) }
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
