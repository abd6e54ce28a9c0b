//! A launch: its memory is read from the driver beneath, run through Vulkan, and written back.
//!
//! All of that happens inside the enqueueing call, so a launch must not wait for a user event.

use std::collections::BTreeMap;

use ash::vk;
use test_drivers::Word;

use crate::reflection::{Fact, Kernel, Module, Need, Place, Slot};
use crate::vulkan::{Job, Memory, Picture, Resource, Sampler};
use crate::{beneath, memory};

const CL_SAMPLER_NORMALIZED_COORDS: u32 = 0x1152;
const CL_SAMPLER_ADDRESSING_MODE: u32 = 0x1153;
const CL_SAMPLER_FILTER_MODE: u32 = 0x1154;
const CL_ADDRESS_NONE: u32 = 0x1130;
const CL_FILTER_LINEAR: u32 = 0x1141;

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
    pub fn read(args: &[Word]) -> Range {
        let dimensions: u32 = args[0].into();
        let sizes = |list: Word, otherwise: [u32; 3]| {
            let given = list.items::<usize>(dimensions as usize);
            std::array::from_fn(|axis| given.get(axis).map_or(otherwise[axis], |size| *size as u32))
        };
        let global = sizes(args[2], [1; 3]);
        let chosen = [1 << global[0].trailing_zeros().min(6), 1, 1];
        let local = sizes(args[3], chosen);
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
        memory::write(queue, Word(object), &mut launch.job.memories[memory]);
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
                let (whole, offset) = memory::origin(handle);
                let memory = self.fetch(whole);
                self.job.resources.insert(slot, Resource::Buffer { memory, offset, uniform });
            }
            Place::Texels { slot, written } => {
                let (whole, offset) = memory::origin(handle);
                let (memory, (Picture { format, .. }, size)) = (self.fetch(whole), memory::shape(handle));
                let texels = Resource::Texels { memory, offset, size: size as u64, format, written };
                self.job.resources.insert(slot, texels);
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
            self.job.memories.push(memory::read(self.queue, object));
            self.job.memories.len() - 1
        })
    }
}

fn put(block: &mut Vec<u8>, offset: u32, bytes: &[u8]) {
    let place = offset as usize..offset as usize + bytes.len();
    block.resize(block.len().max(place.end.next_multiple_of(16)), 0);
    block[place].copy_from_slice(bytes);
}
