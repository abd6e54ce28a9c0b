//! What functions.txt says about a function.

use crate::constants::*;
use crate::{FUNCTIONS, Word};

/// Major and minor.
pub type Version = (u32, u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Platform,
    Device,
    Context,
    Queue,
    Mem,
    Sampler,
    Program,
    Kernel,
    Event,
    CommandBuffer,
    Command,
    Semaphore,
}

impl Class {
    /// The error for an invalid handle of this class.
    pub fn invalid(self) -> i32 {
        match self {
            Class::Platform => CL_INVALID_PLATFORM,
            Class::Device => CL_INVALID_DEVICE,
            Class::Context => CL_INVALID_CONTEXT,
            Class::Queue => CL_INVALID_COMMAND_QUEUE,
            Class::Mem => CL_INVALID_MEM_OBJECT,
            Class::Sampler => CL_INVALID_SAMPLER,
            Class::Program => CL_INVALID_PROGRAM,
            Class::Kernel => CL_INVALID_KERNEL,
            Class::Event => CL_INVALID_EVENT,
            Class::CommandBuffer => CL_INVALID_COMMAND_BUFFER_KHR,
            Class::Command => CL_INVALID_MUTABLE_COMMAND_KHR,
            Class::Semaphore => CL_INVALID_SEMAPHORE_KHR,
        }
    }
}

/// The type and meaning of a parameter or result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Void,
    Status,
    U32,
    U64,
    Size,
    /// Points to data without handles.
    Pointer,
    Text,
    Errcode,
    Handle(Class),
    /// Receives one new handle.
    Out(Class),
    /// The length of the lists that follow.
    Count,
    List(Class),
    OutList(Class),
    /// Receives the full length of the `OutList` before it.
    CountOut,
    /// A `param_name`.
    Query,
    /// A `param_value`, between its size and the place for the size needed.
    Answer,
    /// A list of `cl_properties`.
    Properties,
    ContextProperties,
    ImageDesc,
    /// The value in `clSetKernelArg`, after its size.
    ArgValue,
    /// The configurations in `clUpdateMutableCommandsKHR`.
    Configs,
    /// The same, as the one `cl_mutable_base_config_khr` of early revisions.
    ChainedConfigs,
    /// `void (*)(handle, user_data)`. The user data follows, as it does each kind of callback below.
    Notify,
    EventNotify,
    FreeNotify,
    ContextNotify,
    NativeFunction,
}

pub struct Function {
    pub index: usize,
    pub name: &'static str,
    /// `core`, `deprecated`, or the name of an extension.
    pub group: &'static str,
    /// This signature is out of date. The drivers use all such below revision 0.9.5 of cl_khr_command_buffer.
    pub superseded: bool,
    pub slot: Option<usize>,
    pub node: Option<Version>,
    pub returns: Kind,
    pub parameters: &'static [Kind],
    /// Calls the function of this signature that is at an address.
    pub invoke: fn(usize, &[Word]) -> Word,
}

impl Function {
    /// The function of this name, with its present signature.
    pub fn named(name: &str) -> Option<&'static Function> {
        FUNCTIONS.iter().find(|function| function.name == name)
    }

    /// The function of this name on a driver with that packed revision of cl_khr_command_buffer.
    pub fn for_revision(name: &str, command_buffer_revision: u32) -> Option<&'static Function> {
        let old = command_buffer_revision < packed_version(0, 9, 5);
        FUNCTIONS.iter().rfind(|function| function.name == name && (old || !function.superseded))
    }

    pub fn is_extension(&self) -> bool {
        self.group.starts_with("cl_")
    }

    pub fn position(&self, kind: Kind) -> Option<usize> {
        self.parameters.iter().position(|parameter| *parameter == kind)
    }

    /// The length of the list that is argument `at`.
    pub fn count_before(&self, at: usize, args: &[Word]) -> usize {
        args[self.parameters[..at].iter().rposition(|kind| *kind == Kind::Count).unwrap()].size()
    }

    /// Reports `status` the way this function does; `result` is what it returns if it has no status to return.
    pub fn finish(&self, args: &[Word], status: i32, result: Word) -> Word {
        if let Some(at) = self.position(Kind::Errcode) {
            args[at].set(0, status);
        }
        if self.returns == Kind::Status { status.into() } else { result }
    }

    pub fn fail(&self, args: &[Word], status: i32) -> Word {
        self.finish(args, status, Word::NULL)
    }
}
