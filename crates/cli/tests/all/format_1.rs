//! Files of format 1 stay readable. The fixtures were written by nestcv 0.1.0, and never change.

use std::fs;
use std::path::Path;

use nestcv::nested::{Findings, Record};

use crate::common::{Desk, assert_near, json, number, rows};

/// The command that wrote the fixtures. Its folder was cut back to jobs 0, 2 and 4.
const RUN: &str = "run table.csv --target y --model 'logistic c=0.01,1' --model 'knn k=3' \
    --metric log_loss --outer 3 --inner 2 --permutations 9 --out run";

fn copy_tree(from: &Path, to: &Path) {
    if from.is_dir() {
        fs::create_dir_all(to).unwrap();
        for name in fs::read_dir(from).unwrap().map(|entry| entry.unwrap().file_name()) {
            copy_tree(&from.join(&name), &to.join(&name));
        }
    } else {
        fs::copy(from, to).unwrap();
    }
}

fn desk_with_fixtures() -> Desk {
    let desk = Desk::new();
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1");
    copy_tree(&fixtures, &desk.path(""));
    desk
}

#[test]
fn an_old_finished_run_is_left_as_it_is_and_its_model_predicts() {
    let desk = desk_with_fixtures();
    for name in ["result.json", "model.json"] {
        desk.write(&format!("run/{name}"), desk.read(name));
    }
    desk.refuses(RUN, &["another version", "arithmetic", "use its files", "--force"]);
    assert_eq!(desk.read("run/result.json"), desk.read("result.json"));
    assert_eq!(
        Findings::from_json(&desk.read("run/result.json")).unwrap().estimate.title(),
        "log loss"
    );

    let predicted = rows(&desk.ok("predict run table.csv"));
    assert_eq!(predicted.len(), 24);
    for (new, old) in predicted.iter().zip(rows(&desk.read("predicted.csv"))) {
        assert_eq!(new["prediction"], old["prediction"]);
        assert_near(&json(&new["probability_yes"]), number(&json(&old["probability_yes"])), 1e-12);
    }
}

#[test]
fn old_jobs_open_but_are_never_mixed_in() {
    let desk = desk_with_fixtures();
    let files = desk.job_files("run");
    desk.refuses(RUN, &["another version", "finish it with that version", "--force"]);
    let job = |file: &String| Record::from_bytes(desk.read(file).as_bytes()).unwrap().job();
    assert_eq!(files.iter().map(job).collect::<Vec<_>>(), [0, 2, 4]);

    let forced = desk.run(&format!("{RUN} --force")).with_status(0);
    assert!(!forced.stderr.contains("Resuming"), "{}", forced.stderr);
    assert!(files.iter().all(|file| !desk.path(file).exists()));
    // The last bits may differ on another type of CPU.
    let old = Findings::from_json(&desk.read("result.json")).unwrap();
    let new = json(&desk.read("run/result.json"));
    assert_near(&new["estimate"]["mean"], old.estimate.mean, 1e-6);
    assert_near(&new["permutation"]["p_value"], old.permutation.unwrap().p_value, 0.0);
}
