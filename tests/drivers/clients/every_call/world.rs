//! The application's side: finding functions, and making an object of each class.

use std::cell::OnceCell;
use std::ffi::CString;

use test_drivers::answer::NameVersion;
use test_drivers::constants::*;
use test_drivers::mock::OWN_HANDLE;
use test_drivers::switches::switch;
use test_drivers::{Class, FUNCTIONS, Function, Kind, Word, symbol};

pub const SOURCE: &std::ffi::CStr = c"kernel void k(global int *buffer) {}";

pub struct World {
    library: String,
    platform: usize,
    context: OnceCell<Word>,
}

pub fn place<T>(value: &mut T) -> Word {
    Word::pointing_to(value)
}

impl World {
    pub fn new(mock: &str) -> World {
        let mut world =
            World { library: switch("TEST_LIBRARY").unwrap(), platform: 0, context: OnceCell::new() };
        let mut platforms = [0usize; 8];
        world.call("clGetPlatformIDs", &[Word(8), place(&mut platforms), Word::NULL]);
        let is_the_mock = |platform: &usize| {
            let mut name = [0u8; 64];
            world.call(
                "clGetPlatformInfo",
                &[(*platform).into(), CL_PLATFORM_NAME.into(), Word(64), place(&mut name), Word::NULL],
            );
            mock.ends_with(&format!("/lib{}.so", place(&mut name).text()))
        };
        world.platform = platforms.into_iter().find(is_the_mock).unwrap();
        world
    }

    /// Each function once, with the signature that the driver's revisions give it.
    pub fn functions(&self) -> impl Iterator<Item = &'static Function> {
        let mut extensions = [NameVersion::new("", 0); 128];
        let query = CL_DEVICE_EXTENSIONS_WITH_VERSION.into();
        let room = size_of_val(&extensions).into();
        self.call(
            "clGetDeviceInfo",
            &[self.make(Class::Device), query, room, place(&mut extensions), Word::NULL],
        );
        let revision = extensions.iter().find(|each| each.name() == "cl_khr_command_buffer").unwrap().version;
        let present = FUNCTIONS.iter().filter(|function| !function.superseded);
        present.map(move |function| Function::for_revision(function.name, revision).unwrap())
    }

    /// A function's export, or else its address as an extension.
    pub fn address(&self, function: &Function) -> usize {
        match symbol(&self.library, function.name) {
            Ok(address) => address.size(),
            // ocl-icd is older than OpenCL 3.1, and a newer loader would go through the table.
            Err(_) if function.node == Some((3, 1)) => {
                Word::from(Word::from(self.platform).get::<usize>(0)).get(function.slot.unwrap())
            }
            Err(error) => {
                assert!(function.is_extension(), "{error}");
                let name = CString::new(function.name).unwrap();
                let args = [self.platform.into(), Word::pointing_to(name.as_ptr())];
                let lookup = Function::named("clGetExtensionFunctionAddressForPlatform").unwrap();
                let address = (lookup.invoke)(self.address(lookup), &args);
                assert!(!address.is_null(), "{} is not handed out", function.name);
                address.size()
            }
        }
    }

    pub fn exports(&self, function: &Function) -> bool {
        symbol(&self.library, function.name).is_ok()
    }

    /// Makes a call that must succeed. Arguments left out at the end are NULL.
    fn call(&self, name: &str, args: &[Word]) -> Word {
        let function = Function::named(name).unwrap();
        let mut args = args.to_vec();
        args.resize(function.parameters.len(), Word::NULL);
        let result = (function.invoke)(self.address(function), &args);
        assert_eq!(result.is_null(), function.returns == Kind::Status, "{name}({args:x?}) gave {result:x?}");
        result
    }

    /// A new object; but there is one platform, one context and one first device.
    pub fn make(&self, class: Class) -> Word {
        let (one, null) = (Word(1), Word::NULL);
        let context = || self.make(Class::Context);
        match class {
            Class::Platform => self.platform.into(),
            Class::Device => self.devices()[0].into(),
            Class::Context => *self.context.get_or_init(|| self.new_context()),
            Class::Queue => self.call("clCreateCommandQueue", &[context(), self.make(Class::Device)]),
            Class::Mem => self.call("clCreateBuffer", &[context(), null, Word(64)]),
            Class::Sampler => self.call("clCreateSampler", &[context()]),
            Class::Program => {
                let program =
                    self.call("clCreateProgramWithSource", &[context(), one, place(&mut SOURCE.as_ptr())]);
                if switch("MOCK_MISSING").as_deref() != Some("clBuildProgram") {
                    self.call("clBuildProgram", &[program]);
                }
                program
            }
            Class::Kernel => {
                self.call("clCreateKernel", &[self.make(Class::Program), Word::pointing_to(c"k")])
            }
            Class::Event => self.call("clCreateUserEvent", &[context()]),
            Class::CommandBuffer => {
                self.call("clCreateCommandBufferKHR", &[one, place(&mut self.make(Class::Queue).size())])
            }
            Class::Command => self.record(self.make(Class::CommandBuffer)),
            Class::Semaphore => {
                self.call("clCreateSemaphoreWithPropertiesKHR", &[context(), place(&mut [0u64])])
            }
        }
    }

    pub fn new_context(&self) -> Word {
        self.call("clCreateContext", &[Word::NULL, Word(2), place(&mut self.devices())])
    }

    /// Records a kernel in a command buffer.
    pub fn record(&self, command_buffer: Word) -> Word {
        let mut command = 0usize;
        let mut args = [Word::NULL; 12];
        (args[0], args[3], args[11]) = (command_buffer, self.make(Class::Kernel), place(&mut command));
        self.call("clCommandNDRangeKernelKHR", &args);
        command.into()
    }

    pub fn devices(&self) -> [usize; 2] {
        let mut devices = [0; 2];
        self.call(
            "clGetDeviceIDs",
            &[self.platform.into(), CL_DEVICE_TYPE_ALL.into(), Word(2), place(&mut devices)],
        );
        devices
    }

    /// Asks the driver what it calls this object.
    pub fn own_handle(&self, class: Class, handle: usize) -> usize {
        let query = [Kind::Handle(class), Kind::Query];
        let function = FUNCTIONS.iter().find(|function| function.parameters.starts_with(&query)).unwrap();
        let mut own = 0usize;
        self.call(
            function.name,
            &[handle.into(), OWN_HANDLE.into(), size_of::<usize>().into(), place(&mut own)],
        );
        own
    }
}
