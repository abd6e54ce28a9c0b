//! Creating, retaining and releasing kernels.

use std::slice;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::buffer_addresses::BufferAddresses;
use super::deferred_kernel::DeferredKernel;
use super::guard::guarded;
use super::kernel_record::KernelRecord;
use super::record::{Built, Need, Record};
use super::{builds, registry};
use crate::api::object::Object;
use crate::api::*;
use crate::cache::{Fact, KernelAnswers, Name};
use crate::dispatch::{Stage, hook};
use crate::wrap::StandIn;

type Made = Object<{ Kernel::KIND }>;

/// Starts a record for a kernel that the driver has just made, and lets the cache learn from it.
fn follow(record: &Arc<Record>, built: &Built, kernel: Made, name: Option<&[u8]>) {
    builds::settle(record, built);
    let answers = built.history.as_ref().zip(name).and_then(|(history, name)| {
        let origin = built.twin.as_ref().map(|twin| &twin.origin);
        guarded(|| history.kernel_made(record.serving(&built.twin), origin, kernel, name))?
    });
    let asked = || BufferAddresses::of_kernel(record.site(), kernel);
    let addresses = answers.as_deref().map_or_else(asked, BufferAddresses::of_answers);
    registry::add_kernel(kernel.handle, KernelRecord::new(record, answers, None, addresses).into());
}

/// Stand-ins for kernels that earlier starts have made, if the program is deferred. It is all of them or none.
fn stand_ins(record: &Arc<Record>, names: &[&[u8]]) -> Option<Vec<Kernel>> {
    // A rebuild must find either no kernel, or one of the build that it replaces.
    record.state.lock().built.is_deferred.then_some(())?;
    let _turn = record.turn.lock();
    let built = record.built();
    let history = built.history.filter(|history| built.is_deferred && history.recipe.headers.is_none())?;
    let prepare = |&name: &&[u8]| -> Option<(Arc<KernelAnswers>, _)> {
        Some((
            history.known(|entry| entry.kernels.get(name).cloned())?,
            DeferredKernel::new(record.site().chain, name.into())?,
        ))
    };
    let hand_out = |(answers, stand_in): (Arc<KernelAnswers>, DeferredKernel)| {
        let (handle, addresses) = (stand_in.handle(), BufferAddresses::of_answers(&answers));
        registry::add_kernel(
            handle,
            KernelRecord::new(record, Some(answers), Some(stand_in), addresses).into(),
        );
        handle
    };
    Some(names.iter().map(prepare).collect::<Option<Vec<_>>>()?.into_iter().map(hand_out).collect())
}

hook!(clCreateKernel, |chain, program, kernel_name, error| {
    let create = chain.below(Stage::Program).clCreateKernel;
    let Some(record) = registry::program(program) else { return Ok(create(program, kernel_name, error)) };
    let name = c_string(kernel_name).map(|name| name.to_bytes());
    if let Some(&[stand_in]) = name.and_then(|name| stand_ins(&record, &[name])).as_deref() {
        error.set(CL_SUCCESS);
        return Ok(stand_in);
    }
    let twin = record.executable(Need::Passing)?;
    let serving = record.serving(&twin);
    let kernel = create(serving.handle, kernel_name, error);
    if let Ok(made) = serving.sibling(kernel) {
        follow(&record, &record.built(), made, name);
    }
    Ok(kernel)
});

hook!(clCreateKernelsInProgram, |chain, program, num_kernels, kernels, num_kernels_ret| {
    let create = chain.below(Stage::Program).clCreateKernelsInProgram;
    let Some(record) = registry::program(program) else {
        return Ok(create(program, num_kernels, kernels, num_kernels_ret));
    };
    let built = record.built();
    let order = built.history.as_ref().and_then(|history| history.known(|entry| entry.kernel_order.clone()));
    if let Some(order) = order
        .as_ref()
        .filter(|order| built.is_deferred && (kernels.is_null() || order.len() <= num_kernels as usize))
    {
        let names: Vec<_> = order.iter().map(Vec::as_slice).filter(|_| !kernels.is_null()).collect();
        if let Some(handles) = stand_ins(&record, &names) {
            handles.iter().enumerate().for_each(|(place, &handle)| kernels.add(place).write(handle));
            if let Some(count) = num_kernels_ret.as_mut() {
                *count = order.len() as u32;
            }
            return Ok(CL_SUCCESS);
        }
    }

    let twin = record.executable(Need::Passing)?;
    let (serving, mut own_count) = (record.serving(&twin), 0);
    let count =
        if num_kernels_ret.is_null() && !kernels.is_null() { &raw mut own_count } else { num_kernels_ret };
    check(create(serving.handle, num_kernels, kernels, count))?;
    if !kernels.is_null() {
        let handles = slice::from_raw_parts_mut(kernels, num_kernels.min(*count) as usize);
        let made: Vec<_> = handles.iter().filter_map(|&kernel| serving.sibling(kernel).ok()).collect();
        follow_all(&record, made, order).into_iter().zip(handles).for_each(|(kernel, place)| *place = kernel);
    }
    Ok(CL_SUCCESS)
});

/// Gives the kernels in the order of the real build, which binaries may not keep.
fn follow_all(record: &Arc<Record>, made: Vec<Made>, known_order: Option<Vec<Name>>) -> Vec<Kernel> {
    let built = record.built();
    let name = |kernel: Made| {
        built.history.as_ref().and_then(|_| info::bytes(kernel.query(CL_KERNEL_FUNCTION_NAME)).ok())
    };
    let mut named: Vec<_> = made.into_iter().map(|kernel| (name(kernel), kernel)).collect();
    named.iter().for_each(|(name, kernel)| follow(record, &built, *kernel, name.as_deref()));
    if let Some(history) = &built.history {
        let listed = || history.known(|entry| Some(entry.build.kernels()?.map(Vec::from).collect()));
        if let Some(order) = known_order.or_else(listed).filter(|_| built.is_from_cache()) {
            let places: FxHashMap<_, _> = order.into_iter().map(Some).zip(0..).collect();
            tiny_sort::stable::sort_by_key(&mut named, |(name, _)| places.get(name));
        }
        if let Some(order) = named.iter().map(|(name, _)| name.clone()).collect() {
            history.learn(Fact::KernelOrder(order));
        }
    }
    named.into_iter().map(|(_, kernel)| kernel.handle).collect()
}

hook!(clCloneKernel, |chain, source_kernel, error| {
    let clone = (chain.below(Stage::Program).clCloneKernel)(registry::use_kernel(source_kernel)?, error);
    if let Some(source) = registry::kernel(source_kernel).filter(|_| !clone.is_null()) {
        let record =
            KernelRecord::new(&source.program, source.answers.clone(), None, source.addresses.clone());
        registry::add_kernel(clone, record.into());
    }
    Ok(clone)
});

/// The driver has one reference to the kernel behind a stand-in, whatever the application has to the stand-in.
fn is_stand_in(kernel: Kernel) -> bool {
    StandIn::word(kernel).is_some()
}

hook!(clRetainKernel, |chain, kernel| {
    if !is_stand_in(kernel) {
        check((chain.below(Stage::Program).clRetainKernel)(kernel))?;
    }
    registry::kernel_retained(kernel);
    Ok(CL_SUCCESS)
});

hook!(clReleaseKernel, |chain, kernel| {
    let is_stand_in = is_stand_in(kernel);
    let release =
        || if is_stand_in { CL_SUCCESS } else { (chain.below(Stage::Program).clReleaseKernel)(kernel) };
    Ok(registry::release_kernel(kernel, release))
});
