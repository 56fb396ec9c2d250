//! The cost of a byte at the usual length and at ten times that. It should be the same.

use criterion::Criterion;
use toolstream::Decoder;
use toolstream_benches::{
    contest::Contest,
    documents::file_write,
    generated::chat_calls,
    ours,
    workload::{BLOCK_BYTES, Body, Workload},
};

pub fn run(criterion: &mut Criterion) {
    for chunk_len in [1, 7, 1460] {
        grow(criterion, &format!("chunks-of-{chunk_len}"), chunk_len, |times| chat_calls(&file_write(4000 * times), 1));
    }
    grow(criterion, "long-call", BLOCK_BYTES, |times| chat_calls(&file_write(40_000 * times), 1));
    grow(criterion, "100-to-1000-interleaved-calls", BLOCK_BYTES, |times| chat_calls(&file_write(100), 100 * times));
}

fn grow(criterion: &mut Criterion, name: &str, chunk_len: usize, make: impl Fn(usize) -> Body) {
    for (contender, times) in [("toolstream", 1), ("ten-times-the-input", 10)] {
        // Ten short bodies against one long, or the short one would win by fitting in a cache.
        let bodies = (0..10 / times).map(|_| make(times)).collect();
        let workload = &Workload { name: name.into(), bodies, is_recorded: false };
        Contest::over(criterion, "growth", workload)
            .assemble(contender, workload, |body| ours::feed(Decoder::new(body.dialect), body.bytes.chunks(chunk_len)));
    }
}
