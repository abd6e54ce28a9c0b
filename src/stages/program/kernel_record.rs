//! What we know about one of the application's kernels.

use std::sync::Arc;

use super::buffer_addresses::BufferAddresses;
use super::deferred_kernel::DeferredKernel;
use super::guard::guarded;
use super::history::History;
use super::record::{Need, Record};
use super::stack::with_room_to_compile;
use super::watch;
use crate::api::*;
use crate::cache::{Fact, KernelAnswers};
use crate::dispatch::Awake;
use crate::sync::Mutex;

pub struct KernelRecord {
    /// First, so that the real kernel goes before its program.
    pub stand_in: Option<Arc<DeferredKernel>>,
    /// What a kernel of this name from the real build said of itself.
    pub answers: Option<Arc<KernelAnswers>>,
    /// `None` unless a repair has given it parameters that the application does not know.
    pub addresses: Option<BufferAddresses>,
    history: Option<Arc<History>>,
    launch_watch: Mutex<Option<Awake>>,
    pub program: Arc<Record>,
}

impl KernelRecord {
    pub fn new(
        program: &Arc<Record>,
        answers: Option<Arc<KernelAnswers>>,
        stand_in: Option<DeferredKernel>,
        addresses: Option<BufferAddresses>,
    ) -> Self {
        let stand_in = stand_in.map(Arc::new);
        let history = {
            let mut state = program.state.lock();
            if state.stand_ins.len() == state.stand_ins.capacity() {
                state.stand_ins.retain(|stand_in| stand_in.strong_count() > 0);
            }
            state.stand_ins.extend(stand_in.as_ref().map(Arc::downgrade));
            state.built.history.clone()
        };
        history.as_ref().inspect(|history| history.watch_for_use());
        let awaits_launch = history
            .as_ref()
            .zip(answers.as_ref())
            .is_some_and(|(history, answers)| history.awaits_launch(&answers.name));
        let launch_watch = Mutex::new(awaits_launch.then(|| watch::LAUNCHES.wake()));
        Self { stand_in, answers, addresses, history, launch_watch, program: program.clone() }
    }

    /// Notes that the application is using the kernel, and gives the handle for the driver.
    pub fn use_it(&self, handle: Kernel) -> Result<Kernel, cl_int> {
        if let Some(history) = &self.history {
            guarded(|| history.note_use());
        }
        self.stand_in.as_ref().map_or(Ok(handle), |stand_in| real_kernel(&self.program, stand_in))
    }

    pub fn note_launch(&self) {
        let watch = self.launch_watch.lock().take();
        if let (Some(_), Some(history), Some(answers)) = (watch, &self.history, &self.answers) {
            guarded(|| history.learn(Fact::Launched(answers.name.clone())));
        }
    }

    /// Whether it is a stand-in with no real kernel behind it yet.
    pub fn is_deferred(&self) -> bool {
        self.stand_in.as_ref().is_some_and(|stand_in| stand_in.made().is_none())
    }
}

pub fn real_kernel(program: &Record, stand_in: &DeferredKernel) -> Result<Kernel, cl_int> {
    let twin = program.executable(Need::Use)?;
    // Some drivers compile here.
    let make = || with_room_to_compile(|| program.serving(&twin).kernel(&stand_in.name));
    stand_in.real(make).or(Err(CL_OUT_OF_RESOURCES))
}
