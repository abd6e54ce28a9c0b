//! A call that has failed, and the questions that can safely be asked about it.

use crate::api::object::Object;
use crate::api::*;
use crate::stages::trace::call::Call;
use crate::stages::trace::objects;
use crate::stages::trace::queries::devices_of;

#[derive(Clone, Copy)]
pub struct Failure<'a> {
    pub call: Call<'a>,
    pub code: cl_int,
    /// What a function that makes something has returned.
    pub result: u64,
    pub table: &'static Table,
}

impl Failure<'_> {
    /// The object that a parameter names, if the application holds it.
    pub fn held<const KIND: Kind>(&self, parameter: &str) -> Option<Object<KIND>> {
        let handle = self.call.get(parameter).filter(|&handle| objects::kind_of(handle) == Some(KIND))?;
        // SAFETY: the application holds it, and passed it to this table's driver.
        Some(unsafe { Object::new(self.table, Handle(handle as usize)) })
    }

    /// The queue's device, or the context's devices.
    pub fn devices(&self) -> Vec<Object<{ Device::KIND }>> {
        let of_queue = self.held::<{ Queue::KIND }>("queue").map(|queue| devices_of(queue, CL_QUEUE_DEVICE));
        let of_context = || Some(devices_of(self.held::<{ Context::KIND }>("context")?, CL_CONTEXT_DEVICES));
        of_queue.or_else(of_context).unwrap_or_default()
    }

    /// The largest answer that the devices give.
    pub fn limit(&self, name: u32) -> Option<u64> {
        self.devices().into_iter().filter_map(|device| number(device.query(name))).max()
    }
}

/// A number of either width.
pub fn number(query: impl info::Query) -> Option<u64> {
    match *info::list::<u8>(query).ok()? {
        [a, b, c, d] => Some(u32::from_ne_bytes([a, b, c, d]).into()),
        ref bytes => bytes.try_into().ok().map(u64::from_ne_bytes),
    }
}

pub fn sizes(query: impl info::Query) -> Vec<u64> {
    info::list::<usize>(query).unwrap_or_default().into_iter().map(|size| size as u64).collect()
}
