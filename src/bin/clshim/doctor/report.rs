//! What the doctor found. `--json` prints these types as they stand.

use clshim::driver::search::{Finding, Location, Source};
use clshim::driver::{Description, Rejection};
use clshim::gpu::Backend;
use serde::Serialize;

use super::faults::Fault;
use super::probe::{KernelTest, Probes, Started};
use super::settings::Settings;

#[derive(Serialize)]
pub struct Report {
    pub version: &'static str,
    pub system: String,
    pub candidates: Vec<Candidate>,
    pub settings: Settings,
    pub usable: bool,
    pub next_step: String,
}

#[derive(Serialize)]
pub struct Candidate {
    pub name: String,
    pub source: Source,
    /// Whether applications get this far, rather than stop at an earlier driver.
    pub reached: bool,
    /// The way that worked, or else the one that got furthest.
    #[serde(flatten)]
    pub attempt: Attempt,
    pub failed_attempts: Vec<Attempt>,
    /// The file that holds the code of a driver that works.
    pub path: Option<String>,
    /// The maker's loader that led to that file.
    pub loader: Option<String>,
    pub devices: Vec<Device>,
    pub faults: Vec<Fault>,
    /// Whether a `.icd` file names it and it keeps the ICD rules.
    pub works_alone: bool,
}

#[derive(Serialize, PartialEq)]
pub struct Attempt {
    pub file: String,
    pub sphal: bool,
    #[serde(flatten)]
    pub status: Status,
}

#[derive(Serialize, PartialEq)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum Status {
    Works,
    #[serde(untagged)]
    Rejected(Rejection),
}

#[derive(Serialize)]
pub struct Device {
    #[serde(flatten)]
    pub description: Description,
    pub gpu_vendor: Option<String>,
    /// Such as `Adreno 830`, which the name may leave out.
    pub adreno: Option<String>,
    /// This and the next two are what the backend policy says for ggml, not a verdict on the driver.
    pub backend: String,
    pub load_opencl: bool,
    pub unload_vulkan: bool,
    /// `None` if the test kernel gave the right result.
    pub kernel_error: Option<String>,
}

impl Candidate {
    /// Also runs the test kernel, if the driver has devices and does not repeat an `earlier` one.
    pub fn examine(
        finding: &Finding<Started>,
        earlier: Option<&Finding<Started>>,
        reached: bool,
        probes: &Probes,
    ) -> Self {
        let rejected = |(location, rejection): &(_, Rejection)| {
            Attempt::new(location, Status::Rejected(rejection.clone()))
        };
        let mut candidate = Self {
            name: finding.name.display().to_string(),
            source: finding.source,
            reached,
            attempt: match &finding.found {
                Some((location, driver)) if driver.devices.is_empty() => {
                    rejected(&(location.clone(), Rejection::NoDevices))
                }
                Some((location, _)) if let Some(earlier) = earlier => {
                    rejected(&(location.clone(), Rejection::SameGpu(earlier.name.display().to_string())))
                }
                Some((location, _)) => Attempt::new(location, Status::Works),
                None => rejected(finding.rejection().expect("every name is tried in some way")),
            },
            failed_attempts: finding.rejections.iter().map(rejected).collect(),
            path: None,
            loader: None,
            devices: Vec::new(),
            faults: Vec::new(),
            works_alone: false,
        };
        if let Some((location, driver)) = &finding.found
            && candidate.attempt.status == Status::Works
        {
            let tests = probes.test_kernel(location, driver.devices.len());
            candidate.devices = driver.devices.iter().cloned().zip(tests).map(Device::new).collect();
            candidate.path = Some(driver.path.clone());
            candidate.loader = driver.loader.clone();
            candidate.works_alone = driver.suits_loaders && finding.source == Source::Vendor;
            if finding.source == Source::Search {
                candidate.faults.push(Fault::new("No .icd file names it.", "clshim searches for it."));
            }
            candidate.faults.extend(driver.faults.iter().cloned());
        }
        candidate
    }

    pub fn file_name(&self) -> &str {
        self.name.rsplit('/').next().unwrap_or_default()
    }

    /// What to call a working driver in `CLSHIM_DRIVER`. Under `clshim run`, the loader's bare name would mean clshim.
    pub fn name_for_settings(&self) -> &str {
        let path = self.loader.as_ref().or(self.path.as_ref());
        path.filter(|_| self.attempt.file.starts_with("libOpenCL.so")).unwrap_or(&self.attempt.file)
    }

    pub fn runs_kernels(&self) -> bool {
        self.devices.iter().any(|device| device.kernel_error.is_none())
    }

    pub fn is_fatal(&self) -> bool {
        matches!(&self.attempt.status, Status::Rejected(rejection) if rejection.is_fatal())
    }
}

impl Attempt {
    fn new(location: &Location, status: Status) -> Self {
        Self { file: location.file.display().to_string(), sphal: location.sphal, status }
    }
}

impl Device {
    fn new((description, test): (Description, KernelTest)) -> Self {
        let gpu = description.gpu();
        let backend = Backend::for_gpus([gpu]);
        Self {
            description,
            gpu_vendor: gpu.vendor.map(|vendor| vendor.to_string()),
            adreno: gpu.adreno.map(|model| model.to_string()),
            backend: backend.to_string(),
            load_opencl: backend.loads_opencl(),
            unload_vulkan: backend.unloads_vulkan(),
            kernel_error: test.err(),
        }
    }
}
