//! What a module of Clspv's says about its kernels, in the instruction set `NonSemantic.ClspvReflection`.

use std::collections::HashMap;
use std::ffi::CStr;

const OP_STRING: u32 = 7;
const OP_EXT_INST_IMPORT: u32 = 11;
const OP_EXT_INST: u32 = 12;
const OP_CONSTANT: u32 = 43;

/// A descriptor's set and binding.
pub type Slot = (u32, u32);

#[derive(Default)]
pub struct Module {
    pub words: Vec<u32>,
    pub kernels: Vec<Kernel>,
    pub needs: Vec<Need>,
}

pub struct Kernel {
    pub name: String,
    pub attributes: String,
    pub required_size: Option<[u32; 3]>,
    pub arguments: Vec<Argument>,
}

pub struct Argument {
    pub ordinal: u32,
    pub place: Place,
    pub info: Info,
}

/// The answers to `clGetKernelArgInfo`.
#[derive(Clone)]
pub struct Info {
    pub name: String,
    pub type_name: String,
    pub address: u32,
    pub access: u32,
    pub qualifiers: u32,
}

/// Where an argument goes.
#[derive(Clone, Copy)]
pub enum Place {
    Buffer { slot: Slot, uniform: bool },
    ValueInBuffer { slot: Slot, uniform: bool, offset: u32, size: u32 },
    PushedValue { offset: u32, size: u32 },
    Image { slot: Slot, written: bool },
    Texels { slot: Slot, written: bool },
    Sampler(Slot),
    Local { constant: u32, element_size: u32 },
}

/// A fact about a launch.
#[derive(Clone, Copy)]
pub enum Fact {
    Dimensions,
    Offset,
    GlobalSize,
    LocalSize,
    Groups,
    /// Always 0, because a launch is never cut into regions.
    FirstGroup,
}

/// What the module wants besides a kernel's arguments.
pub enum Need {
    Constants(Fact, Vec<u32>),
    Pushed { fact: Fact, offset: u32 },
    Sampler { slot: Slot, mask: u32 },
    Zeros { slot: Slot, size: u32 },
}

fn text(words: &[u32]) -> String {
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    CStr::from_bytes_until_nul(&bytes).unwrap().to_string_lossy().into_owned()
}

/// What each id that was defined so far stands for.
#[derive(Default)]
struct Ids {
    strings: HashMap<u32, String>,
    numbers: HashMap<u32, u32>,
    kernels: HashMap<u32, usize>,
    infos: HashMap<u32, Info>,
}

impl Module {
    pub fn read(spirv: &[u8]) -> Module {
        let words: Vec<u32> = spirv.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
        let (mut module, mut ids, mut reflection) = (Module::default(), Ids::default(), None);
        let mut rest = &words[5..];
        while let Some(first) = rest.first() {
            let instruction = rest.split_off(..*first as usize >> 16).unwrap();
            match (first & 0xffff, &instruction[1..]) {
                (OP_STRING, [id, string @ ..]) => drop(ids.strings.insert(*id, text(string))),
                (OP_CONSTANT, [_, id, number]) => drop(ids.numbers.insert(*id, *number)),
                (OP_EXT_INST_IMPORT, [id, name @ ..]) if text(name).contains("ClspvReflection") => {
                    reflection = Some(id)
                }
                (OP_EXT_INST, [_, id, set, number, operands @ ..]) if Some(set) == reflection => {
                    module.note(&mut ids, *id, *number, operands)
                }
                _ => {}
            }
        }
        module
            .kernels
            .iter_mut()
            .for_each(|kernel| kernel.arguments.sort_by_key(|argument| argument.ordinal));
        Module { words, ..module }
    }

    /// Takes in one instruction. The names beside the numbers are those of the set's specification.
    fn note(&mut self, ids: &mut Ids, id: u32, instruction: u32, operands: &[u32]) {
        let number = |at: usize| ids.numbers[&operands[at]];
        let string = |at: usize| ids.strings[&operands[at]].clone();
        let slot = |at: usize| (number(at), number(at + 1));
        let constants = |fact| Need::Constants(fact, (0..operands.len()).map(number).collect());
        let pushed = |fact| Need::Pushed { fact, offset: number(0) };
        match instruction {
            // Kernel
            1 => {
                let (name, attributes) = (string(1), string(4));
                ids.kernels.insert(id, self.kernels.len());
                self.kernels.push(Kernel { name, attributes, required_size: None, arguments: Vec::new() });
            }
            // ArgumentInfo
            2 => {
                let (address, access, qualifiers) = (number(2), number(3), number(4));
                let info = Info { name: string(0), type_name: string(1), address, access, qualifiers };
                ids.infos.insert(id, info);
            }
            // Argument, followed by each name below
            3..=11 | 34 | 35 => {
                let place = match instruction {
                    // StorageBuffer, Uniform
                    3 | 4 => Place::Buffer { slot: slot(2), uniform: instruction == 4 },
                    // PodStorageBuffer, PodUniform
                    5 | 6 => {
                        let uniform = instruction == 6;
                        Place::ValueInBuffer { slot: slot(2), uniform, offset: number(4), size: number(5) }
                    }
                    // PodPushConstant
                    7 => Place::PushedValue { offset: number(2), size: number(3) },
                    // SampledImage, StorageImage
                    8 | 9 => Place::Image { slot: slot(2), written: instruction == 9 },
                    // StorageTexelBuffer, UniformTexelBuffer
                    34 | 35 => Place::Texels { slot: slot(2), written: instruction == 34 },
                    // Sampler
                    10 => Place::Sampler(slot(2)),
                    // Workgroup
                    _ => Place::Local { constant: number(2), element_size: number(3) },
                };
                let info = ids.infos[operands.last().unwrap()].clone();
                let argument = Argument { ordinal: number(1), place, info };
                self.kernels[ids.kernels[&operands[0]]].arguments.push(argument);
            }
            // PropertyRequiredWorkgroupSize
            24 => self.kernels[ids.kernels[&operands[0]]].required_size = Some([1, 2, 3].map(number)),
            // PrintfInfo, WorkgroupVariableSize
            38 | 42 => {}
            _ => self.needs.push(match instruction {
                // SpecConstant: WorkgroupSize, GlobalOffset, WorkDim
                12 => constants(Fact::LocalSize),
                13 => constants(Fact::Offset),
                14 => constants(Fact::Dimensions),
                // PushConstant: GlobalOffset or RegionOffset, EnqueuedLocalSize, GlobalSize, NumWorkgroups,
                // RegionGroupOffset
                15 | 18 => pushed(Fact::Offset),
                16 => pushed(Fact::LocalSize),
                17 => pushed(Fact::GlobalSize),
                19 => pushed(Fact::Groups),
                20 => pushed(Fact::FirstGroup),
                // LiteralSampler
                23 => Need::Sampler { slot: slot(0), mask: number(2) },
                // PrintfBufferStorageBuffer
                39 => Need::Zeros { slot: slot(0), size: number(2) },
                _ => panic!("the angle driver does not know Clspv's reflection instruction {instruction}"),
            }),
        }
    }
}
