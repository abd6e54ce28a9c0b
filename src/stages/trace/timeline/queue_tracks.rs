//! Placing a queue's commands on the host's clock, in rows where none overlap.

use std::ops::Range;

/// Commands that overlap this many others share the last row.
const MOST_ROWS: usize = 16;

struct Row {
    /// When its last command ended, on the device's clock and on the host's.
    device_end: u64,
    host_end: u64,
}

#[derive(Default)]
pub struct QueueTracks {
    /// What to add to the device's clock to get the host's.
    offset: Option<i128>,
    rows: Vec<Row>,
}

impl QueueTracks {
    /// The row and the start of a command that ran over `ran`, and was `queued` during a call that ran over `call`.
    ///
    /// The offset moves only as far as it must to keep that moment inside that call, so it follows any drift.
    pub fn place(&mut self, call: Range<u64>, queued: u64, ran: Range<u64>) -> (usize, u64) {
        // Some drivers do not know when a command was queued.
        let is_known = (1..=ran.start).contains(&queued);
        let queued = i128::from(if is_known { queued } else { ran.start });
        let least = i128::from(call.start) - queued;
        let offset = self.offset.unwrap_or(least).max(least);
        let offset =
            *self.offset.insert(if is_known { offset.min(i128::from(call.end) - queued) } else { offset });

        let free = self.rows.iter().position(|row| row.device_end <= ran.start);
        let index = free.unwrap_or(self.rows.len().min(MOST_ROWS - 1));
        if index == self.rows.len() {
            self.rows.push(Row { device_end: 0, host_end: 0 });
        }
        let start = ((i128::from(ran.start) + offset) as u64).max(self.rows[index].host_end);
        let host_end = start.saturating_add(ran.end.saturating_sub(ran.start));
        self.rows[index] = Row { device_end: ran.end, host_end };
        (index, start)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_follow_their_calls_whatever_the_devices_clock() {
        let (mut tracks, device) = (QueueTracks::default(), 1_700_000_000_000_000_000);
        assert_eq!(tracks.place(100..110, device, device + 20..device + 50), (0, 120));
        // It overlaps the first.
        assert_eq!(tracks.place(111..120, device + 15, device + 40..device + 60), (1, 140));
        // The device's clock has fallen behind, and then runs ahead.
        assert_eq!(tracks.place(1000..1010, device + 800, device + 805..device + 810), (0, 1005));
        assert_eq!(tracks.place(2000..2010, device + 5000, device + 5005..device + 5010), (0, 2015));
        assert_eq!(tracks.place(3000..3010, 0, device + 6100..device + 6200), (0, 3110));
    }
}
