//! What each entry point's parameters mean, worked out from their names and types in the list.

use crate::api::names::{self, Names};
use crate::api::*;
use crate::sync::LazyLock;

macro_rules! spell_out {
    ($($visibility:tt fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty $(= $wrapping:ident)?;)*) => {
        concat!($(stringify!($result), $(",", stringify!($argument), ":", stringify!($type),)* ";",)*)
    };
}

/// The whole list as text, which takes less room than any structure: `result,name:type,name:type;` for each entry.
pub const LIST: &str = for_each_entry_point!(spell_out);

/// Each kind of object: its type in the list, and its name in a sentence.
const KINDS: [(Kind, &str, &str); 14] = [
    (Platform::KIND, "Platform", "platform"),
    (Device::KIND, "Device", "device"),
    (Context::KIND, "Context", "context"),
    (Queue::KIND, "Queue", "queue"),
    (Mem::KIND, "Mem", "memory object"),
    (Sampler::KIND, "Sampler", "sampler"),
    (Program::KIND, "Program", "program"),
    (Kernel::KIND, "Kernel", "kernel"),
    (Event::KIND, "Event", "event"),
    (CommandBuffer::KIND, "CommandBuffer", "command buffer"),
    (MutableCommand::KIND, "MutableCommand", "command"),
    (Recording::KIND, "Recording", "recording"),
    (Semaphore::KIND, "Semaphore", "semaphore"),
    (Accelerator::KIND, "Accelerator", "accelerator"),
];

pub fn noun(kind: Kind) -> &'static str {
    KINDS.iter().find(|known| known.0 == kind).map_or("object", |known| known.2)
}

fn kind_named(name: &str) -> Option<Kind> {
    KINDS.iter().find(|known| known.1 == name).map(|known| known.0)
}

/// How a value that is passed as one word is shown.
#[derive(Clone, Copy)]
pub enum Scalar {
    Number,
    Signed,
    Address,
    Handle(Kind),
    Bool,
    Constant,
    Status,
    Flags(Names),
}

/// What a pointer leads to.
#[derive(Clone, Copy)]
pub enum List {
    /// As many as the parameter before it says.
    Handles(Kind),
    /// As many as the parameter in that place says, and otherwise three.
    Sizes(Option<usize>),
    /// Pairs up to a zero, of words with this many bytes.
    Properties(usize),
    ImageFormat,
    ImageDesc,
}

#[derive(Clone, Copy)]
pub enum Form {
    Scalar(Scalar),
    List(List),
    Text,
    /// `errcode_ret`, which is shown as the result.
    Error,
    /// An `event` to return, or the `value` of a kernel's argument. These are read once the call has succeeded.
    Late,
}

pub struct Parameter {
    pub name: &'static str,
    pub form: Form,
}

/// What a call does that the stage keeps count of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Other,
    Create(Kind),
    CreateKernels,
    Retain(Kind),
    Release(Kind),
    SetArgument,
    Enqueue,
    Wait,
    Build,
}

pub struct Signature {
    pub entry: Entry,
    pub name: &'static str,
    pub parameters: Vec<Parameter>,
    pub role: Role,
    /// `None` for a function that returns its error code.
    pub result: Option<Scalar>,
    /// The places of some parameters that are needed on every call.
    pub error: Option<usize>,
    pub late: Option<usize>,
    pub blocking: Option<usize>,
}

static SIGNATURES: LazyLock<Vec<Signature>> =
    LazyLock::new(|| Entry::ALL.iter().zip(LIST.split(';')).map(Signature::parse).collect());

impl Signature {
    #[inline]
    pub fn of(entry: Entry) -> &'static Self {
        &SIGNATURES[entry as usize]
    }

    pub fn place(&self, name: &str) -> Option<usize> {
        self.parameters.iter().position(|parameter| parameter.name == name)
    }

    /// Whether some argument says which platform the call is for.
    pub fn leads_to_a_chain(&self) -> bool {
        self.parameters.iter().any(|parameter| {
            matches!(
                parameter.form,
                Form::Scalar(Scalar::Handle(_)) | Form::List(List::Handles(_) | List::Properties(_))
            )
        })
    }

    pub fn builds(&self) -> bool {
        self.role == Role::Build || self.entry == Entry::clLinkProgram
    }

    fn parse((&entry, line): (&Entry, &'static str)) -> Self {
        let name = entry.name().to_str().unwrap_or_default();
        let (result, parameters) = line.split_once(',').unwrap_or((line, ""));
        let typed: Vec<_> = parameters.split(',').filter_map(|parameter| parameter.split_once(':')).collect();
        let parameters: Vec<_> = (0..typed.len())
            .map(|at| Parameter { name: typed[at].0, form: form(name, &typed, at) })
            .collect();
        let place = |wanted: fn(&Parameter) -> bool| parameters.iter().position(wanted);
        Self {
            entry,
            name,
            role: role(entry, name, kind_named(result)),
            result: (result != "cl_int").then(|| kind_named(result).map_or(Scalar::Address, Scalar::Handle)),
            error: place(|parameter| matches!(parameter.form, Form::Error)),
            late: place(|parameter| matches!(parameter.form, Form::Late)),
            blocking: place(|parameter| parameter.name == "blocking"),
            parameters,
        }
    }
}

