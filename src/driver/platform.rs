//! One platform of a driver, and its functions gathered into a complete table.

use std::ffi::CStr;

use super::Description;
use super::dispatch::Dispatch;
use super::library::Library;
use super::linker::is_ours;
use super::memory::read_words;
use crate::api::*;
use crate::quirks::Quirks;
use crate::settings::{self, PlatformSettings};

pub struct DriverPlatform {
    /// The driver itself.
    pub library: Library,
    /// The maker's loader that led to it.
    pub loader: Option<Library>,
    pub handle: Platform,
    pub version: Version,
    pub quirks: &'static Quirks,
    /// The driver's functions, with an error stub in every gap.
    pub table: Table,
    /// The address in the first word of its handles; `None` if they cannot be dispatched on.
    pub dispatch_table: Option<usize>,
    pub settings: PlatformSettings,
}

/// Where a platform's handle came from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// A driver's `clIcdGetPlatformIDsKHR`.
    IcdEntry,
    /// A driver's `clGetPlatformIDs`. Such a handle may be any number.
    PlainEntry,
    /// A loader's `clGetPlatformIDs`.
    Loader,
}

impl DriverPlatform {
    /// A platform that the loader lists whose layer we are; `None` if it is clshim's own, or its driver is not found.
    pub fn behind_loader(handle: Platform) -> Option<Self> {
        Self::read(&Dispatch::owner(read_words(handle.0, 1)?[0])?, handle, Origin::IcdEntry)
    }

    pub(super) fn read(opened: &Library, handle: Platform, origin: Origin) -> Option<Self> {
        let address =
            (origin != Origin::PlainEntry).then(|| read_words(handle.0, 1)).flatten().map(|words| words[0]);
        let behind = address.filter(|_| origin == Origin::Loader).and_then(Dispatch::owner);
        let library = behind.as_ref().unwrap_or(opened);
        let mut platform = Self {
            library: library.clone(),
            loader: (library != opened).then(|| opened.clone()),
            handle,
            version: Version::OLDEST,
            quirks: &Quirks::UNKNOWN,
            table: Table::MISSING.clone(),
            dispatch_table: None,
            settings: settings::for_any_platform(),
        };

        // The version says how long the table is, and it takes the start of the table to ask for it.
        let mut dispatch = address.and_then(|address| Dispatch::start(library, handle, address));
        let in_table = dispatch.as_ref().and_then(|start| start.function(Entry::clGetPlatformInfo));
        let platform_info = in_table.or_else(|| library.icd_function(c"clGetPlatformInfo"))?;
        // SAFETY: it was found by that entry's name or slot.
        unsafe { platform.table.set(Entry::clGetPlatformInfo, platform_info) };
        let version = platform.text(CL_PLATFORM_VERSION);
        platform.quirks = Quirks::of(&platform.text(CL_PLATFORM_NAME), &version);
        platform.version = Version::parse(&version).unwrap_or(Version::OLDEST).max(Version::OLDEST);

        if let Some(dispatch) = &mut dispatch {
            dispatch.read_rest(platform.version, platform.quirks);
            platform.dispatch_table = address;
        }
        platform.gather(dispatch.as_ref());
        let devices = || platform.descriptions().map(Into::into).collect();
        platform.settings = settings::for_platform(|| platform.text(CL_PLATFORM_NAME), devices);
        Some(platform)
    }

    fn gather(&mut self, dispatch: Option<&Dispatch>) {
        self.table =
            Table { clGetPlatformInfo: self.table.clGetPlatformInfo, ..Table::missing_from(self.version) };
        // Core functions come first, because one of them looks up the others.
        for extensions in [false, true] {
            for &entry in Entry::ALL.iter().filter(|entry| entry.is_extension() == extensions) {
                let found = dispatch
                    .and_then(|dispatch| dispatch.function(entry))
                    .or_else(|| extensions.then(|| self.looked_up(entry.name()))?)
                    .or_else(|| self.library.symbol(entry.name()))
                    .or_else(|| entry.slot_since().is_none().then(|| self.loaders_export(entry.name()))?);
                if let Some(function) = found {
                    // SAFETY: it was found by this entry's name or slot.
                    unsafe { self.table.set(entry, function) };
                }
            }
        }
    }

