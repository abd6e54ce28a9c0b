//! The package of the Android app that bundles this library.

use std::ffi::{CStr, OsStr};
use std::fs::File;
use std::io::Read;
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rawzip::{CompressionMethod, FileReader, RECOMMENDED_BUFFER_SIZE, ZipArchive};

pub(super) struct Apk {
    pub path: PathBuf,
    archive: ZipArchive<FileReader>,
}

impl Apk {
    pub fn of_this_library() -> Option<Self> {
        let mut found = MaybeUninit::<libc::Dl_info>::uninit();
        // SAFETY: on success `dladdr` fills the structure, and the name lives as long as this library.
        let library = unsafe {
            let is_known = libc::dladdr(Self::of_this_library as *const _, found.as_mut_ptr()) != 0;
            CStr::from_ptr(is_known.then(|| found.assume_init().dli_fname).filter(|name| !name.is_null())?)
        };
        Self::holding(Path::new(OsStr::from_bytes(library.to_bytes())))
    }

    /// An app's libraries are in `APP/lib/ABI`, or stay in one of its archives as `APP/NAME.apk!/lib/ABI`.
    pub fn holding(library: &Path) -> Option<Self> {
        let above_lib = library.ancestors().nth(3)?;
        let is_archive = above_lib.as_os_str().as_bytes().ends_with(b"!");
        let path = if is_archive { above_lib.parent()? } else { above_lib }.join("base.apk");
        let file = File::open(&path).ok()?;
        let archive = ZipArchive::from_file(file, &mut vec![0; RECOMMENDED_BUFFER_SIZE]).ok()?;
        Some(Self { path, archive })
    }

    /// `None` if there is no such file, or it is damaged or longer than `limit`.
    pub fn read(&self, name: &str, limit: usize) -> Option<Vec<u8>> {
        let mut buffer = vec![0; RECOMMENDED_BUFFER_SIZE];
        let mut entries = self.archive.entries(&mut buffer);
        let (place, method) = loop {
            let entry = entries.next_entry().ok()??;
            if entry.file_path().as_ref() == name.as_bytes() {
                break (entry.wayfinder(), entry.compression_method());
            }
        };
        let mut stored = Vec::new();
        self.archive.get_entry(place).ok()?.reader().take(limit as u64 + 1).read_to_end(&mut stored).ok()?;
        match method {
            CompressionMethod::STORE => (stored.len() <= limit).then_some(stored),
            CompressionMethod::DEFLATE => {
                miniz_oxide::inflate::decompress_to_vec_with_limit(&stored, limit).ok()
            }
            _ => None,
        }
    }

    /// Whether the manifest says `android:debuggable="true"`. The kernel's "dumpable" flag, which Android's graphics
    /// loaders go by, would not do: a release app that is profileable has it too.
    pub fn is_debuggable(&self) -> bool {
        const LARGEST_MANIFEST: usize = 8 << 20;
        self.read("AndroidManifest.xml", LARGEST_MANIFEST).and_then(|xml| debuggable_attribute(&xml))
            == Some(true)
    }
}

