//! An entry's file, which many processes share.
//!
//! ```text
//! magic │ head │ binaries │ fact │ fact │ ...
//! ```
//!
//! The whole is written under another name and renamed, and facts are appended later. The head and each fact have a
//! length and a checksum. A fact's checksum is seeded with the head's, so one that was meant for an entry that has
//! since been replaced is passed over. There is no `fsync`: after a power cut the checksums turn the entry away.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufReader, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use borsh::{BorshDeserialize, BorshSerialize};
use twox_hash::XxHash3_64;

use super::deaths::Risk;
use super::entry::{Build, Entry, Fact, Name};
use super::files::{self, Locked};
use super::folder::{self, ENTRY_LIMIT, Folder, Stored};
use super::key::{Digest, Key};

/// The last byte is the version of the format.
const MAGIC: [u8; 8] = *b"clshim\0\x02";
/// How many processes in a row may die in loading or fetching an entry's binaries.
const MAX_DEATHS: u64 = 2;
/// A file's time says when it was last used, to within this.
const USE_GRAIN: Duration = Duration::from_mins(1);

#[derive(BorshSerialize, BorshDeserialize)]
struct Head {
    key: Key,
    build: Build,
    binaries_cover: Option<BTreeSet<Name>>,
    /// The length and checksum of each.
    binaries: Vec<(u32, u64)>,
}

/// Appends `value` with its length and checksum, and gives the checksum.
fn write_frame(bytes: &mut Vec<u8>, value: &impl BorshSerialize, seed: u64) -> io::Result<u64> {
    let body = borsh::to_vec(value)?;
    let checksum = XxHash3_64::oneshot_with_seed(seed, &body);
    (checksum, body).serialize(bytes).map(|()| checksum)
}

fn damaged() -> io::Error {
    io::Error::new(ErrorKind::InvalidData, "it is damaged")
}

struct Reader {
    file: BufReader<File>,
    left: u64,
}

impl Reader {
    /// Reads as far as the end of the head, and gives the head's checksum too.
    fn open(path: &Path) -> io::Result<(Self, Head, u64)> {
        let (file, metadata) = files::open(path, File::options().read(true))?;
        let mut reader = Self { file: BufReader::new(file), left: metadata.len().min(ENTRY_LIMIT) };
        if reader.bytes(MAGIC.len() as u32)? != MAGIC {
            return Err(damaged());
        }
        let (head, seal) = reader.frame(0)?.ok_or_else(damaged)?;
        Ok((reader, head, seal))
    }

    fn take(&mut self, length: u32) -> io::Result<()> {
        self.left = self.left.checked_sub(length.into()).ok_or_else(damaged)?;
        Ok(())
    }

    fn bytes(&mut self, length: u32) -> io::Result<Vec<u8>> {
        self.take(length)?;
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(length as usize)?;
        self.file.by_ref().take(length.into()).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// `None` if the checksum is wrong.
    fn frame<T: BorshDeserialize>(&mut self, seed: u64) -> io::Result<Option<(T, u64)>> {
        let (checksum, length) = borsh::from_slice(&self.bytes(12)?)?;
        let body = self.bytes(length)?;
        let is_sound = XxHash3_64::oneshot_with_seed(seed, &body) == checksum;
        is_sound.then(|| Ok((borsh::from_slice(&body)?, checksum))).transpose()
    }

    fn entry(&mut self, head: Head, seal: u64) -> io::Result<Entry> {
        for (length, _) in head.binaries {
            self.take(length)?;
            Seek::seek_relative(&mut self.file, length.into())?;
        }
        let mut entry = Entry { binaries_cover: head.binaries_cover, seal, ..Entry::new(head.build) };
        while self.left > 0 {
            if let Some((fact, _)) = self.frame(seal)? {
                entry.learn(fact);
            }
        }
        Ok(entry)
    }
}

/// The place in the folder for one key.
pub struct EntryFile {
    folder: Arc<Folder>,
    pub key: Key,
    path: PathBuf,
}

impl EntryFile {
    pub fn new(folder: Arc<Folder>, key: Key) -> Self {
        Self { path: folder.path().join(format!("{}.{}", key.file_stem(), folder::ENTRY)), folder, key }
    }

