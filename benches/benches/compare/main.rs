//! Every benchmark, under the id `group/workload/contender`.
//!
//! ```text
//! TOOLSTREAM_RECORDINGS=/path/to/folder cargo bench --manifest-path benches/Cargo.toml -- [FILTER]
//! benches/report.py [CHART.svg]
//! ```

mod after;
mod decode;
mod growth;
mod interfaces;
mod live;
mod whole;

use std::time::Duration;

use criterion::Criterion;

fn main() {
    // Short, since there are many. `--measurement-time` and `--sample-size` override these.
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(150))
        .measurement_time(Duration::from_millis(600))
        .sample_size(10)
        .nresamples(2000)
        .configure_from_args();
    for run in [decode::run, interfaces::run, whole::run, growth::run, after::run, live::run] {
        run(&mut criterion);
    }
    criterion.final_summary();
}
