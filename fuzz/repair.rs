//! Feeds the whole engine. The first line is also the options, and what follows a form feed is the header `h`.

#![no_main]

// The engine stands alone, so the fuzzer needs no OpenCL.
#[allow(dead_code, unused_imports)]
#[path = "../src/repair/mod.rs"]
mod repair;

use repair::{Header, Request};

fn line_count(text: &[u8]) -> usize {
    let count = |wanted| text.iter().filter(|&&byte| byte == wanted).count();
    count(b'\n') + count(b'\r') - text.windows(2).filter(|pair| pair == b"\r\n").count()
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let (source, header) = data.split_at(memchr::memchr(0x0C, data).unwrap_or(data.len()));
    let request = Request {
        options: &data[..memchr::memchr(b'\n', data).unwrap_or(0)],
        headers: &[Header { name: "h", text: header }],
        repair_unqualified: data.len() % 4 != 0,
        will_be_linked: data.len() % 3 == 0,
        ..Request::default()
    };
    repair::looks_suspect(source);
    let Ok(Some(repaired)) = repair::repair(source, &request) else {
        repair::candidates(source, &request).take(2).for_each(drop);
        return;
    };
    let new_header = repaired.headers.first().map_or(header, |(_, text)| text);
    assert_eq!(
        (line_count(&repaired.source), line_count(new_header)),
        (line_count(source), line_count(header))
    );
    let again = Request { headers: &[Header { name: "h", text: new_header }], ..request };
    assert!(!matches!(repair::repair(&repaired.source, &again), Ok(Some(_))), "repair is not idempotent");
});
