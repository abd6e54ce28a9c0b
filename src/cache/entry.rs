//! What is kept of one successful build, apart from its binaries.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use borsh::{BorshDeserialize, BorshSerialize};
use rustc_hash::FxHashSet;

use super::key::Digest;

/// A kernel's name, without a terminator.
pub type Name = Vec<u8>;

/// What was known when the build ended.
#[derive(Clone, Debug, Default, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Build {
    /// The first device's name, for people.
    pub device: String,
    /// A program that is not made from source is looked up before its options are known, so they are here.
    pub options: Digest,
    pub witnesses: Vec<Witness>,
    /// For each of the context's devices, the build log and, from OpenCL 1.2, the type of binary.
    pub outcomes: Vec<(Vec<u8>, Option<Vec<u8>>)>,
    /// With `;` between, if the driver can list them.
    pub kernel_names: Option<Vec<u8>>,
}

impl Build {
    pub fn kernels(&self) -> Option<impl Iterator<Item = &[u8]>> {
        Some(self.kernel_names.as_ref()?.split(|&byte| byte == b';').filter(|name| !name.is_empty()))
    }
}

/// A file that may have had a part in a build, and that is not known until the driver has built something.
#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub enum Witness {
    Library {
        path: Vec<u8>,
        fingerprint: Vec<u8>,
        stamp: Vec<u8>,
    },
    /// A program that the driver may run, by its path or its bare name.
    Tool {
        command: Vec<u8>,
        stamp: Vec<u8>,
    },
}

/// What a kernel from the real build said of itself.
#[derive(Clone, Debug, Default, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct KernelAnswers {
    pub name: Name,
    /// By the query's name and the number of the device or argument that it asks about.
    pub answers: BTreeMap<(u32, u32), Vec<u8>>,
}

impl KernelAnswers {
    pub fn get(&self, query: u32, place: u32) -> Option<&[u8]> {
        self.answers.get(&(query, place)).map(Vec::as_slice)
    }
}

/// Something learnt after the build. Facts are only ever added, and one that is lost is learnt again.
#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub enum Fact {
    Kernel(Arc<KernelAnswers>),
    /// The order in which `clCreateKernelsInProgram` gives them.
    KernelOrder(Vec<Name>),
    Launched(Name),
    /// An application, with the state of the included files, has built it and was watched for any use of it.
    BuiltBy(Digest),
    /// An application has gone on to use it.
    UsedBy(Digest),
    /// An application has asked for the binaries itself, and got them.
    Fetched,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entry {
    pub build: Build,
    pub kernels: BTreeMap<Name, Arc<KernelAnswers>>,
    pub kernel_order: Option<Vec<Name>>,
    pub launched: BTreeSet<Name>,
    pub was_fetched: bool,
    pub builders: FxHashSet<Digest>,
    pub users: FxHashSet<Digest>,
    /// If the file has binaries, the kernels that had been made when they were fetched.
    pub binaries_cover: Option<BTreeSet<Name>>,
    /// The checksum of its file's head, with which its facts are signed.
    pub(super) seal: u64,
}

impl Entry {
    pub fn new(build: Build) -> Self {
        Self { build, ..Self::default() }
    }

    /// Says whether the fact is new.
    pub fn learn(&mut self, fact: Fact) -> bool {
        match fact {
            Fact::Kernel(kernel) => self.kernels.insert(kernel.name.clone(), kernel).is_none(),
            Fact::KernelOrder(names) => self.kernel_order.replace(names).is_none(),
            Fact::Launched(name) => self.launched.insert(name),
            Fact::Fetched => !std::mem::replace(&mut self.was_fetched, true),
            Fact::BuiltBy(application) => self.builders.insert(application),
            Fact::UsedBy(application) => self.users.insert(application),
        }
    }

    pub(super) fn facts(&self) -> impl Iterator<Item = Fact> {
        (self.kernels.values().cloned().map(Fact::Kernel))
            .chain(self.kernel_order.clone().map(Fact::KernelOrder))
            .chain(self.launched.iter().cloned().map(Fact::Launched))
            .chain(self.was_fetched.then_some(Fact::Fetched))
            .chain(self.builders.iter().copied().map(Fact::BuiltBy))
            .chain(self.users.iter().copied().map(Fact::UsedBy))
    }

    pub fn were_all_launched(&self) -> bool {
        !self.launched.is_empty()
            && self.build.kernels().is_some_and(|mut names| names.all(|name| self.launched.contains(name)))
    }
}
