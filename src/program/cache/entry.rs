//! What is kept of one build, and its form on disk.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, SystemTime};

use memchr::memmem;
use twox_hash::XxHash3_128;

use super::Answers;
use super::identity::Witness;

pub struct Entry {
    /// All of it, so that no two builds can be taken for one another.
    pub key: Vec<u8>,
    pub witnesses: Vec<Witness>,
    pub build_time: Duration,
    /// The first one's name, for people.
    pub device: String,
    pub answers: Answers,
    /// One for each of the context's devices.
    pub binaries: Vec<Vec<u8>>,
}

impl Entry {
    /// A checksum, then the fields.
    pub fn encode(&self) -> std::io::Result<Vec<u8>> {
        let micros = u64::try_from(self.build_time.as_micros()).unwrap_or(u64::MAX);
        let body = borsh::to_vec(&(
            &self.key,
            &self.witnesses,
            micros,
            &self.device,
            &self.answers.0,
            &self.binaries,
        ))?;
        Ok([&XxHash3_128::oneshot(&body).to_le_bytes(), &body[..]].concat())
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let (_, body) = bytes
            .split_first_chunk()
            .filter(|(sum, body)| **sum == XxHash3_128::oneshot(body).to_le_bytes())?;
        let (key, witnesses, micros, device, answers, binaries) = borsh::from_slice(body).ok()?;
        Some(Self {
            key,
            witnesses,
            build_time: Duration::from_micros(micros),
            device,
            answers: Answers(answers),
            binaries,
        })
    }

    pub fn binaries_to_load(&mut self) -> &[Vec<u8>] {
        self.binaries.iter_mut().for_each(|binary| rename_pocl_folder(binary));
        &self.binaries
    }
}

/// With its own cache off, PoCL unpacks a binary into the scratch folder that its header names, and deletes that
/// folder with the program. Programs from source each have their own, so programs from one binary must too.
fn rename_pocl_folder(binary: &mut [u8]) {
    const PREFIX: &[u8] = b"_UNCACHED_";
    const LETTERS: &[u8; 32] = b"abcdefghijklmnopqrstuvwxyz012345";
    static LOADS: AtomicU32 = AtomicU32::new(0);

    let Some(header) = binary.get_mut(..80).filter(|header| header.starts_with(b"poclbin")) else { return };
    let Some(start) = memmem::find(header, PREFIX) else { return };
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().subsec_nanos();
    let seed = [std::process::id(), LOADS.fetch_add(1, Ordering::Relaxed), now].map(u32::to_ne_bytes);
    let noise = XxHash3_128::oneshot(seed.as_flattened()).to_ne_bytes();
    let name = header[start + PREFIX.len()..].iter_mut().take_while(|byte| **byte != 0);
    name.zip(noise).for_each(|(byte, noise)| *byte = LETTERS[usize::from(noise) % LETTERS.len()]);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_flipped_bit_and_no_truncation_goes_unnoticed() {
        let entry = Entry {
            key: b"key".into(),
            witnesses: vec![(b"/lib/libx.so".into(), vec![1], vec![2])],
            build_time: Duration::MAX,
            device: "GPU".into(),
            answers: Answers(vec![((1, 2, b"kernel".into()), b"answer".into())]),
            binaries: vec![vec![7; 40]],
        };
        let bytes = entry.encode().unwrap();
        assert_eq!(Entry::decode(&bytes).unwrap().encode().unwrap(), bytes);
        for bit in 0..bytes.len() * 8 {
            let mut damaged = bytes.clone();
            damaged[bit / 8] ^= 1 << (bit % 8);
            assert!(Entry::decode(&damaged).is_none() && Entry::decode(&bytes[..bit / 8]).is_none());
        }
    }
}