/// Reads compiled XML, whose chunks androidfw's `ResourceTypes.h` describes.
fn debuggable_attribute(xml: &[u8]) -> Option<bool> {
    const RESOURCE_MAP: usize = 0x180;
    const START_ELEMENT: usize = 0x102;
    const DEBUGGABLE: usize = 0x0101_000f;
    const BOOLEAN: u8 = 0x12;
    let u16_at = |bytes: &[u8], at| Some(u16::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
    let u32_at = |bytes: &[u8], at| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize);

    let mut rest = xml.get(u16_at(xml, 2)?..)?;
    // Attributes give their names as places in the map of resource numbers.
    let mut place_of_name = None;
    loop {
        let (kind, header_size, size) = (u16_at(rest, 0)?, u16_at(rest, 2)?, u32_at(rest, 4)?);
        let body = rest.get(header_size.max(8)..size)?;
        if kind == RESOURCE_MAP {
            place_of_name = body.chunks(4).position(|id| u32_at(id, 0) == Some(DEBUGGABLE));
        } else if kind == START_ELEMENT {
            let (start, stride, count) = (u16_at(body, 8)?, u16_at(body, 10)?, u16_at(body, 12)?);
            for attribute in body.get(start..)?.chunks(stride.max(1)).take(count) {
                if u32_at(attribute, 4)? == place_of_name? {
                    return Some(*attribute.get(15)? == BOOLEAN && u32_at(attribute, 16)? != 0);
                }
            }
        }
        rest = &rest[size..];
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::process::Command;

    use tempfile::TempDir;

    use super::*;

    const PROFILES: &str =
        "[[profile]]\nlog = 'info'\n# Long enough, long enough, long enough to be compressed.\n";

    /// An installed app's folder, with a package that Android's own tool has made.
    fn installed(application: &str, options: &[&str]) -> TempDir {
        let folder = tempfile::tempdir().unwrap();
        let manifest = format!(
            r#"<manifest xmlns:android="http://schemas.android.com/apk/res/android" package="org.example">{application}</manifest>"#
        );
        fs::write(folder.path().join("AndroidManifest.xml"), manifest).unwrap();
        fs::create_dir_all(folder.path().join("assets/clshim")).unwrap();
        fs::write(folder.path().join("assets/clshim/clshim.toml"), PROFILES).unwrap();
        let mut aapt = Command::new("aapt2");
        aapt.args(["link", "--manifest", "AndroidManifest.xml", "-A", "assets", "-o", "base.apk"])
            .args(options);
        aapt.args(["-I", "/usr/share/android-framework-res/framework-res.apk"]).current_dir(&folder);
        assert!(aapt.status().expect("aapt2 is missing: run scripts/setup").success());
        folder
    }

    fn open(folder: &TempDir) -> Apk {
        Apk::holding(&folder.path().join("lib/arm64/libOpenCL.so")).unwrap()
    }

    #[test]
    fn only_the_manifests_word_makes_an_app_debuggable() {
        for (application, options, expected) in [
            (r#"<application android:label="a" android:debuggable="true"/>"#, &[][..], true),
            ("<application/>", &["--debug-mode"], true),
            (r#"<application android:debuggable="false" android:enabled="true"/>"#, &[], false),
            (
                r#"<application android:label="debuggable"><profileable android:shell="true"/></application>"#,
                &[],
                false,
            ),
        ] {
            assert_eq!(open(&installed(application, options)).is_debuggable(), expected, "{application}");
        }
    }

    #[test]
    fn a_manifest_that_is_cut_short_is_not_debuggable() {
        let xml = open(&installed("<application/>", &["--debug-mode"]))
            .read("AndroidManifest.xml", 1 << 20)
            .unwrap();
        let answers: Vec<_> = (0..xml.len()).map(|length| debuggable_attribute(&xml[..length])).collect();
        assert!(answers.is_sorted() && answers[xml.len() / 2].is_none() && !answers.contains(&Some(false)));
    }

    #[test]
    fn an_asset_is_found_from_each_place_that_a_library_is_loaded_from() {
        for options in [&[][..], &["-0", "toml"]] {
            let folder = installed("<application/>", options);
            for library in
                ["lib/arm64", "base.apk!/lib/arm64-v8a", "split_config.arm64_v8a.apk!/lib/arm64-v8a"]
            {
                let apk = Apk::holding(&folder.path().join(library).join("libOpenCL.so")).unwrap();
                assert_eq!(apk.read("assets/clshim/clshim.toml", 1000).unwrap(), PROFILES.as_bytes());
                assert_eq!(apk.read("assets/clshim/clshim.toml", 10), None);
                assert_eq!(apk.read("assets/other", 1000), None);
            }
        }
    }
}
