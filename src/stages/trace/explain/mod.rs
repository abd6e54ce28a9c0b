//! Why a call failed, as far as its arguments and the driver's own answers tell. A cause is never a guess.

mod failure;
mod kernels;
mod memory;
mod programs;
mod repeats;

use self::failure::Failure;
pub use self::repeats::{report, report_repeats};
use super::call::Call;
use super::objects;
use super::signature::{Form, List, Role, Scalar, noun};
use super::text::Bytes;
use crate::api::*;
use crate::dispatch::{Chain, Stage};
use crate::stages::program::muted;

/// `again` makes the same call with other arguments.
pub fn cause(
    call: Call,
    chain: Option<&'static Chain>,
    code: cl_int,
    result: u64,
    again: &dyn Fn(&[u64]) -> u64,
) -> Option<String> {
    bad_handle(call, code).or_else(|| {
        // The limits that count are the driver's, whatever the application is told.
        let failure = Failure { call, code, result, table: chain?.below(Stage::Overrides) };
        muted(|| {
            kernels::cause(&failure)
                .or_else(|| programs::cause(&failure))
                .or_else(|| memory::cause(&failure))
                .or_else(|| query(&failure, again))
                .or_else(|| others(&failure))
        })
    })
}

/// What is wrong with a value that should be a handle of this kind, if we can tell.
fn fault_of_handle(kind: Kind, handle: u64) -> Option<String> {
    match objects::kind_of(handle) {
        _ if handle == 0 => Some("is NULL".into()),
        Some(actual) if actual != kind => Some(format!("is a {}, not a {}", noun(actual), noun(kind))),
        None if objects::is_followed(kind) => {
            Some(format!("is {handle:#x}, which has been released or is no {}", noun(kind)))
        }
        _ => None,
    }
}

fn bad_handle(call: Call, code: cl_int) -> Option<String> {
    call.forms().find_map(|(at, form, word)| {
        let name = call.signature.parameters[at].name;
        match form {
            Form::Scalar(Scalar::Handle(kind)) if kind == code => {
                Some(format!("{name} {}", fault_of_handle(kind, word)?))
            }
            Form::List(List::Handles(kind)) => {
                let count = call.words[at - 1];
                let is_blamed = code == kind || code == CL_INVALID_EVENT_WAIT_LIST && kind == Event::KIND;
                if (count == 0) != (word == 0)
                    && (is_blamed || code == CL_INVALID_VALUE && kind != Event::KIND)
                {
                    let state = if word == 0 { "NULL" } else { "not NULL" };
                    return Some(format!("{name} is {state}, and its length is given as {count}"));
                }
                let mut items = is_blamed.then(|| call.list(name))?.into_iter().enumerate();
                items.find_map(|(index, item)| {
                    Some(format!("{name}[{index}] {}", fault_of_handle(kind, item)?))
                })
            }
            _ => None,
        }
    })
}

fn query(failure: &Failure, again: &dyn Fn(&[u64]) -> u64) -> Option<String> {
    let Failure { call, code: CL_INVALID_VALUE, .. } = failure else { return None };
    let [name, size, value, size_ret] =
        ["name", "size", "value", "size_ret"].map(|name| call.signature.place(name));
    let (name, room) = (call.words[name?], call.words[size?]);
    let name = names::constant(name).map_or_else(|| format!("{name:#x}"), Into::into);
    let (mut words, mut needed) = (call.words.to_vec(), 0usize);
    [words[size?], words[value?], words[size_ret?]] = [0, 0, &raw mut needed as u64];
    if again(&words) as cl_int != CL_SUCCESS {
        return Some(format!("the driver does not answer the query {name}"));
    }
    (needed as u64 > room).then(|| format!("{name} needs {needed} bytes, and there is room for {room}"))
}

fn others(failure: &Failure) -> Option<String> {
    let call = failure.call;
    match failure.code {
        _ if !failure.table.has(call.signature.entry) => {
            Some("the driver does not have this function".into())
        }
        CL_DEVICE_NOT_FOUND => Some(format!(
            "the platform shows no device of type {}",
            names::DEVICE_TYPES.flags(call.get("device_type")?)
        )),
        CL_INVALID_CONTEXT => {
            let context =
                failure.held::<{ Queue::KIND }>("queue")?.value::<Context>(CL_QUEUE_CONTEXT).ok()?;
            call.forms().find_map(|(at, form, _)| {
                let name = call.signature.parameters[at].name;
                let other: Context = match form {
                    Form::Scalar(Scalar::Handle(Kernel::KIND)) => {
                        failure.held::<{ Kernel::KIND }>(name)?.value(CL_KERNEL_CONTEXT)
                    }
                    Form::Scalar(Scalar::Handle(Mem::KIND)) => {
                        failure.held::<{ Mem::KIND }>(name)?.value(CL_MEM_CONTEXT)
                    }
                    _ => return None,
                }
                .ok()?;
                (other != context).then(|| format!("{name} belongs to another context than the queue"))
            })
        }
        CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_RESOURCES => {
            let memory = failure.limit(CL_DEVICE_GLOBAL_MEM_SIZE)?;
            let is_new = call.signature.role == Role::Create(Mem::KIND);
            let wanted = call
                .get("size")
                .filter(|_| is_new)
                .map(|size| format!("{} more were asked for; ", Bytes(size)));
            let held = Bytes(objects::allocated());
            Some(format!(
                "{}buffers and images hold {held} of the device's {}",
                wanted.unwrap_or_default(),
                Bytes(memory)
            ))
        }
        _ => None,
    }
}
