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
