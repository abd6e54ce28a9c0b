//! Calls every function in functions.txt through `TEST_LIBRARY`, with the mock driver underneath.
//!
//! ```text
//! every_call MOCK passed|wrapped   each call reaches the driver intact, and its result or error comes back
//! every_call MOCK null             a NULL first handle gets its class's error, and no call reaches the driver
//! every_call MOCK missing NAME     prints what two calls of NAME give
//! ```

mod sample;
mod world;

use std::sync::Mutex;
use std::sync::atomic::{AtomicI32, AtomicUsize, Ordering::Relaxed};

use sample::{Item, Sample, flatten};
use test_drivers::constants::*;
use test_drivers::mock::Observer;
use test_drivers::switches::switch;
use test_drivers::{Class, FUNCTIONS, Function, Kind, Word, symbol};
use world::World;

/// An error that no function has, so that it can only have come from the driver.
const ODD_ERROR: i32 = -9876;

static WATCHED: AtomicUsize = AtomicUsize::new(usize::MAX);
static STATUS: AtomicI32 = AtomicI32::new(CL_SUCCESS);
/// The arguments of each call of the watched function, as the driver got them.
static RECEIVED: Mutex<Vec<Vec<Vec<Item>>>> = Mutex::new(Vec::new());

extern "C" fn observe(index: usize, args: *const Word) -> i32 {
    if index != WATCHED.load(Relaxed) {
        return CL_SUCCESS;
    }
    let function = &FUNCTIONS[index];
    let args = Word::pointing_to(args).items(function.parameters.len());
    RECEIVED.lock().unwrap().push(flatten(function, &args));
    STATUS.load(Relaxed)
}

/// Makes a call that the driver ends with `status`. Returns its result and what the driver got.
fn watch(world: &World, function: &Function, args: &[Word], status: i32) -> (Word, Vec<Vec<Vec<Item>>>) {
    let address = world.address(function);
    STATUS.store(status, Relaxed);
    WATCHED.store(function.index, Relaxed);
    let result = (function.invoke)(address, args);
    WATCHED.store(usize::MAX, Relaxed);
    (result, std::mem::take(&mut RECEIVED.lock().unwrap()))
}

/// The status that a call reported, if it has a way to.
fn status_of(function: &Function, args: &[Word], result: Word) -> Option<i32> {
    let errcode = function.position(Kind::Errcode).map(|at| args[at].get(0));
    errcode.or((function.returns == Kind::Status).then(|| result.into()))
}

fn assert_failed(function: &Function, args: &[Word], result: Word, error: i32) {
    assert_eq!(status_of(function, args, result).unwrap_or(error), error, "{}", function.name);
    assert!(
        function.returns == Kind::Status || result.is_null(),
        "{} failed but gave {result:?}",
        function.name
    );
}

fn check_forwarding(world: &World, function: &Function, wrapped: bool) {
    let name = function.name;
    for status in [ODD_ERROR, CL_SUCCESS] {
        let sample = Sample::new(world, function);
        let mut expected = flatten(function, &sample.args);
        for item in expected.iter_mut().flatten() {
            if let Item::Handle(class, handle) = item {
                *handle = world.own_handle(*class, *handle);
            }
        }
        let (result, mut received) = watch(world, function, &sample.args, status);
        if function.name == "clReleaseProgram" && switch("CLSHIM_REPAIR").is_none() {
            // Repair has a reference of its own to give up.
            received.dedup();
        }
        assert_eq!(received, [expected], "what the driver got (left) for {name}");
        if status != CL_SUCCESS {
            assert_failed(function, &sample.args, result, status);
            continue;
        }
        assert_eq!(status_of(function, &sample.args, result).unwrap_or(CL_SUCCESS), CL_SUCCESS, "{name}");
        assert!(function.returns != Kind::Pointer || !result.is_null(), "{name} lost its pointer");
        for (class, handle) in sample.handles_out(function, result) {
            assert_eq!(
                world.own_handle(class, handle) != handle,
                wrapped,
                "is the {class:?} from {name} wrapped?"
            );
        }
        if let Some(at) = function.position(Kind::Answer) {
            assert_eq!(
                sample.args[at + 1].get::<usize>(0),
                size_of::<usize>(),
                "the size of {name}'s answer"
            );
            assert_ne!(sample.args[at].get::<usize>(0), 0, "{name}'s answer");
        }
    }
}

fn check_null_handle(world: &World, function: &Function) -> bool {
    let Some(&Kind::Handle(class)) = function.parameters.first() else { return false };
    // NULL is the default platform; and a function that is not exported may be the driver's own.
    if class == Class::Platform || !world.exports(function) {
        return false;
    }
    let mut sample = Sample::new(world, function);
    sample.args[0] = Word::NULL;
    let (result, received) = watch(world, function, &sample.args, CL_SUCCESS);
    assert_failed(function, &sample.args, result, class.invalid());
    assert!(received.is_empty(), "{} gave the driver a NULL handle", function.name);
    true
}

fn main() {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let world = World::new(&args[0]);
    symbol(&args[0], "mock_observe").unwrap().function::<extern "C" fn(Observer)>()(observe);
    // A loader answers these itself.
    let own =
        ["clGetPlatformIDs", "clGetExtensionFunctionAddress", "clGetExtensionFunctionAddressForPlatform"];
    let functions = || {
        world.functions().filter(|function| !own.contains(&function.name) && !function.parameters.is_empty())
    };
    match args[1].as_str() {
        "null" => println!("{}", functions().filter(|function| check_null_handle(&world, function)).count()),
        "missing" => {
            let function = Function::named(&args[2]).unwrap();
            for _ in 0..2 {
                let sample = Sample::new(&world, function);
                let result = (function.invoke)(world.address(function), &sample.args);
                let failed = if result.is_null() { CL_INVALID_OPERATION } else { CL_SUCCESS };
                let status = status_of(function, &sample.args, result).unwrap_or(failed);
                if status != CL_SUCCESS {
                    assert_failed(function, &sample.args, result, status);
                }
                println!("{status}");
            }
        }
        mode => println!(
            "{}",
            functions().inspect(|function| check_forwarding(&world, function, mode == "wrapped")).count()
        ),
    }
}