    fn open(&self) -> io::Result<(Reader, Head, u64)> {
        Reader::open(&self.path)
            .and_then(|opened| if opened.1.key == self.key { Ok(opened) } else { Err(damaged()) })
    }

    /// Everything but the binaries. It also marks the entry as just used.
    pub fn read(&self) -> io::Result<Entry> {
        let (mut reader, head, seal) = self.open()?;
        let file = reader.file.get_ref();
        if !file.metadata()?.modified()?.elapsed().is_ok_and(|age| age < USE_GRAIN) {
            _ = file.set_modified(SystemTime::now());
        }
        reader.entry(head, seal)
    }

    /// The binaries of `entry`, if the file is still that entry's.
    pub fn binaries(&self, entry: &Entry) -> io::Result<Vec<Vec<u8>>> {
        let (mut reader, head, _) = self.open()?;
        if head.build != entry.build || head.binaries.is_empty() {
            return Err(io::Error::other("another process has replaced it"));
        }
        let read = |(length, checksum)| {
            Some(reader.bytes(length)?)
                .filter(|binary| XxHash3_64::oneshot(binary) == checksum)
                .ok_or_else(damaged)
        };
        head.binaries.into_iter().map(read).collect()
    }

    /// Replaces the file. `binaries` is empty unless the entry says what they cover.
    pub fn write(&self, entry: &mut Entry, binaries: &[Vec<u8>]) -> io::Result<()> {
        let head = Head {
            key: self.key.clone(),
            build: entry.build.clone(),
            binaries_cover: entry.binaries_cover.clone(),
            binaries: binaries
                .iter()
                .map(|binary| (binary.len() as u32, XxHash3_64::oneshot(binary)))
                .collect(),
        };
        let (mut start, mut facts) = (MAGIC.to_vec(), Vec::new());
        entry.seal = write_frame(&mut start, &head, 0)?;
        entry.facts().try_for_each(|fact| write_frame(&mut facts, &fact, entry.seal).map(drop))?;
        let parts = || [&start].into_iter().chain(binaries).chain([&facts]);
        let size = parts().map(|part| part.len() as u64).sum();
        if size > ENTRY_LIMIT {
            return Err(ErrorKind::FileTooLarge.into());
        }
        files::check_size(size)?;

        let unfinished = self.path.with_extension(folder::UNFINISHED);
        // Otherwise another thread or process is writing the same entry.
        let (Some(file), left_over) = Locked::take(&unfinished)? else { return Ok(()) };
        (if left_over.len() > 0 { file.set_len(0) } else { Ok(()) })
            .and_then(|()| parts().try_for_each(|part| (&*file).write_all(part)))
            .and_then(|()| fs::rename(&unfinished, &self.path))
            .inspect_err(|_| _ = fs::remove_file(&unfinished))?;
        self.folder.note_growth(size);
        Ok(())
    }

    /// Adds a fact to the entry, and to its file if it is new.
    pub fn learn(&self, entry: &mut Entry, fact: Fact) -> io::Result<()> {
        let mut frame = Vec::new();
        write_frame(&mut frame, &fact, entry.seal)?;
        if !entry.learn(fact) {
            return Ok(());
        }
        let (mut file, metadata) = files::open(&self.path, File::options().append(true))?;
        files::check_size(metadata.len() + frame.len() as u64)?;
        file.write_all(&frame)
    }

    pub fn remove(&self) {
        _ = fs::remove_file(&self.path);
    }

    pub fn loading(&self) -> Risk {
        risk(&self.folder, &self.key, "load")
    }

    pub fn fetching(&self) -> Risk {
        risk(&self.folder, &self.key, "fetch")
    }

