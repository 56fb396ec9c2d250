//! Streams in each dialect, against the rivals, and against itself where the fast path cannot help.

use criterion::Criterion;
use toolstream::{Decoder, Dialect};
use toolstream_benches::{
    awkward,
    contest::Contest,
    generated, ours, recordings,
    rivals::{borrowed, jiter, openai, smithy},
    workload::Workload,
};

pub fn run(criterion: &mut Criterion) {
    for workload in recordings::short_chat().into_iter().chain([generated::short_chat()]) {
        against_rivals(criterion, Dialect::Chat, &workload);
    }
    for &dialect in Dialect::ALL {
        for workload in recordings::workload(dialect).into_iter().chain([generated::long(dialect)]) {
            against_rivals(criterion, dialect, &workload);
        }
    }
    for workload in awkward::workloads() {
        against_rivals(criterion, workload.bodies[0].dialect, &workload);
    }
    without_repeats(criterion);
}

fn against_rivals(criterion: &mut Criterion, dialect: Dialect, workload: &Workload) {
    let group = match dialect {
        Dialect::Chat => "chat",
        Dialect::Bedrock => "bedrock",
        _ => "dialects",
    };
    let mut contest = Contest::over(criterion, group, workload);
    contest.assemble("toolstream-by-event", workload, ours::by_event);
    contest.assemble("toolstream-by-16k", workload, ours::by_block);
    match dialect {
        Dialect::Chat => {
            contest.assemble("jiter", workload, jiter::assemble_chat);
            contest.assemble("serde_json", workload, borrowed::assemble_with_serde_json);
            contest.assemble("simd-json", workload, borrowed::assemble_with_simd_json);
            contest.assemble("async-openai", workload, openai::assemble_chat);
        }
        Dialect::Bedrock => contest.assemble("aws-smithy", workload, smithy::assemble),
        _ => contest.count("jiter-skipping", workload, |body| body.objects().count(), jiter::skip),
    }
}

fn without_repeats(criterion: &mut Criterion) {
    for (name, is_key_late) in [("early-miss", false), ("late-miss", true)] {
        let workload = &Workload::generated(name, generated::chat_without_repeats(is_key_late));
        let mut contest = Contest::over(criterion, "no-repeats", workload);
        contest.assemble("toolstream", workload, ours::by_event);
        contest.assemble("fast-path-off", workload, |body| {
            ours::feed(Decoder::new(body.dialect).with_fast_path(false), body.by_event())
        });
    }
}
