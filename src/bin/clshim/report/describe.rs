//! What a driver says of itself, before clshim changes anything.

use clshim::api::*;
use clshim::driver::Driver;
use clshim::stages::program::libraries::Loaded;

const CL_DEVICE_OPENCL_C_FEATURES: u32 = 0x106F;

/// Lines of the report, each with its depth.
pub type Say<'a> = &'a dyn Fn(usize, String);

macro_rules! named {
    ($($query:ident)*) => {
        [$((stringify!($query), $query)),*]
    };
}

/// The driver's own libraries, with their build ids, are those that starting it has loaded.
pub fn libraries(now: &[Loaded], before: &[Loaded], say: Say) {
    /// Enough for a maker's set, without all of a desktop's dependencies.
    const MOST: usize = 20;
    let new: Vec<_> = now.iter().filter(|new| before.iter().all(|old| old.path != new.path)).collect();
    for library in new.iter().take(MOST) {
        let id: String = library.build_id.iter().map(|byte| format!("{byte:02x}")).collect();
        say(
            0,
            format!(
                "Loads {}, build id {}",
                library.path.display(),
                if id.is_empty() { "none" } else { &id }
            ),
        );
    }
    if new.len() > MOST {
        say(0, format!("Loads {} more libraries", new.len() - MOST));
    }
}

/// `watch` gives the table through which a platform's own is to be called.
pub fn platforms(driver: &Driver, watch: impl Fn(&Table) -> Table, say: Say) {
    for platform in &driver.platforms {
        let table = watch(&platform.table);
        say(0, "Platform".into());
        for (title, query) in named!(CL_PLATFORM_NAME CL_PLATFORM_VENDOR CL_PLATFORM_VERSION CL_PLATFORM_PROFILE CL_PLATFORM_EXTENSIONS)
        {
            // SAFETY: the platform is this driver's.
            say(1, answer(title, text(unsafe { table.platform_info(platform.handle, query) })));
        }
        // SAFETY: the platform is this driver's.
        for device in unsafe { table.devices(platform.handle, CL_DEVICE_TYPE_ALL) } {
            say(0, "Device".into());
            // SAFETY: so is the device.
            describe_device(|query| unsafe { table.device_info(device, query) }, say);
        }
    }
}

fn describe_device<Q: info::Query>(ask: impl Fn(u32) -> Q, say: Say) {
    let each = |queries: &[(&str, u32)], read: &dyn Fn(Q) -> Result<String, cl_int>| {
        queries.iter().for_each(|&(title, query)| say(1, answer(title, read(ask(query)))));
    };
    each(
        &named!(CL_DEVICE_NAME CL_DEVICE_VENDOR CL_DEVICE_VERSION CL_DRIVER_VERSION CL_DEVICE_OPENCL_C_VERSION
            CL_DEVICE_PROFILE CL_DEVICE_EXTENSIONS),
        &|query| text(query),
    );
    each(&named!(CL_DEVICE_OPENCL_C_FEATURES), &|query| {
        let features = info::list::<info::NamedVersion>(query)?;
        Ok(features
            .iter()
            .map(|feature| String::from_utf8_lossy(feature.name()))
            .collect::<Vec<_>>()
            .join(" "))
    });
    each(
        &named!(CL_DEVICE_TYPE CL_DEVICE_SINGLE_FP_CONFIG CL_DEVICE_HALF_FP_CONFIG CL_DEVICE_SVM_CAPABILITIES),
        &|query| info::value::<u64>(query).map(|bits| format!("{bits:#x}")),
    );
    each(
        &named!(CL_DEVICE_MAX_COMPUTE_UNITS CL_DEVICE_ADDRESS_BITS CL_DEVICE_MEM_BASE_ADDR_ALIGN
            CL_DEVICE_MAX_CONSTANT_ARGS CL_DEVICE_IMAGE_SUPPORT),
        &|query| numbers::<u32>(query),
    );
    each(
        &named!(CL_DEVICE_GLOBAL_MEM_SIZE CL_DEVICE_MAX_MEM_ALLOC_SIZE CL_DEVICE_LOCAL_MEM_SIZE
            CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE),
        &|query| numbers::<u64>(query),
    );
    each(
        &named!(CL_DEVICE_MAX_WORK_GROUP_SIZE CL_DEVICE_MAX_WORK_ITEM_SIZES CL_DEVICE_MAX_PARAMETER_SIZE
            CL_DEVICE_IMAGE2D_MAX_WIDTH CL_DEVICE_IMAGE2D_MAX_HEIGHT CL_DEVICE_IMAGE_MAX_BUFFER_SIZE),
        &|query| numbers::<usize>(query),
    );
}

fn text(query: impl info::Query) -> Result<String, cl_int> {
    info::text(query).map(|text| format!("\"{text}\""))
}

fn numbers<T: info::Answer + ToString>(query: impl info::Query) -> Result<String, cl_int> {
    Ok(info::list::<T>(query)?.iter().map(T::to_string).collect::<Vec<_>>().join(" "))
}

fn answer(title: &str, answer: Result<String, cl_int>) -> String {
    format!("{title}: {}", answer.unwrap_or_else(|code| format!("error {code}")))
}
