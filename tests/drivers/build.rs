//! Turns functions.txt into the `FUNCTIONS` array, a C entry point for each, and the `export!` macro.

use std::collections::BTreeMap;
use std::{env, fs, path::Path};

/// The Khronos headers have no types for these extensions' functions.
const UNREGISTERED: [&str; 5] = [
    "cl_exp_defined_builtin_kernels",
    "cl_intel_concurrent_dispatch",
    "cl_pocl_command_buffer_host_buffer",
    "cl_pocl_command_buffer_svm",
    "cl_pocl_svm_rect",
];

fn rust_type(kind: &str) -> &'static str {
    match kind {
        "U32" | "Count" | "Query" => "u32",
        "Status" => "i32",
        "U64" => "u64",
        "Void" => "()",
        _ => "usize",
    }
}

fn joined(kinds: &[&str], item: impl Fn(usize, &str) -> String) -> String {
    kinds.iter().enumerate().map(|(at, kind)| item(at, rust_type(kind))).collect::<Vec<_>>().join(", ")
}

fn optional(column: &str, value: String) -> String {
    if column == "-" { "None".into() } else { format!("Some({value})") }
}

fn main() {
    println!("cargo::rerun-if-changed=functions.txt");
    let list = fs::read_to_string("functions.txt").unwrap();
    let (mut functions, mut entries, mut addresses) = (Vec::new(), String::new(), String::new());
    let mut exports = BTreeMap::<&str, String>::new();
    let (mut section, mut names) = ("", String::new());
    for line in list.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if line.starts_with('[') {
            section = line.trim_matches(['[', ']']);
            continue;
        }
        let words: Vec<_> = line.split([' ', ':']).filter(|word| !word.is_empty()).collect();
        let [slot, node, name, returns, kinds @ ..] = &words[..] else { panic!("bad line: {line}") };
        let (index, result) = (functions.len(), rust_type(returns));
        let parameters = joined(kinds, |at, of| format!("a{at}: {of}"));
        let (group, superseded) =
            section.split_once(' ').map_or((section, false), |(group, _)| (group, true));
        functions.push(format!(
            "Function {{ index: {index}, name: {name:?}, group: {group:?}, superseded: {superseded}, slot: {}, \
             node: {}, returns: {returns}, parameters: &[{}], invoke: |address, a| unsafe {{ \
             std::mem::transmute::<usize, extern \"C\" fn({parameters}) -> {result}>(address)({}).into() }} }}",
            optional(slot, slot.to_string()),
            optional(node, format!("({})", node.replace('.', ", "))),
            kinds.join(", "),
            joined(kinds, |at, _| format!("a[{at}].into()")),
        ));
        entries += &format!(
            "pub extern \"C\" fn entry{index}<D: Driver>({parameters}) -> {result} {{ \
             D::call(&FUNCTIONS[{index}], &mut [{}]).into() }}\n",
            joined(kinds, |at, _| format!("a{at}.into()")),
        );
        addresses += &format!("entry{index}::<D> as *const (), ");
        let export = format!(
            "#[unsafe(no_mangle)] extern \"C\" fn {name}({parameters}) -> {result} {{ \
             $crate::generated::entry{index}::<$driver>({}) }}\n",
            joined(kinds, |at, _| format!("a{at}")),
        );
        if *node != "-" {
            *exports.entry(if group == "deprecated" { group } else { node }).or_default() += &export;
        }
        if !superseded {
            exports.insert(name, export);
        }
        if !superseded && !UNREGISTERED.contains(&group) {
            names += &format!("{name} {name}_t ");
        }
    }
    let arms: String =
        exports.iter().map(|(key, items)| format!("(@$driver:ty, {key}) => {{ {items} }};\n")).collect();
    let code = format!(
        "pub static FUNCTIONS: [Function; {}] = [{}];\n{entries}\
         pub fn entry<D: Driver>(index: usize) -> usize {{ [{addresses}][index] as usize }}\n\
         /// Exports a driver's functions by version node, by name, or `deprecated`:\n\
         /// `export!(Mine: 1.0 1.1 deprecated clCreateImage)`.\n\
         #[macro_export] macro_rules! export {{ {arms} \
         ($driver:ty: $($which:tt)*) => {{ $($crate::export!(@$driver, $which);)* }}; }}\n\
         /// Gives another macro each function's name, followed by the name of its type in the Khronos headers.\n\
         #[macro_export] macro_rules! with_names {{ ($then:ident) => {{ $then!({names}) }}; }}",
        functions.len(),
        functions.join(",\n"),
    );
    fs::write(Path::new(&env::var("OUT_DIR").unwrap()).join("functions.rs"), code).unwrap();
}
