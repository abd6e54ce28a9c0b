//! `CLSHIM_DUMP`

use std::fs;

use twox_hash::XxHash3_128;

use crate::settings::DeviceSettings;

pub fn repair(settings: &DeviceSettings, before: &[u8], after: &[u8]) {
    let Some(folder) = &settings.dump else { return };
    let name = XxHash3_128::oneshot(&[before, after].concat()) as u64;
    let write = |stage, text| fs::write(folder.join(format!("{name:016x}.{stage}.cl")), text);
    let written = fs::create_dir_all(folder)
        .and_then(|()| write("before", before))
        .and_then(|()| write("after", after));
    if let Err(error) = written {
        log::warn!("cannot write to CLSHIM_DUMP={folder:?}: {error}");
    }
}
