//! Feeds the whole engine. The first line is also the options, and what follows a form feed is the header `h`.

#![no_main]

// The engine stands alone, so the fuzzer needs no OpenCL.
#[allow(dead_code, unused_imports)]
#[path = "../src/repair/mod.rs"]
mod repair;

use repair::{Header, Request};

fn without_splices(text: &[u8]) -> Vec<u8> {
    String::from_utf8_lossy(text).replace("\\\n", "").into_bytes()
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let (source, header) = data.split_at(memchr::memchr(0x0C, data).unwrap_or(data.len()));
    let desktop = ["cl_khr_fp64".into(), "__SIZEOF_POINTER__=8".into()];
    let request = Request {
        device_macros: if data.len() % 5 == 0 { &desktop } else { &[] },
        options: &data[..memchr::memchr(b'\n', data).unwrap_or(0)],
        headers: &[Header { name: "h", text: header }],
        repair_unqualified: data.len() % 4 != 0,
        for_clspv: data.len() % 2 == 0,
        will_be_linked: data.len() % 3 == 0,
        ..Request::default()
    };
    repair::looks_suspect(source);
    // A log that quotes the whole text refutes every belief at once.
    let mut trials = repair::Trials::default();
    trials.note_rejection(source, false);
    drop(trials.run(source, &request, |trial| Err::<(), _>(without_splices(trial.source))));
    let Ok(Some(repaired)) = repair::repair(source, &request) else { return };
    let new_header = repaired.headers.first().map_or(header, |(_, text)| text);
    let again = Request { headers: &[Header { name: "h", text: new_header }], ..request };
    assert!(!matches!(repair::repair(&repaired.source, &again), Ok(Some(_))), "repair is not idempotent");
});
