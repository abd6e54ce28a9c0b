//! Reading property lists, some of whose values are handles.

use super::*;

/// One word of a property list.
pub trait Word: Copy {
    fn get(self) -> u64;
    fn from_handle(handle: usize) -> Self;
}

impl Word for ContextProperty {
    fn get(self) -> u64 {
        self.0 as u64
    }

    fn from_handle(handle: usize) -> Self {
        Self(handle)
    }
}

impl Word for Property {
    fn get(self) -> u64 {
        self.0
    }

    fn from_handle(handle: usize) -> Self {
        Self(handle as u64)
    }
}

/// Yields every word of a list up to its terminator, with the kind of handle that it is, if any.
pub fn classify<W: Word>(mut words: impl Iterator<Item = W>) -> impl Iterator<Item = (W, Option<Kind>)> {
    #[derive(Clone, Copy)]
    enum Next {
        Name,
        Value(Option<Kind>),
        /// Values up to a zero.
        Values(Option<Kind>),
        End,
    }
    let mut next = Next::Name;
    std::iter::from_fn(move || {
        // Nothing past the terminator may be read.
        let word = if matches!(next, Next::End) { None } else { words.next() }?;
        let (kind, then) = match (next, word.get()) {
            (Next::Name | Next::End, 0) => (None, Next::End),
            (Next::Name | Next::End, name) => (
                None,
                match u32::try_from(name) {
                    Ok(CL_CONTEXT_PLATFORM) => Next::Value(Some(Platform::KIND)),
                    Ok(CL_SVM_ALLOC_ASSOCIATED_DEVICE_HANDLE_KHR) => Next::Value(Some(Device::KIND)),
                    Ok(CL_MEM_DEVICE_HANDLE_LIST_KHR | CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR) => {
                        Next::Values(Some(Device::KIND))
                    }
                    Ok(CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR) => Next::Values(None),
                    _ => Next::Value(None),
                },
            ),
            (Next::Value(kind), _) => (kind, Next::Name),
            (Next::Values(_), 0) => (None, Next::Name),
            (Next::Values(kind), _) => (kind, next),
        };
        next = then;
        Some((word, kind))
    })
}

/// # Safety
/// `list` is null or a terminated property list.
pub unsafe fn classify_c<W: Word>(list: *const W) -> impl Iterator<Item = (W, Option<Kind>)> {
    // SAFETY: `classify` stops at the terminator.
    classify((0..).take_while(move |_| !list.is_null()).map(move |index| unsafe { list.add(index).read() }))
}

/// The value of `CL_CONTEXT_PLATFORM`, if the list has it.
///
/// # Safety
/// `list` is null or a terminated property list.
pub unsafe fn context_platform(list: *const ContextProperty) -> Option<Platform> {
    // SAFETY: the caller's promise.
    unsafe { classify_c(list) }
        .find(|(_, kind)| *kind == Some(Platform::KIND))
        .map(|(word, _)| Handle(word.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_handles_and_steps_over_inner_lists() {
        let devices = CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR.into();
        let types = CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR.into();
        let list = [0x203D, 0, types, devices, 0, devices, 11, 12, 0, 0x203D, devices, 0, 99];
        let words: Vec<_> = classify(list.into_iter().map(Property)).collect();
        assert_eq!(words.len(), list.len() - 1);
        let handles: Vec<_> =
            words.iter().filter(|(_, kind)| kind.is_some()).map(|(word, _)| word.0).collect();
        assert_eq!(handles, [11, 12]);
    }
}
