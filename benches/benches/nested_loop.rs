//! The nested loop of each main workload, with criterion's statistics: `cargo bench -p nestcv-benches`.

use criterion::Criterion;
use nestcv::Context;
use nestcv_benches::suites;

fn main() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    for workload in suites::main() {
        let data = workload.dataset();
        criterion.bench_function(&workload.name, |bencher| {
            bencher.iter(|| workload.plan(&data).unwrap().fold_scores(&Context::new()).unwrap());
        });
    }
    criterion.final_summary();
}