    /// Why there is no file for this key, judging by the nearest build of the same input. It lists the folder.
    pub fn explain_absence(&self) -> String {
        let family = self.key.family();
        let is_kin = |stored: &Stored| {
            stored.path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(family.as_bytes()))
        };
        let kin = self.folder.list().unwrap_or_default().into_iter().filter(is_kin);
        let differences =
            kin.filter_map(|stored| Some(self.key.differences(&Reader::open(&stored.path).ok()?.1.key)));
        match differences.filter(|parts| !parts.is_empty()).min_by_key(Vec::len) {
            Some(parts) => format!("it was built before with {}", parts.join(", and ")),
            None => "it has not been built before".into(),
        }
    }
}

fn risk(folder: &Folder, key: &Key, work: &str) -> Risk {
    folder.risk(Digest::of(&(key, work)), MAX_DEATHS)
}

/// What an entry is for, for people.
pub struct Summary {
    pub entry: Entry,
    /// Whether its binaries are not used for the time being.
    pub is_retired: bool,
}

impl Summary {
    /// `None` if the file is damaged.
    pub fn of(folder: &Folder, stored: &Stored) -> Option<Self> {
        let (mut reader, head, seal) = Reader::open(&stored.path).ok()?;
        let is_retired = ["load", "fetch"].iter().any(|work| risk(folder, &head.key, work).is_given_up());
        Some(Self { entry: reader.entry(head, seal).ok()?, is_retired })
    }
}

#[cfg(test)]
mod tests {
    use super::super::entry::KernelAnswers;
    use super::*;

    fn saved(folder: &Path) -> (EntryFile, Entry, [Vec<u8>; 1]) {
        let file = EntryFile::new(Folder::at(folder.into()).into(), Key::default());
        let build = Build { device: "GPU".into(), kernel_names: Some(b"a;b".into()), ..Build::default() };
        let mut entry = Entry { binaries_cover: Some(BTreeSet::new()), ..Entry::new(build) };
        let binaries = [vec![7; 40]];
        file.write(&mut entry, &binaries).unwrap();
        let kernel = KernelAnswers { name: b"a".into(), answers: [((1, 2), b"answer".into())].into() };
        for fact in [Fact::Kernel(kernel.into()), Fact::Launched(b"a".into())] {
            file.learn(&mut entry, fact).unwrap();
        }
        (file, entry, binaries)
    }

    #[test]
    fn damage_loses_facts_or_the_entry_and_never_changes_them() {
        let folder = tempfile::tempdir().unwrap();
        let (file, entry, binaries) = saved(folder.path());
        assert_eq!(
            (file.read().unwrap(), file.binaries(&entry).unwrap()),
            (entry.clone(), binaries.to_vec())
        );
        let bytes = fs::read(&file.path).unwrap();
        for place in 0..bytes.len() {
            let mut flipped = bytes.clone();
            flipped[place] ^= 1 << (place % 8);
            for damaged in [&flipped, &bytes[..place]] {
                fs::write(&file.path, damaged).unwrap();
                let (Ok(read), Ok(read_binaries)) = (file.read(), file.binaries(&entry)) else { continue };
                assert!(read != entry && read.build == entry.build && read_binaries == binaries);
                assert!(read.facts().all(|fact| entry.facts().any(|known| known == fact)));
            }
        }
    }

    #[test]
    fn a_fact_about_an_entry_that_has_been_replaced_is_passed_over() {
        let folder = tempfile::tempdir().unwrap();
        let (file, mut old, _) = saved(folder.path());
        let mut new = Entry::new(Build::default());
        file.write(&mut new, &[]).unwrap();
        file.learn(&mut old, Fact::Launched(b"old".into())).unwrap();
        file.learn(&mut new, Fact::Launched(b"new".into())).unwrap();
        assert_eq!(file.read().unwrap(), new);
        assert!(file.binaries(&old).is_err());
    }
}
