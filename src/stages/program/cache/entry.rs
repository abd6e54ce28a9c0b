//! What is kept of one build, and its form on disk.

use std::time::Duration;

use twox_hash::XxHash3_128;

use super::identity::Witness;
use super::{Answers, drivers};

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
        self.binaries.iter_mut().for_each(|binary| drivers::rename_pocl_folder(binary));
        &self.binaries
    }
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
