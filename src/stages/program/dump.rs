//! `CLSHIM_DUMP` and `CLSHIM_REPLACE`: sources out to the user's files, and back.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use super::job::Job;
use super::source::Source;
use crate::cache::Digest;
use crate::settings::DeviceSettings;

/// Far above any real kernel.
const MAX_REPLACEMENT: u64 = 64 << 20;

fn into_folder(settings: &DeviceSettings, write: impl FnOnce(&Path) -> io::Result<()>) {
    let Some(folder) = &settings.dump else { return };
    if let Err(error) = fs::create_dir_all(folder).and_then(|()| write(folder)) {
        log::warn!("cannot write to CLSHIM_DUMP={folder:?}: {error}");
    }
}

/// Never replaces a file, because the user may have edited it for `CLSHIM_REPLACE`.
fn write_new(path: PathBuf, text: &[u8]) -> io::Result<()> {
    match File::create_new(&path) {
        Ok(mut file) => file.write_all(text).inspect_err(|_| _ = fs::remove_file(&path)),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
        Err(error) => Err(error),
    }
}

/// Writes `NAME.cl`, a line of `NAME.options` for each set of options, and the same for the headers of a compilation.
pub fn build(source: &Source, job: &Job) {
    into_folder(job.options.settings, |folder| {
        let name = source.name();
        write_new(folder.join(format!("{name}.cl")), &source.text)?;
        let mut line = job.options.given().to_vec();
        line.iter_mut().filter(|byte| b"\r\n".contains(byte)).for_each(|byte| *byte = b' ');
        for header in job.headers.unwrap_or_default() {
            write_new(folder.join(format!("{name}.{:.16}.h", Digest::of_bytes(header.text))), header.text)?;
        }
        line.push(b'\n');
        let path = folder.join(format!("{name}.options"));
        let (mut file, mut known) =
            (File::options().read(true).append(true).create(true).open(path)?, Vec::new());
        file.read_to_end(&mut known)?;
        if known.split_inclusive(|&byte| byte == b'\n').any(|old| old == line) {
            Ok(())
        } else {
            file.write_all(&line)
        }
    });
}

/// Writes a repair that is about to be tried.
pub fn repair(settings: &DeviceSettings, before: &[u8], after: &[u8]) {
    into_folder(settings, |folder| {
        let name = Digest::of(&(before, after));
        write_new(folder.join(format!("{name:.16}.before.cl")), before)?;
        write_new(folder.join(format!("{name:.16}.after.cl")), after)
    });
}

/// The user's file to build in the source's place, if there is one and it differs.
pub fn replacement(settings: &DeviceSettings, source: &Source) -> Option<(PathBuf, Source)> {
    let folder = settings.replace.as_ref()?;
    let path = folder.join(format!("{}.cl", source.name()));
    let text = match fs::metadata(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound && folder.is_dir() => return None,
        Ok(file) if !file.is_file() => Err(io::Error::other("it is not a file")),
        Ok(file) if file.len() > MAX_REPLACEMENT => Err(io::Error::other("it is larger than 64 MiB")),
        _ => fs::read(&path),
    };
    let not_text = || io::Error::other("it is empty, or is not ASCII or UTF-8 text");
    let without_mark = |text: Vec<u8>| match text.strip_prefix("\u{FEFF}".as_bytes()) {
        // Not every compiler takes the mark that some editors add.
        Some(rest) if text != source.text => rest.to_vec(),
        _ => text,
    };
    match text.and_then(|text| Source::new(without_mark(text)).ok_or_else(not_text)) {
        Ok(replacement) => (replacement.text != source.text).then_some((path, replacement)),
        Err(error) => {
            log::warn!("CLSHIM_REPLACE: {path:?} is not used: {error}");
            None
        }
    }
}
