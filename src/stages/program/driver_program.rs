//! Programs in the driver that we hold a reference to, and the making of more.

use std::ffi::c_void;
use std::ops::Deref;
use std::ptr;
use std::sync::Arc;

use super::guard::room_for;
use super::options::Options;
use crate::api::info::Query;
use crate::api::object::{Object, Retained};
use crate::api::*;
use crate::dispatch::{Chain, Stage};
use crate::settings::DeviceSettings;

pub type CreateWithIl = unsafe extern "C" fn(Context, *const c_void, usize, ErrorOut) -> Program;

/// The context that a program is in.
pub struct Site {
    pub chain: &'static Chain,
    pub context: Object<{ Context::KIND }>,
    pub devices: Vec<Device>,
}

impl Site {
    /// # Safety
    /// `context` is a context of `chain`, and outlives the result's use. A program keeps its context alive.
    pub unsafe fn new(chain: &'static Chain, context: Context) -> Result<Arc<Self>, cl_int> {
        // SAFETY: the chain's tables accept its contexts.
        let context = unsafe { Object::new(chain.below(Stage::Program), context) };
        Ok(Arc::new(Self { chain, context, devices: info::list(context.query(CL_CONTEXT_DEVICES))? }))
    }

    /// The table that this stage stands on.
    pub fn table(&self) -> &'static Table {
        self.context.table
    }

    /// The settings of a build for these devices, or if there are none for all of the context's.
    pub fn settings(&self, devices: &[Device]) -> &'static DeviceSettings {
        // SAFETY: the devices are the context's, or ones that the application has named for this driver.
        unsafe { self.chain.settings_for(if devices.is_empty() { &self.devices } else { devices }) }
    }

    /// Whether the wrappers beneath us ask the driver for argument information, to tell a scalar from a handle.
    pub fn needs_argument_info(&self) -> bool {
        cfg!(target_pointer_width = "32") && self.chain.wrapped
    }

    /// Among the context's devices.
    pub fn place_of(&self, device: Device) -> Option<u32> {
        self.devices.iter().position(|known| *known == device).map(|place| place as u32)
    }

    /// # Safety
    /// `program` is a live program of this context.
    pub unsafe fn retain(self: &Arc<Self>, program: Program) -> Result<DriverProgram, cl_int> {
        // SAFETY: a context's table accepts its programs.
        let program = unsafe { self.context.sibling(program) }?.retain()?;
        Ok(DriverProgram { program, site: self.clone() })
    }

    fn create(self: &Arc<Self>, create: impl FnOnce(ErrorOut) -> Program) -> Result<DriverProgram, cl_int> {
        // SAFETY: each `create` below makes a program in this context.
        let program = unsafe { self.context.create(create) }?;
        Ok(DriverProgram { program, site: self.clone() })
    }

    pub fn with_source(self: &Arc<Self>, source: &[u8]) -> Result<DriverProgram, cl_int> {
        // A length of 0 means that the text has a terminator.
        let (text, length) =
            (if source.is_empty() { c"".as_ptr() } else { source.as_ptr().cast() }, source.len());
        let create = self.table().clCreateProgramWithSource;
        // SAFETY: the text has that length.
        self.create(|error| unsafe { create(self.context.handle, 1, &text, &length, error) })
    }

    /// A program that costs the driver nothing, with one reference for the application and one for us.
    pub fn placeholder(self: &Arc<Self>) -> Result<(Program, DriverProgram), cl_int> {
        let ours = self.with_source(b"/* A placeholder of clshim's */\n")?;
        Ok((ours.retain()?.give_away(), ours))
    }

    /// `through` is the core function or the extension's, whichever the application called.
    pub fn with_il(self: &Arc<Self>, il: &[u8], through: CreateWithIl) -> Result<DriverProgram, cl_int> {
        // SAFETY: the IL has that length.
        self.create(|error| unsafe { through(self.context.handle, il.as_ptr().cast(), il.len(), error) })
    }

    /// Links programs of this context, for all of its devices.
    pub fn linked(
        self: &Arc<Self>,
        objects: &[&DriverProgram],
        options: &Options,
    ) -> Result<DriverProgram, cl_int> {
        let handles: Vec<_> = objects.iter().map(|object| object.handle).collect();
        let (context, link, mut code) = (self.context.handle, self.table().clLinkProgram, CL_SUCCESS);
        // SAFETY: the programs are alive. A link that fails may still make a program, which must be released.
        let program = self.create(|_| unsafe {
            let (count, error) = (handles.len() as u32, ErrorOut::new(&raw mut code));
            link(
                context,
                0,
                ptr::null(),
                options.pointer(),
                count,
                handles.as_ptr(),
                None,
                ptr::null_mut(),
                error,
            )
        });
        check(code).and(program)
    }

    /// Takes a binary for each of the context's devices.
    pub fn with_binaries(self: &Arc<Self>, binaries: &[Vec<u8>]) -> Result<DriverProgram, cl_int> {
        if self.devices.len() != binaries.len() {
            return Err(CL_INVALID_BINARY);
        }
        let (lengths, starts): (Vec<_>, Vec<_>) =
            binaries.iter().map(|binary| (binary.len(), binary.as_ptr())).unzip();
        let mut codes = vec![CL_SUCCESS; binaries.len()];
        let (context, count, devices) = (self.context.handle, binaries.len() as u32, self.devices.as_ptr());
        let create = self.table().clCreateProgramWithBinary;
        // SAFETY: each list has an item for every device.
        self.create(|error| unsafe {
            create(context, count, devices, lengths.as_ptr(), starts.as_ptr(), codes.as_mut_ptr(), error)
        })
    }
}

