//! A conforming ICD that does nothing, for measuring what a loader adds to a call.
//!
//! Objects are never freed. Events come from a ring, so that making one is a load and two stores.

use std::cell::Cell;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use test_drivers::answer::{answer, answer_list, answer_text, class_of_answer};
use test_drivers::constants::*;
use test_drivers::switches::switch;
use test_drivers::{Class, Driver, Function, Kind, Word, export, generated, icd};

const RING: usize = 4096;

static TABLE: LazyLock<[usize; icd::SLOTS]> = LazyLock::new(|| icd::table(Null::entry));
static PLATFORM: LazyLock<usize> = LazyLock::new(|| {
    EVENTS.iter().for_each(|event| event.store(TABLE.as_ptr() as usize, Relaxed));
    new_object()
});
static DEVICE: LazyLock<usize> = LazyLock::new(new_object);
static CONTEXT: LazyLock<usize> = LazyLock::new(new_object);
static EVENTS: [AtomicUsize; RING] = [const { AtomicUsize::new(0) }; RING];

thread_local! {
    /// For each thread, so that two do not measure each other's cache misses.
    static EVENTS_MADE: Cell<usize> = const { Cell::new(0) };
}

fn new_object() -> usize {
    Box::into_raw(Box::new(TABLE.as_ptr())) as usize
}

fn new_event(place: Word) {
    if !place.is_null() {
        let made = EVENTS_MADE.replace(EVENTS_MADE.get().wrapping_add(1));
        place.set(0, EVENTS[made % RING].as_ptr());
    }
}

/// Serves any function whose whole work is to succeed. C lets it ignore the arguments.
extern "C" fn succeed() -> i32 {
    CL_SUCCESS
}

#[rustfmt::skip]
extern "C" fn enqueue_kernel(
    _: usize, _: usize, _: u32, _: usize, _: usize, _: usize, _: u32, _: usize, event: usize,
) -> i32 {
    new_event(event.into());
    CL_SUCCESS
}

extern "C" fn list_platforms(room: u32, platforms: usize, count: usize) -> i32 {
    answer_list(&[room.into(), platforms.into(), count.into()], &[*PLATFORM]).into()
}

fn describe(query: u32, args: &[Word]) -> Word {
    match query {
        CL_PLATFORM_NAME | CL_PLATFORM_VENDOR | CL_DEVICE_NAME | CL_DEVICE_VENDOR => {
            answer_text(args, "Null")
        }
        CL_PLATFORM_VERSION | CL_DEVICE_VERSION => {
            answer_text(args, &format!("OpenCL {} Null", switch("NULL_VERSION").unwrap_or("3.0".into())))
        }
        // Enough to record a launch: every queue is in order, and everything has the same context.
        CL_QUEUE_PROPERTIES => answer(args, &[0u64]),
        CL_QUEUE_CONTEXT | CL_KERNEL_CONTEXT => answer(args, &[*CONTEXT]),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => answer(args, &[1usize; 3]),
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE => answer(args, &[0usize; 3]),
        CL_PLATFORM_PROFILE | CL_DEVICE_PROFILE => answer_text(args, "FULL_PROFILE"),
        CL_PLATFORM_EXTENSIONS | CL_DEVICE_EXTENSIONS => answer_text(args, "cl_khr_icd"),
        CL_PLATFORM_ICD_SUFFIX_KHR => answer_text(args, "NULL"),
        CL_DRIVER_VERSION => answer_text(args, "1.0"),
        CL_DEVICE_TYPE => answer(args, &[CL_DEVICE_TYPE_GPU]),
        CL_CONTEXT_NUM_DEVICES | CL_PROGRAM_NUM_DEVICES => answer(args, &[1u32]),
        CL_DEVICE_PLATFORM => answer(args, &[*PLATFORM]),
        _ if class_of_answer(query) == Some(Class::Device) && query != CL_DEVICE_PARENT_DEVICE => {
            answer(args, &[*DEVICE])
        }
        _ => CL_INVALID_VALUE.into(),
    }
}

struct Null;

impl Driver for Null {
    fn call(function: &'static Function, args: &mut [Word]) -> Word {
        if let Some(at) = function.position(Kind::Query) {
            return describe(args[at].into(), args);
        }
        if let Some(at) = function.position(Kind::Out(Class::Event)) {
            new_event(args[at]);
        }
        match (function.name, function.returns) {
            ("clGetPlatformIDs", _) => answer_list(args, &[*PLATFORM]),
            ("clGetDeviceIDs", _) if args[1].0 & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT) == 0 => {
                CL_DEVICE_NOT_FOUND.into()
            }
            ("clGetDeviceIDs", _) => answer_list(args, &[*DEVICE]),
            ("clGetExtensionFunctionAddress", _) => match args[0].text().as_str() {
                "clIcdGetPlatformIDsKHR" => Word::pointing_to(list_platforms as *const ()),
                name @ "clGetPlatformInfo" => Null::entry(Function::named(name).unwrap()).into(),
                _ => Word::NULL,
            },
            ("clCreateContext", _) => function.finish(args, CL_SUCCESS, (*CONTEXT).into()),
            (_, Kind::Handle(_)) => function.finish(args, CL_SUCCESS, new_object().into()),
            _ => function.finish(args, CL_SUCCESS, Word::NULL),
        }
    }

    fn entry(function: &Function) -> usize {
        match function.name {
            "clEnqueueNDRangeKernel" => enqueue_kernel as *const () as usize,
            "clSetKernelArg" | "clFlush" | "clFinish" | "clWaitForEvents" => succeed as *const () as usize,
            name if name.starts_with("clRetain") || name.starts_with("clRelease") => {
                succeed as *const () as usize
            }
            _ => generated::entry::<Null>(function.index),
        }
    }
}

export!(Null: clGetExtensionFunctionAddress);