    /// The driver's function for an application that asks by name. Qualcomm's lookup leaves out most of the
    /// vendor functions that its library exports.
    pub fn function(&self, name: &CStr) -> Option<Function> {
        self.looked_up(name).or_else(|| match Entry::named(name) {
            Some(entry) => (entry.is_extension() && self.table.has(entry)).then(|| self.table[entry]),
            None => self.library.symbol(name).or_else(|| self.loaders_export(name)),
        })
    }

    /// A maker's loader may be the only way to its driver's vendor functions, whose slots no one else knows.
    fn loaders_export(&self, name: &CStr) -> Option<Function> {
        self.loader.as_ref()?.symbol(name)
    }

    /// What the driver's own lookup hands out.
    fn looked_up(&self, name: &CStr) -> Option<Function> {
        if !self.table.has(Entry::clGetExtensionFunctionAddressForPlatform) {
            return self.library.extension_function(name);
        }
        // SAFETY: the platform is this driver's.
        let found =
            unsafe { (self.table.clGetExtensionFunctionAddressForPlatform)(self.handle, name.as_ptr()) };
        Function::new(found).filter(|function| !is_ours(*function))
    }

    /// One of the platform's strings; empty if the driver will not say.
    pub fn text(&self, name: u32) -> String {
        // SAFETY: the platform is this driver's.
        info::text(unsafe { self.table.platform_info(self.handle, name) }).unwrap_or_default()
    }

    /// The driver's own handles for its devices of one type.
    pub fn devices(&self, device_type: u64) -> Vec<Device> {
        // SAFETY: the platform is this driver's.
        unsafe { self.table.devices(self.handle, device_type) }
    }

    pub fn descriptions(&self) -> impl Iterator<Item = Description> {
        // SAFETY: the devices are this driver's.
        self.devices(CL_DEVICE_TYPE_ALL)
            .into_iter()
            .map(|device| unsafe { Description::of(&self.table, device) })
    }

    /// The oldest revision of an extension among the devices that list it. One that gives no revisions counts as 0.
    pub fn revision(&self, extension: &str) -> Result<Option<Version>, cl_int> {
        let of_device = |&device: &Device| {
            // SAFETY: the device is this driver's.
            let ask = |name| unsafe { self.table.device_info(device, name) };
            Ok(match info::list::<info::NamedVersion>(ask(CL_DEVICE_EXTENSIONS_WITH_VERSION)) {
                Ok(listed) => listed.iter().find(|e| e.name() == extension.as_bytes()).map(|e| e.version),
                Err(code @ (CL_OUT_OF_RESOURCES | CL_OUT_OF_HOST_MEMORY)) => return Err(code),
                Err(_) => {
                    lists(&info::text(ask(CL_DEVICE_EXTENSIONS))?, extension).then_some(Version::new(0, 0))
                }
            })
        };
        let devices = self.devices(CL_DEVICE_TYPE_ALL);
        let revisions: Vec<_> = devices.iter().map(of_device).collect::<Result<_, _>>()?;
        if devices.is_empty() { Err(CL_DEVICE_NOT_FOUND) } else { Ok(revisions.into_iter().flatten().min()) }
    }

    /// Whether it meets what ICD loaders demand of a platform.
    pub(super) fn conforms(&self) -> bool {
        // SAFETY: the platform is this driver's.
        let suffix =
            || info::bytes(unsafe { self.table.platform_info(self.handle, CL_PLATFORM_ICD_SUFFIX_KHR) });
        self.dispatch_table.is_some()
            && self.library.symbol(c"clGetExtensionFunctionAddress").is_some()
            && lists(&self.text(CL_PLATFORM_EXTENSIONS), "cl_khr_icd")
            && suffix().is_ok()
    }
}

/// Several names, and a maker's loader, may lead to one platform.
impl PartialEq for DriverPlatform {
    fn eq(&self, other: &Self) -> bool {
        self.library == other.library && self.handle == other.handle
    }
}

fn lists(extensions: &str, name: &str) -> bool {
    extensions.split_whitespace().any(|listed| listed == name)
}
