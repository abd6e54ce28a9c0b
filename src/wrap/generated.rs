//! The functions that are made from an entry's types alone.

/// The function that wraps one entry of the list.
macro_rules! wrapping {
    ($name:ident $parameters:tt -> $result:ty = never) => { Table::MISSING.$name };
    ($name:ident $parameters:tt -> $result:ty = by_hand) => { by_hand::$name };
    ($name:ident($object:ident: $type:ty) -> $result:ty = $count:ident) => {{
        entry_point!($name, |$object| {
            let wrapper = Wrapper::of($object)?;
            check((wrapper.chain().driver.$name)(wrapper.raw()))?;
            wrapper.$count();
            Ok(CL_SUCCESS)
        });
        $name
    }};
    ($name:ident($object:ident: $type:ty, $($rest:tt)*) -> $result:ty = query) => {{
        entry_point!($name, |$object, name, size, value, size_ret| {
            let wrapper = Wrapper::of($object)?;
            let ask = |size_ret| Ok((wrapper.chain().driver.$name)(wrapper.raw(), name, size, value, size_ret));
            queries::answer(wrapper, name, (size, value, size_ret), ask)
        });
        $name
    }};
    ($name:ident $parameters:tt -> $result:ty) => {
        wrapping!(|driver| driver.$name, $name $parameters -> $result)
    };
    (|$driver:ident| $function:expr, $name:ident($first:ident: $first_type:ty $(, $argument:ident: $type:ty)*) -> $result:ty) => {{
        #[allow(unused_variables, reason = "nothing follows the last argument")]
        unsafe extern "C" fn $name($first: $first_type $(, $argument: $type)*) -> $result {
            if let Some(subject) = Wrapper::quickly($first)
                && let chain = subject.chain()
                && let before = $first
                $(&& let (before, Some($argument)) = ($argument, $argument.quickly(before, chain)))*
            {
                let $driver = &chain.driver;
                // SAFETY: each handle is now the driver's own, and no other argument holds one.
                return unsafe { ($function)(subject.raw() $(, $argument)*) };
            }
            // SAFETY: it demands no more of its arguments than this function does.
            unsafe { in_full($first $(, $argument)*) }
        }

        #[inline(never)]
        unsafe extern "C" fn in_full($first: $first_type $(, $argument: $type)*) -> $result {
            let attempt = || {
                let mut call = Call::on($first)?;
                let $driver = &call.chain.driver;
                // SAFETY: the specification demands of each list and structure all that its translation reads.
                Ok(unsafe { make!(call, $function, $first $(, $argument)*) })
            };
            attempt().unwrap_or_else(|code: cl_int| fail!(code $(, $argument)*))
        }

        // The calls that applications make by the million are core ones, so only those are worth a second function.
        if const { <$result>::UNCHANGED && !Entry::$name.is_extension() } { $name } else { in_full }
    }};
}

pub(super) use wrapping;
