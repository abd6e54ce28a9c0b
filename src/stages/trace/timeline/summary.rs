//! The totals of a trace, as text for a terminal.

use std::cmp::Reverse;
use std::fmt::{self, Display};

use rustc_hash::FxHashMap;

use crate::stages::trace::text::{Bytes, Printable};

/// Only the largest of a section's rows are shown.
const ROWS: usize = 10;
/// Rows past this many are counted as one.
const MOST_KEPT: usize = 10_000;

#[derive(Clone, Copy, Default)]
pub struct Total {
    count: u64,
    pub nanoseconds: u64,
    pub bytes: u64,
}

#[derive(Default)]
pub struct Section(FxHashMap<String, Total>);

impl Section {
    pub fn add(&mut self, name: &str, nanoseconds: u64, bytes: u64) {
        let total = match self.0.get_mut(name) {
            Some(total) => total,
            None => {
                let name = if self.0.len() < MOST_KEPT { name } else { "others" };
                self.0.entry(name.into()).or_default()
            }
        };
        total.count += 1;
        total.nanoseconds = total.nanoseconds.saturating_add(nanoseconds);
        total.bytes = total.bytes.saturating_add(bytes);
    }

    /// Adds to the time of something that has been counted.
    pub fn add_time(&mut self, name: &str, nanoseconds: u64) {
        if let Some(total) = self.0.get_mut(name) {
            total.nanoseconds = total.nanoseconds.saturating_add(nanoseconds);
        }
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, title: &str) -> fmt::Result {
        let mut rows: Vec<_> = self.0.iter().collect();
        tiny_sort::stable::sort_by_key(&mut rows, |&(name, total)| {
            (Reverse((total.nanoseconds, total.count)), name)
        });
        let has_times = rows.iter().any(|(_, total)| total.nanoseconds > 0);
        if !rows.is_empty() {
            writeln!(f, "\n{title}")?;
        }
        for (name, total) in rows.iter().take(ROWS) {
            write!(f, "{:>9} ×", total.count)?;
            if has_times {
                let microseconds = total.nanoseconds.saturating_add(500) / 1000;
                write!(f, "{:>8}.{:03} ms", microseconds / 1000, microseconds % 1000)?;
            }
            write!(f, "  {}", Printable(name))?;
            if total.bytes > 0 { writeln!(f, ", {}", Bytes(total.bytes)) } else { writeln!(f) }?;
        }
        if rows.len() > ROWS { writeln!(f, "{:13}and {} more", "", rows.len() - ROWS) } else { Ok(()) }
    }
}

#[derive(Default)]
pub struct Summary {
    pub kernels: Section,
    pub calls: Section,
    pub transfers: Section,
    pub builds: Section,
    pub errors: Section,
    pub never_released: Section,
    pub unfinished: Section,
    /// What the trace lacks, and why.
    pub warnings: Vec<String>,
}

impl Summary {
    pub fn call_count(&self) -> u64 {
        self.calls.0.values().chain(self.unfinished.0.values()).map(|total| total.count).sum()
    }
}

impl Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.kernels.write(f, "Kernels, with their time on the device")?;
        self.calls.write(f, "Calls")?;
        self.transfers.write(f, "Transfers, with their time on the device")?;
        self.builds.write(f, "Builds")?;
        self.errors.write(f, "Errors")?;
        self.never_released.write(f, "Never released")?;
        self.unfinished.write(f, "In progress at the end")?;
        self.warnings.iter().try_for_each(|warning| writeln!(f, "\n{warning}"))
    }
}
