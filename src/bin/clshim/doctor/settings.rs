//! Each setting in force, and where it came from.

use clshim::driver::search::Finding;
use clshim::settings::{Assignment, DeviceStrings, Sources};
use serde::Serialize;

use super::probe::Started;

#[derive(Serialize)]
pub struct Settings {
    /// The files of profiles that were found.
    pub files: Vec<String>,
    pub mistakes: Vec<String>,
    pub everywhere: Vec<Given>,
    /// Only the devices for which profiles add something.
    pub devices: Vec<ForDevice>,
    /// How many profiles are left out, because they are for other programs.
    pub for_other_programs: usize,
}

#[derive(Serialize)]
pub struct ForDevice {
    pub name: String,
    pub settings: Vec<Given>,
}

#[derive(Serialize, PartialEq)]
pub struct Given {
    pub name: &'static str,
    pub value: String,
    pub origin: String,
}

impl Given {
    fn new(Assignment { row, text, origin }: &Assignment) -> Self {
        let is_bad = row.accepted_instead_of(text).is_some();
        let origin =
            format!("{origin}{}", if is_bad { " (a bad value, so the default is used)" } else { "" });
        Self { name: row.name, value: text.to_string_lossy().into_owned(), origin }
    }
}

impl Settings {
    /// As `program` would have them, or else a program that no profile names.
    pub fn of(program: Option<&str>, findings: &[Finding<Started>]) -> Self {
        let sources = Sources::for_program(program);
        let everywhere: Vec<_> = sources.in_force_everywhere().into_iter().map(Given::new).collect();
        let mut devices: Vec<ForDevice> = Vec::new();
        for (platform, all) in
            findings.iter().filter_map(Finding::driver).flat_map(|driver| &driver.platforms)
        {
            let all: Vec<DeviceStrings> = all.iter().cloned().map(Into::into).collect();
            for device in &all {
                let given = sources.in_force_on(platform, device, &all).into_iter().map(Given::new);
                let settings: Vec<_> = given.filter(|given| !everywhere.contains(given)).collect();
                let repeats =
                    devices.iter().any(|known| known.name == device.name && known.settings == settings);
                if !settings.is_empty() && !repeats {
                    devices.push(ForDevice { name: device.name.clone(), settings });
                }
            }
        }
        let files = sources.files.iter().map(|file| file.display().to_string()).collect();
        Self {
            files,
            mistakes: sources.complaints,
            everywhere,
            devices,
            for_other_programs: sources.for_other_programs,
        }
    }

    /// Headings, each with the settings under it.
    pub fn groups(&self) -> Vec<(String, &[Given])> {
        let mut groups = Vec::new();
        if !self.everywhere.is_empty() {
            groups.push(("For every device".into(), &self.everywhere[..]));
        }
        groups
            .extend(self.devices.iter().map(|device| (format!("For {}", device.name), &device.settings[..])));
        if groups.is_empty() {
            groups.push(("All have their defaults".into(), &[]));
        }
        if self.for_other_programs > 0 {
            let count = self.for_other_programs;
            groups.push((format!("Profiles for other programs: {count} (see doctor --program)"), &[]));
        }
        groups
    }
}
