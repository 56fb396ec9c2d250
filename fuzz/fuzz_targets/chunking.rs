//! Any bytes as a body, in any dialect. This covers the SSE and bare JSON framings, and every reader.

#![no_main]

use toolstream::Dialect;
use toolstream_fuzz::{cuts, decoding::Settings};

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    let rng = &mut cuts::rng_for(body);
    Settings::random(Dialect::detect(body), rng).check_body(body, rng);
});
