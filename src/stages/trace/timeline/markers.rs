//! The head of a timeline's file, where each thread keeps the name of the call that it is in.
//!
//! The rest of the file is always a moment behind. These events are changed in place, so after a crash or a kill the
//! file names the call with no further step. The file is valid JSON between any two stores.

use std::cell::Cell;
use std::fs::File;
use std::io;
use std::sync::atomic::Ordering::Release;
use std::sync::atomic::compiler_fence;

use crate::api::Entry;
use crate::stages::trace::journal::Mapping;
use crate::stages::trace::signature::Signature;
use crate::sync::LazyLock;

/// Perfetto refuses a file whose only event with a time is one that has not ended.
pub const OPENING: &str = r#"{"displayTimeUnit":"ns","traceEvents":[
{"ph":"M","pid":0,"tid":0,"ts":0,"name":"process_name","args":{"name":"clshim"}}
,{"ph":"i","pid":0,"tid":0,"ts":0,"name":"trace begins"}
"#;
const MARKERS: usize = 64;
const LINE: usize = 176;
/// The opening and the markers. The file is never shorter, because other processes may have this much mapped.
pub const HEAD: usize = OPENING.len() + MARKERS * LINE;

/// Where the changing parts of a line are.
const PHASE: usize = ",{\"ph\":\"".len();
const TIME: usize = ",{\"ph\":\"M\",\"ts\":".len();
const TIME_DIGITS: usize = 14;
const LABEL: usize = LINE - "\"}\n".len() - END_OF_NAME.len() - NAME;
const NAME: usize = 56;
/// Ends the name, and makes the padding after it the value of another key.
const END_OF_NAME: [u8; 8] = *b"\",\"_\":\" ";

/// Each entry's name with its padding, and its length.
static LABELS: LazyLock<Vec<([u8; NAME], usize)>> = LazyLock::new(|| {
    let label = |&entry| {
        let (mut label, name) = ([b' '; NAME], Signature::of(entry).name);
        let length = label.iter_mut().zip(name.bytes()).map(|(to, from)| *to = from).count();
        (label, length)
    };
    Entry::ALL.iter().map(label).collect()
});

pub fn blank_head() -> Vec<u8> {
    let mut head = OPENING.as_bytes().to_vec();
    head.resize(HEAD - 1, b' ');
    head.push(b'\n');
    head
}

pub struct Markers(Mapping);

impl Markers {
    /// The file has its head already.
    pub fn new(file: &File) -> io::Result<Self> {
        Mapping::new(file, HEAD).map(Self)
    }

    fn line(&self, number: usize) -> Option<*mut u8> {
        let start = OPENING.len() + number * LINE;
        self.0.part(start..start + LINE).map(<*mut [u8]>::cast)
    }

    /// The marker for a stream's number, if it is one of the first.
    pub fn claim(&'static self, number: usize, [process, thread]: [u32; 2], time: u64) -> Option<Marker> {
        let (line, time) = (self.line(number)?, time / 1000);
        let start = format!(
            r#",{{"ph":"M","ts":{time:TIME_DIGITS$},"pid":{process},"tid":{thread},"cat":"unfinished","#
        );
        let text = format!("{start:0$}\"name\":\"{1:2$}\"}}\n", LABEL - 8, "", NAME + END_OF_NAME.len());
        // SAFETY: the line is this stream's, and has that many bytes.
        unsafe { line.copy_from(text.as_ptr(), text.len().min(LINE)) };
        Some(Marker { line, labels: &LABELS, shown: Cell::new(None) })
    }

    /// Moves the markers to after all that the file has.
    pub fn stamp(&self, time: u64) {
        let digits = format!("{:TIME_DIGITS$}", time / 1000 + 1);
        for line in (0..MARKERS).filter_map(|number| self.line(number)) {
            // SAFETY: both places are in the line, and the digits take the place of digits.
            unsafe {
                if line.read_volatile() == b',' {
                    line.add(TIME).copy_from(digits.as_ptr(), TIME_DIGITS);
                }
            }
        }
    }

    /// From now on this process's markers do not reach the file.
    pub fn detach(&self) {
        self.0.detach();
    }
}

pub struct Marker {
    line: *mut u8,
    labels: &'static [([u8; NAME], usize)],
    shown: Cell<Option<Entry>>,
}

impl Marker {
    /// Shows a call or none, and returns what was shown before.
    #[inline(always)]
    pub fn show(&self, entry: Option<Entry>) -> Option<Entry> {
        let before = self.shown.replace(entry);
        // SAFETY: every place is in the line, which is this thread's.
        unsafe {
            let put = |at: usize, bytes: [u8; 8]| self.line.add(at).cast::<[u8; 8]>().write(bytes);
            if let Some(before) = before {
                // Viewers pass over metadata that they do not know.
                self.line.add(PHASE).write(b'M');
                compiler_fence(Release);
                put(LABEL + self.labels[before as usize].1, [b' '; 8]);
                compiler_fence(Release);
            }
            if let Some(entry) = entry {
                let (label, length) = &self.labels[entry as usize];
                self.line.add(LABEL).cast::<[u8; NAME]>().write(*label);
                compiler_fence(Release);
                put(LABEL + length, END_OF_NAME);
                compiler_fence(Release);
                self.line.add(PHASE).write(b'B');
            }
        }
        before
    }
}
