//! Files of format 1 stay readable.
//!
//! `NESTCV_REMAKE_FIXTURES=1 cargo test -p nestcv-cli format_1` writes them again. After a
//! release, a change that calls for that needs a new format instead.

use std::path::Path;
use std::{env, fs};

use nestcv::nested::Findings;

use crate::common::{Desk, assert_has, assert_near, json, number, rows};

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

fn remake(fixtures: &Path) {
    let desk = Desk::new();
    desk.table("table.csv", "a,kind,y", 24, |row, [a, b, _]| {
        let (kind, y) = (if b < 0.5 { "p" } else { "q" }, row % 2);
        format!("{:.3},{kind},{}", a + y as f64 / 2.0, ["no", "yes"][y])
    });
    desk.ok(RUN);
    desk.ok("predict run table.csv --out predicted.csv");
    desk.write("result.json", desk.read("run/result.json"));
    desk.write("model.json", desk.read("run/model.json"));
    desk.rewind("run", &[0, 2, 4]);
    fs::remove_dir_all(fixtures).unwrap();
    fs::create_dir(fixtures).unwrap();
    for name in ["table.csv", "predicted.csv", "result.json", "model.json", "run"] {
        copy_tree(&desk.path(name), &fixtures.join(name));
    }
}

#[test]
fn an_old_result_is_read_an_old_model_predicts_and_an_old_run_resumes() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1");
    if env::var_os("NESTCV_REMAKE_FIXTURES").is_some() {
        remake(&fixtures);
    }
    let desk = Desk::new();
    copy_tree(&fixtures, &desk.path(""));
    let old = Findings::from_json(&desk.read("result.json")).unwrap();

    // The last bits may differ on another type of CPU.
    assert_has(&desk.run(RUN).with_status(0).stderr, &["3 of 6 jobs are done"]);
    let new = json(&desk.read("run/result.json"));
    assert_near(&new["estimate"]["mean"], old.estimate.mean, 1e-6);
    assert_near(&new["permutation"]["p_value"], old.permutation.unwrap().p_value, 0.0);

    let predicted = rows(&desk.ok("predict model.json table.csv"));
    assert_eq!(predicted.len(), 24);
    for (new, old) in predicted.iter().zip(rows(&desk.read("predicted.csv"))) {
        assert_eq!(new["prediction"], old["prediction"]);
        assert_near(&json(&new["probability_yes"]), number(&json(&old["probability_yes"])), 1e-12);
    }
}
