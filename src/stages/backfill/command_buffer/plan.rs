//! The recorded commands, and which must wait for which.

use std::mem;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::api::*;

pub const CL_INVALID_SYNC_POINT_WAIT_LIST_KHR: cl_int = -1139;

/// Enqueues one command, after some events. It owns a reference to each object that the command names.
pub type Command = Box<dyn Fn(&Table, Queue, &[Event], *mut Event) -> cl_int + Send + Sync>;

pub struct Step {
    /// `None` for a barrier.
    pub command: Option<Command>,
    /// Places of earlier steps.
    pub after: SmallVec<[usize; 2]>,
}

pub struct Draft {
    in_order: bool,
    steps: Vec<Step>,
    /// The step that all later ones wait for: the last barrier or, in order, the last step.
    fence: Option<usize>,
    /// The steps that no other waits for.
    ends: FxHashSet<usize>,
}

impl Draft {
    pub fn new(in_order: bool) -> Self {
        Self { in_order, steps: Vec::new(), fence: None, ends: FxHashSet::default() }
    }

    /// Adds a step and returns its sync point, which is its place counted from 1.
    pub fn add(&mut self, command: Option<Command>, sync_points: &[u32]) -> Result<u32, cl_int> {
        let place = self.steps.len();
        let known = sync_points.iter().all(|&point| (1..=place).contains(&(point as usize)));
        require(known, CL_INVALID_SYNC_POINT_WAIT_LIST_KHR)?;
        let sync_point = u32::try_from(place + 1).map_err(|_| CL_OUT_OF_RESOURCES)?;
        let mut after: SmallVec<_> = self.fence.into_iter().collect();
        match (&command, sync_points) {
            _ if self.in_order => {}
            (None, []) => after.extend(mem::take(&mut self.ends)),
            _ => after.extend(sync_points.iter().map(|&point| point as usize - 1)),
        }
        tiny_sort::stable::sort(&mut after);
        after.dedup();
        after.iter().for_each(|earlier| _ = self.ends.remove(earlier));
        self.ends.insert(place);
        if self.in_order || command.is_none() {
            self.fence = Some(place);
        }
        self.steps.push(Step { command, after });
        Ok(sync_point)
    }

    pub fn finish(mut self) -> Plan {
        if self.ends.len() > 1 {
            let mut after: SmallVec<_> = self.ends.into_iter().collect();
            tiny_sort::stable::sort(&mut after);
            self.steps.push(Step { command: None, after });
        }
        Plan(self.steps)
    }
}

/// Steps in the order of their recording. The last waits, directly or not, for all the others.
pub struct Plan(pub Vec<Step>);
