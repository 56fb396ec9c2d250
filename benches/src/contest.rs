//! Times contenders on one input, under the id `group/workload/contender`, once each has shown the right answer.

use std::hint::black_box;

use criterion::{BenchmarkGroup, BenchmarkId, Criterion, SamplingMode, Throughput, measurement::WallTime};

use crate::{
    message::Message,
    workload::{Body, Workload},
};

pub struct Contest<'a> {
    group: BenchmarkGroup<'a, WallTime>,
    workload: String,
}

impl<'a> Contest<'a> {
    pub fn new(criterion: &'a mut Criterion, group: &str, workload: &str, size: Throughput) -> Self {
        let mut group = criterion.benchmark_group(group);
        group.throughput(size).sampling_mode(SamplingMode::Flat);
        Self { group, workload: workload.into() }
    }

    pub fn of_bytes(criterion: &'a mut Criterion, group: &str, workload: &str, bytes: usize) -> Self {
        Self::new(criterion, group, workload, Throughput::BytesDecimal(bytes as u64))
    }

    pub fn over(criterion: &'a mut Criterion, group: &str, workload: &Workload) -> Self {
        Self::of_bytes(criterion, group, &workload.name, workload.total_bytes())
    }

    /// Times `run`. `is_right` is asked once, and only if the filter selects this benchmark.
    pub fn time<T>(&mut self, contender: &str, is_right: impl FnOnce() -> bool, mut run: impl FnMut() -> T) {
        let mut is_right = Some(is_right);
        self.group.bench_function(BenchmarkId::new(&self.workload, contender), |bencher| {
            assert!(is_right.take().is_none_or(|is_right| is_right()), "{contender} is wrong on {}", self.workload);
            bencher.iter(&mut run);
        });
    }

    /// Times a contender whose own output shows whether it is right.
    pub fn time_checked<T>(&mut self, contender: &str, run: impl Fn() -> T, is_right: impl FnOnce(T) -> bool) {
        self.time(contender, || is_right(run()), &run);
    }

    /// Times a contender that assembles each body. A rival may misread some recordings, and is still timed on them.
    pub fn assemble<T: Into<Message>>(&mut self, contender: &str, workload: &Workload, read: impl Fn(&Body) -> T) {
        let Workload { bodies, is_recorded, .. } = workload;
        let is_right = || {
            let wrong = bodies.iter().filter(|body| !read(body).into().agrees_with(&body.expected)).count();
            if wrong > 0 {
                eprintln!("{contender} misreads {wrong} of {} streams", bodies.len());
            }
            wrong == 0 || (*is_recorded && !contender.starts_with("toolstream") && wrong <= bodies.len() / 2)
        };
        self.time(contender, is_right, || bodies.iter().for_each(|body| drop(black_box(read(black_box(body))))));
    }

    /// Times a contender that keeps nothing. It must arrive at the `expected` count for each body.
    pub fn count(
        &mut self,
        contender: &str,
        workload: &Workload,
        expected: impl Fn(&Body) -> usize,
        read: impl Fn(&Body) -> usize,
    ) {
        let is_right = || workload.bodies.iter().all(|body| read(body) == expected(body));
        self.time(contender, is_right, || workload.bodies.iter().map(|body| read(black_box(body))).sum::<usize>());
    }
}