fn role(entry: Entry, name: &str, made: Option<Kind>) -> Role {
    match (entry, made, entry.subject()) {
        (_, Some(kind), _) => Role::Create(kind),
        (Entry::clCreateKernelsInProgram, ..) => Role::CreateKernels,
        (Entry::clFinish | Entry::clWaitForEvents, ..) => Role::Wait,
        (Entry::clBuildProgram | Entry::clCompileProgram, ..) => Role::Build,
        (_, _, Some(kind)) if name.starts_with("clRetain") => Role::Retain(kind),
        (_, _, Some(kind)) if name.starts_with("clRelease") => Role::Release(kind),
        _ if name.starts_with("clSetKernelArg") => Role::SetArgument,
        _ if name.starts_with("clEnqueue") => Role::Enqueue,
        _ => Role::Other,
    }
}

fn form(function: &str, parameters: &[(&str, &str)], at: usize) -> Form {
    let (name, of_type) = parameters[at];
    // `stringify!` puts blanks and line breaks where it likes.
    let of_type = &*of_type.split_whitespace().collect::<String>();
    let is_about = |word| function.contains(word);
    // Older revisions of these have other parameters in the same places, so no pointer can be trusted.
    let may_read = !function.starts_with("clCommand");
    match (name, of_type.strip_prefix("*const").filter(|_| may_read)) {
        _ if of_type == "ErrorOut" => Form::Error,
        ("event", _) if of_type == "*mutEvent" => Form::Late,
        ("value", _) if function == "clSetKernelArg" => Form::Late,
        (_, Some("c_char")) => Form::Text,
        (_, Some("cl_image_format")) => Form::List(List::ImageFormat),
        (_, Some("ImageDesc")) => Form::List(List::ImageDesc),
        (_, Some("ContextProperty")) => Form::List(List::Properties(size_of::<usize>())),
        ("properties", Some("u64")) if is_about("CommandQueue") || is_about("Sampler") => {
            Form::List(List::Properties(size_of::<u64>()))
        }
        ("offset" | "global" | "local", Some("usize")) => {
            Form::List(List::Sizes(parameters.iter().position(|(name, _)| *name == "dimensions")))
        }
        (_, Some("usize")) if name == "region" || name.ends_with("origin") => Form::List(List::Sizes(None)),
        (_, Some(item))
            if at > 0
                && parameters[at - 1].1 == "u32"
                && let Some(kind) = kind_named(item) =>
        {
            Form::List(List::Handles(kind))
        }
        _ => Form::Scalar(match (name, of_type) {
            (_, handle) if let Some(kind) = kind_named(handle) => Scalar::Handle(kind),
            ("device_type", "u64") => Scalar::Flags(names::DEVICE_TYPES),
            ("properties", "u64") => Scalar::Flags(names::QUEUE_FLAGS),
            ("flags" | "map_flags", "u64") if is_about("Map") => Scalar::Flags(names::MAP_FLAGS),
            ("flags", "u64") if is_about("Migrate") => Scalar::Flags(names::MIGRATION_FLAGS),
            ("flags", "u64") => Scalar::Flags(names::MEMORY_FLAGS),
            ("blocking" | "enable" | "normalized_coords", "u32") => Scalar::Bool,
            ("name" | "perf_hint", "u32") => Scalar::Constant,
            (_, "u32") if name.ends_with("_type") || name.ends_with("_mode") => Scalar::Constant,
            ("status" | "execution_status", "i32") => Scalar::Status,
            (_, "i32") => Scalar::Signed,
            (_, "u32" | "u64" | "usize") => Scalar::Number,
            _ => Scalar::Address,
        }),
    }
}
