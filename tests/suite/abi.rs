//! The exports, against ocl-icd's; and the signatures and slot order, against opencl-sys's.

use std::any::type_name;
use std::collections::BTreeSet;
use std::mem::offset_of;
use std::path::Path;
use std::process::Command;

use clshim::api::{Table, WideCount};
use opencl_sys::cl_icd::*;
use test_drivers::{FUNCTIONS, Function, with_names};
use test_support::{Outcome, library, ocl_icd};

fn readelf(what: &str, file: &Path) -> String {
    Outcome::of(Command::new("readelf").args(["--wide", what]).arg(file)).passes()
}

/// The defined symbols, as `name@@NODE`, without those that stand for the nodes themselves.
fn exports(file: &Path) -> BTreeSet<String> {
    let symbols = readelf("--dyn-syms", file);
    let rows = symbols.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    rows.filter(|row| row.len() >= 8 && !["Ndx", "UND", "ABS"].contains(&row[6]))
        .map(|row| row[7].into())
        .collect()
}

#[test]
fn every_symbol_of_ocl_icd_is_exported_under_the_same_node() {
    let (ours, theirs) = (exports(&library()), exports(&ocl_icd()));
    assert!(theirs.len() >= 133);
    assert_eq!(Vec::from_iter(theirs.difference(&ours)), [""; 0]);
    assert!(ours.contains("clGetKernelSuggestedLocalWorkSize@@OPENCL_3.1"));
}

#[test]
fn every_khr_and_ext_function_is_exported() {
    let ours = exports(&library());
    let exported = |name: &str| ours.iter().any(|symbol| symbol.split('@').next() == Some(name));
    let names = FUNCTIONS.iter().map(|function| function.name);
    let lacking = names.filter(|name| (name.ends_with("KHR") || name.ends_with("EXT")) && !exported(name));
    assert_eq!(Vec::from_iter(lacking), [""; 0]);
}

#[test]
fn nothing_is_exported_but_opencl_and_our_own_api() {
    let is_opencl = |name: &str| name.starts_with("cl") && name[2..].starts_with(char::is_uppercase);
    let mut others = exports(&library());
    others
        .retain(|name| !is_opencl(name) && !name.starts_with("clshim_") && !name.starts_with("Java_clshim_"));
    assert_eq!(others, BTreeSet::new());
}

#[test]
fn the_library_has_the_loaders_name_and_needs_no_other_loader() {
    let dynamic = readelf("--dynamic", &library());
    let naming_opencl: Vec<_> = dynamic.lines().filter(|line| line.contains("OpenCL")).collect();
    assert!(matches!(naming_opencl[..], [line] if line.ends_with("soname: [libOpenCL.so.1]")), "{dynamic}");
}

/// A function pointer's parameters and result, as C would tell them apart.
trait Signature {
    fn shapes() -> Vec<String>;
}

/// Integers keep their exact type, since `u64` and `usize` differ only on other targets.
fn shape<T>() -> String {
    match type_name::<T>() {
        name @ ("()" | "i32" | "u32" | "u64" | "usize") => name.into(),
        // The same to the ABI, and wider on purpose.
        name if name == type_name::<WideCount>() => "u32".into(),
        _ => format!("pointer of {} bytes", size_of::<T>()),
    }
}

macro_rules! signatures {
    ($($first:ident $($rest:ident)*)?) => {
        impl<R, $($first, $($rest),*)?> Signature for unsafe extern "C" fn($($first, $($rest),*)?) -> R {
            fn shapes() -> Vec<String> {
                vec![$(shape::<$first>(), $(shape::<$rest>(),)*)? shape::<R>()]
            }
        }
        $(signatures!($($rest)*);)?
    };
}
signatures!(A B C D E F G H I J K L M N O P);

impl<F: Signature> Signature for Option<F> {
    fn shapes() -> Vec<String> {
        F::shapes()
    }
}

fn shapes_of<F: Signature>(_field: fn(&Table) -> F) -> Vec<String> {
    F::shapes()
}

/// Each function's name, our offset for it, our signature and that of opencl-sys.
fn both_opinions() -> Vec<(&'static str, usize, Vec<String>, Vec<String>)> {
    macro_rules! rows {
        ($($name:ident $theirs:ident)*) => {
            vec![$((stringify!($name), offset_of!(Table, $name), shapes_of(|table| table.$name), $theirs::shapes())),*]
        };
    }
    with_names!(rows)
}

#[test]
fn signatures_are_those_of_opencl_sys() {
    let mut rows = both_opinions();
    rows.retain(|(_, _, ours, theirs)| ours != theirs);
    assert_eq!(rows, []);
}

#[test]
fn slots_are_in_the_order_of_opencl_sys() {
    // SAFETY: each field is an optional function or a raw pointer, and zero is valid for both.
    let theirs = format!("{:#?}", unsafe { std::mem::zeroed::<cl_icd_dispatch>() });
    let theirs: Vec<_> = theirs.lines().filter_map(|line| Some(line.trim().split_once(':')?.0)).collect();
    assert_eq!(theirs.len(), 150);
    let ours = both_opinions();
    for (slot, name) in
        theirs.into_iter().enumerate().filter(|(_, name)| !name.contains("D3D") && !name.contains("DX9"))
    {
        let offset = ours.iter().find(|row| row.0 == name).unwrap().1;
        assert_eq!(offset, slot * size_of::<usize>(), "{name}");
        assert_eq!(Function::named(name).unwrap().slot, Some(slot), "{name} in the test drivers");
    }
}
