//! The cache's folder: where it is, whether it can be trusted, and how large it may grow.

use std::collections::BinaryHeap;
use std::fs::{self, DirBuilder, Metadata};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{self, Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use super::slot::{self, Standing};
use crate::settings::{self, Cache};

pub const SIZE_LIMIT: u64 = 256 << 20;
pub(super) const ENTRY_LIMIT: u64 = SIZE_LIMIT / 4;

/// The endings of our files' names. The folder may hold other files, which we never touch.
pub(super) const ENTRY: &str = "clbin";
pub(super) const UNFINISHED: &str = "clpart";

fn user() -> u32 {
    // SAFETY: it takes nothing and cannot fail.
    unsafe { libc::geteuid() }
}

/// `None` if the cache is off or has nowhere to be.
pub fn location() -> Option<PathBuf> {
    let absolute = |name| settings::variable(name).map(PathBuf::from).filter(|path| path.is_absolute());
    match &settings::get().cache {
        _ if !super::is_wanted() => None,
        Cache::Folder(folder) => path::absolute(folder).ok(),
        _ => absolute("XDG_CACHE_HOME")
            .or_else(android_app_cache)
            .or_else(|| Some(absolute("HOME")?.join(".cache")))
            .map(|caches| caches.join("clshim")),
    }
}

/// What `Context.getCacheDir()` gives. An app's process is named after its package.
fn android_app_cache() -> Option<PathBuf> {
    let command_line =
        cfg!(target_os = "android").then(|| fs::read_to_string("/proc/self/cmdline").ok())??;
    app_cache(&command_line, user())
        .filter(|folder| fs::metadata(folder).is_ok_and(|found| found.uid() == user()))
}

fn app_cache(command_line: &str, uid: u32) -> Option<PathBuf> {
    const UIDS_PER_USER: u32 = 100_000;
    let package =
        command_line.split(['\0', ':']).next().filter(|name| name.contains('.') && !name.contains('/'))?;
    Some(format!("/data/user/{}/{package}/cache", uid / UIDS_PER_USER).into())
}

/// Whether nobody else can write to it. On Android a file's group is the app's own.
pub fn is_private(metadata: &Metadata) -> bool {
    let others = if cfg!(target_os = "android") { 0o002 } else { 0o022 };
    metadata.uid() == user() && metadata.mode() & others == 0
}

/// The folder, made if need be; `None` if it cannot be made or trusted.
pub(super) fn usable() -> Option<&'static Path> {
    static FOLDER: OnceLock<Option<PathBuf>> = OnceLock::new();
    let prepare = || {
        let folder = location()?;
        let nearest = folder.ancestors().find_map(|ancestor| fs::metadata(ancestor).ok())?;
        // Root with another user's HOME would leave a folder there that its owner could not use.
        if user() == 0 && nearest.uid() != 0 && settings::get().cache == Cache::DefaultFolder {
            log::info!("cache: {folder:?} is another user's, so it is not used");
            return None;
        }
        match DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&folder)
            .and_then(|()| fs::metadata(&folder))
        {
            Ok(metadata) if is_private(&metadata) => return Some(folder),
            Ok(_) => log::warn!("cache: others can write to {folder:?}, so it is not used"),
            Err(error) if settings::get().cache == Cache::DefaultFolder => {
                log::info!("cache: {folder:?}: {error}")
            }
            Err(error) => log::warn!("cache: {folder:?} cannot be made: {error}"),
        }
        None
    };
    FOLDER.get_or_init(prepare).as_deref()
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Stored {
    pub last_used: SystemTime,
    /// On disk.
    pub size: u64,
    pub path: PathBuf,
}

/// What an entry is for, for people.
pub struct Summary {
    pub device: String,
    pub kernels: String,
    pub is_retired: bool,
}

impl Stored {
    /// `None` if it is damaged or unfinished.
    pub fn summary(&self) -> Option<Summary> {
        let (standing, entry) = slot::parse(&fs::read(&self.path).ok()?)?;
        let entry = entry.filter(|_| self.path.extension() == Some(ENTRY.as_ref()))?;
        let is_retired = standing == Standing::Retired;
        Some(Summary { kernels: entry.answers.kernel_names(), device: entry.device, is_retired })
    }
}

/// Our files in `folder`, the most recently used first.
pub fn list(folder: &Path) -> io::Result<Vec<Stored>> {
    let ours = |found: io::Result<fs::DirEntry>| {
        let found = found.ok()?;
        let name = found.file_name();
        let (hash, ending) = name.to_str()?.split_once('.')?;
        let is_ours = hash.len() == 32 && [ENTRY, UNFINISHED].contains(&ending);
        let metadata = is_ours.then(|| found.metadata().ok())??;
        let size = metadata.len().max(metadata.blocks() * 512);
        Some(Stored { path: found.path(), size, last_used: metadata.modified().ok()? })
    };
    let mut all = BinaryHeap::from_iter(fs::read_dir(folder)?.filter_map(ours)).into_sorted_vec();
    all.reverse();
    Ok(all)
}

/// Keeps to the limit. The folder is listed at a process's first save, and again whenever it has added a share.
pub(super) fn note_growth(folder: &Path, bytes: u64) {
    const SHARE: u64 = SIZE_LIMIT / 16;
    static ADDED: AtomicU64 = AtomicU64::new(SHARE);
    if ADDED.fetch_add(bytes, Ordering::Relaxed) + bytes < SHARE {
        return;
    }
    ADDED.store(0, Ordering::Relaxed);
    let mut total = 0;
    for stored in list(folder).unwrap_or_default() {
        total += stored.size;
        if total > SIZE_LIMIT - SHARE {
            _ = fs::remove_file(stored.path);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::app_cache;

    #[test]
    fn an_android_app_is_known_by_its_process_name() {
        assert_eq!(
            app_cache("org.example.app\0\0", 10_123),
            Some("/data/user/0/org.example.app/cache".into())
        );
        assert_eq!(app_cache("org.example:gpu\0", 1_010_123), Some("/data/user/10/org.example/cache".into()));
        assert_eq!(app_cache("./bench.bin\0org.example\0", 2000), None);
    }
}