pub struct DriverProgram {
    program: Retained<{ Program::KIND }>,
    pub site: Arc<Site>,
}

impl Deref for DriverProgram {
    type Target = Object<{ Program::KIND }>;

    fn deref(&self) -> &Self::Target {
        &self.program
    }
}

impl DriverProgram {
    pub fn build_info(&self, device: Device, name: u32) -> impl Query {
        // SAFETY: the program is alive, and the driver checks the device against its own.
        move |room, value, size| unsafe {
            (self.table.clGetProgramBuildInfo)(self.handle, device, name, room, value, size)
        }
    }

    /// Whether it has been built for each of the context's devices, in their order.
    pub fn is_built(&self) -> bool {
        let devices = &self.site.devices;
        let succeeded =
            |&device| info::value(self.build_info(device, CL_PROGRAM_BUILD_STATUS)) == Ok(CL_BUILD_SUCCESS);
        devices.iter().all(succeeded) && info::list(self.query(CL_PROGRAM_DEVICES)).as_ref() == Ok(devices)
    }

    /// With `;` between. `None` if the driver cannot list them, or cannot be trusted to.
    pub fn kernel_names(&self) -> Result<Option<Vec<u8>>, cl_int> {
        let platform = self.site.chain.platform;
        let can_list = platform.quirks.can_list_kernels && platform.version >= Version::new(1, 2);
        can_list.then(|| info::bytes(self.query(CL_PROGRAM_KERNEL_NAMES))).transpose()
    }

    pub fn kernel(&self, name: &[u8]) -> Result<Retained<{ Kernel::KIND }>, cl_int> {
        let name = [name, b"\0"].concat();
        // SAFETY: the program is alive, and the name has a terminator.
        unsafe { self.create(|error| (self.table.clCreateKernel)(self.handle, name.as_ptr().cast(), error)) }
    }

    /// One for each of the program's devices.
    pub fn binaries(&self) -> Result<Vec<Vec<u8>>, cl_int> {
        let sizes = info::list::<usize>(self.query(CL_PROGRAM_BINARY_SIZES))?;
        if sizes.is_empty() || sizes.contains(&0) {
            return Err(CL_INVALID_PROGRAM_EXECUTABLE);
        }
        let zeros = |size| {
            room_for(size).map(|mut binary| {
                binary.resize(size, 0);
                binary
            })
        };
        let mut binaries =
            sizes.into_iter().map(zeros).collect::<Option<Vec<_>>>().ok_or(CL_OUT_OF_HOST_MEMORY)?;
        let mut places: Vec<_> = binaries.iter_mut().map(Vec::as_mut_ptr).collect();
        check(self.query(CL_PROGRAM_BINARIES)(
            size_of_val(&*places),
            places.as_mut_ptr().cast(),
            ptr::null_mut(),
        ))?;
        Ok(binaries)
    }
}
