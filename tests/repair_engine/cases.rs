//! The kernels in tests/kernels.

use std::fs;

use clshim::repair::{Declined, looks_suspect, repair};

use crate::{case, clspv, kernel, line_count, on_clspv, root};

fn cases(folder: &str) -> Vec<(String, Vec<u8>)> {
    let paths =
        fs::read_dir(root().join("tests/kernels").join(folder)).unwrap().map(|entry| entry.unwrap().path());
    let sources =
        paths.filter(|path| path.extension().unwrap() == "expected").map(|path| path.with_extension("cl"));
    // That one needs its options cleaned, not its source.
    let sources = sources.filter(|path| !path.ends_with("werror_conversion.cl"));
    let cases: Vec<_> = sources.map(|path| (path.display().to_string(), fs::read(path).unwrap())).collect();
    assert!(!cases.is_empty());
    cases
}

#[test]
fn clspv_rejects_each_repair_case_and_accepts_its_repair() {
    for (name, source) in cases("repair") {
        let rejection = clspv(&source);
        assert!(rejection.stderr.contains("error: "), "{name}: {rejection}");
        let repair = repair(&source, &on_clspv()).unwrap().expect(&name);
        assert_eq!(line_count(&repair.source), line_count(&source), "{name}");
        let outcome = clspv(&repair.source);
        assert!(outcome.status.success(), "{name}: {outcome}");
    }
}

#[test]
fn keep_cases_and_known_repairs_get_no_edits() {
    let known = cases("repair")
        .into_iter()
        .filter_map(|(name, _)| fs::read(name.replace(".cl", ".fixed.cl")).ok().map(|source| (name, source)));
    for (name, source) in cases("keep").into_iter().chain(known) {
        assert_eq!(repair(&source, &on_clspv()), Ok(None), "{name}");
    }
}

#[test]
fn a_pointer_whose_space_depends_on_control_flow_is_declined() {
    for name in ["mixed/branch_mixed", "mixed/ternary_mixed"] {
        let source = fs::read(case(name)).unwrap();
        assert!(matches!(repair(&source, &on_clspv()), Err(Declined::MixedSpaces(_))), "{name}");
    }
}

#[test]
fn files_as_people_save_them_get_the_same_repair() {
    type Saving = fn(&[u8]) -> Vec<u8>;
    let savings: [Saving; 6] = [
        |text| text.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..]),
        |text| text.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(&b"\r"[..]),
        |text| [b"\xEF\xBB\xBF", text].concat(),
        |text| [b"/* caf\xE9 \x81\x40 */ // don't \xFF", text].concat(),
        |text| text.trim_ascii_end().to_vec(),
        |text| [text, b"\0"].concat(),
    ];
    for (name, source) in cases("repair") {
        let clean = repair(&source, &on_clspv()).unwrap().unwrap();
        for (index, save) in savings.iter().enumerate() {
            let saved = repair(&save(&source), &on_clspv()).unwrap().unwrap();
            let words = |text: &[u8]| String::from_utf8_lossy(text).replace(' ', "");
            assert_eq!(words(&saved.source), words(&save(&clean.source)), "{name}, saving {index}");
            assert_eq!(saved.edits, clean.edits, "{name}, saving {index}");
        }
    }
}

#[test]
fn unicode_spaces_are_blanks_and_other_letters_are_not() {
    for space in ["\u{A0}", "\u{2003}", "\u{3000}"] {
        let body = "constant uint *größe = table; größe = in; *out = 1 + größe[0];".replace(' ', space);
        let source = kernel("", &body);
        let text = repair(source.as_bytes(), &on_clspv()).unwrap().unwrap().source;
        assert!(looks_suspect(source.as_bytes()));
        assert_eq!(String::from_utf8_lossy(&text).matches("größe_2").count(), 2);
        clspv(&text).succeeds();
    }
}

#[test]
fn the_scan_stops_every_wrong_constant_pointer() {
    let mut stopped = 0;
    for (name, source) in cases("repair") {
        let edits = repair(&source, &on_clspv()).unwrap().unwrap().edits;
        if edits.iter().any(|edit| edit.reason.contains("not __constant")) {
            assert!(looks_suspect(&source), "{name}");
            stopped += 1;
        }
    }
    assert!(stopped > 30);
}

#[test]
fn the_scan_lets_data_and_other_words_through() {
    for source in [
        "__constant sampler_t s = CLK_ADDRESS_NONE;",
        "constant float table[2] = {1, 2};",
        "int constant_term, inconstant, *p;",
        "// a constant, *not* a pointer",
        "",
    ] {
        assert!(!looks_suspect(source.as_bytes()), "{source}");
    }
}
