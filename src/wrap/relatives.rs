//! Finding the wrapper for a handle that the driver names, by the links between wrappers.

use super::wrapper::{Link, Reserved, Wrapper};
use crate::api::*;

impl Wrapper {
    fn stands_for(&self, kind: Kind, raw: usize) -> bool {
        self.kind() == kind && self.raw_value() == raw
    }

    /// The wrapper for a handle that the driver gave in answer to a query about this object.
    pub(super) fn relative(&'static self, kind: Kind, raw: usize) -> Result<&'static Self, cl_int> {
        let in_lineage =
            |wrapper: &'static Self| wrapper.lineage().find(|ancestor| ancestor.stands_for(kind, raw));
        let among_links = |links: &[Link]| links.iter().find_map(|link| in_lineage(link));
        let known = in_lineage(self).or_else(|| {
            self.lineage().find_map(|ancestor| among_links(&ancestor.relatives_if_any()?.linked))
        });
        if let Some(wrapper) = known {
            return Ok(wrapper);
        }
        // A device that we have not met is a root device, which lasts as long as its platform. Anything else was
        // not made from this object, so the object keeps the wrapper for as long as it can be asked again.
        let owner = if kind == Device::KIND { self.lineage().last().unwrap_or(self) } else { self };
        let device_queue = (kind == Queue::KIND).then(|| self.parent()?.device_queue(raw)).flatten();
        if let Some(queue) = device_queue {
            // Linking to it could close a cycle, since any two device queues can take turns as the default.
            return Ok(*queue);
        }
        let mut relatives = owner.relatives();
        if let Some(wrapper) = among_links(&relatives.linked) {
            return Ok(wrapper);
        }
        let wrapper = Reserved::new()?.fill(self.chain(), kind, raw, owner.parent().or(Some(owner)));
        relatives.linked.push(wrapper.disown());
        Ok(wrapper)
    }

    /// This context's on-device queue with that driver handle.
    pub(super) fn device_queue(&'static self, raw: usize) -> Option<Link> {
        let known = self.relatives_if_any()?.device_queues.clone();
        known
            .into_iter()
            .filter_map(Self::try_link)
            .find(|queue| queue.is_queue_of(self) && queue.raw_value() == raw)
    }

    pub(super) fn is_queue_of(&self, context: &Self) -> bool {
        self.kind() == Queue::KIND && self.parent().is_some_and(|parent| std::ptr::eq(parent, context))
    }
}
