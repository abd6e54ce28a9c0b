//! This driver's own calls to the one beneath it.

use test_drivers::adreno::Adreno;
use test_drivers::{Function, Word};

/// Makes a call whose first arguments are `given`, and whose others are 0.
pub fn call(name: &str, given: &[Word]) -> Word {
    let function = Function::named(name).unwrap();
    let mut args = given.to_vec();
    args.resize(function.parameters.len(), Word::NULL);
    <Adreno>::serve(function, &mut args)
}

/// Makes a call that has no reason to fail.
pub fn run(name: &str, given: &[Word]) {
    assert_eq!(i32::from(call(name, given)), 0, "{name}");
}

/// The answer to a query; `None` if it is refused.
pub fn list<T: Copy>(name: &str, object: Word, query: u32) -> Option<Vec<T>> {
    let mut size = 0usize;
    let status =
        call(name, &[object, query.into(), Word::NULL, Word::NULL, Word::pointing_to(&raw mut size)]);
    status.is_null().then(|| {
        let mut answer = vec![0u8; size];
        let place = Word::pointing_to(answer.as_mut_ptr());
        run(name, &[object, query.into(), size.into(), place]);
        place.items(size / size_of::<T>())
    })
}

pub fn value<T: Copy>(name: &str, object: Word, query: u32) -> T {
    list(name, object, query).unwrap_or_else(|| panic!("{name} refused {query:#x}"))[0]
}
