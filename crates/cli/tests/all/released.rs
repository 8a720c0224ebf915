//! What release 0.1.0 stored opens with nothing lost. Writing it again shows what was read.

use std::fs;
use std::path::{Path, PathBuf};

use nestcv::nested::{Findings, Record};
use nestcv::{model_file, report};
use serde_json::Value;

use crate::common::{Desk, assert_has, json, rows};

/// Between them they have every optional part of a result, and every kind of job.
const RUNS: [&str; 3] = ["groups", "times", "bates"];

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// A desk with a copy of the released runs.
fn released_runs() -> Desk {
    let (desk, root) = (Desk::new(), in_repository("released/0.1.0/runs"));
    let mut pending = vec![root.clone()];
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else {
            let name = path.strip_prefix(&root).unwrap().to_str().unwrap();
            desk.write(name, fs::read(&path).unwrap());
        }
    }
    desk
}

/// Checks that `new` has all that `old` has. It may have further fields.
fn assert_keeps(old: &Value, new: &Value, at: &str) {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            for (key, value) in old {
                let at = format!("{at}/{key}");
                assert_keeps(value, new.get(key).unwrap_or_else(|| panic!("{at} is lost")), &at);
            }
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            for (index, (old, new)) in old.iter().zip(new).enumerate() {
                assert_keeps(old, new, &format!("{at}/{index}"));
            }
        }
        _ => assert_eq!(old, new, "{at} has changed"),
    }
}

#[test]
fn results_open_whole_and_can_be_shown() {
    let desk = released_runs();
    for run in RUNS {
        let text = desk.read(&format!("{run}/result.json"));
        let findings = Findings::from_json(&text).unwrap();
        let mut old = json(&text);
        // The program adds this account of the table. It is no part of the findings.
        old.as_object_mut().unwrap().remove("reading").unwrap();
        assert_keeps(&old, &json(&findings.to_json()), run);

        let mean = format!("{:.3}", old["estimate"]["mean"].as_f64().unwrap());
        assert_has(&findings.to_string(), &[&mean]);
        assert_has(&report::html(&findings, &[]), &[&mean]);
    }
}

#[test]
fn models_of_every_family_and_step_open_whole() {
    let desk = released_runs();
    let mut models = Vec::from(RUNS.map(|run| json(&desk.read(&format!("{run}/model.json")))));
    let every_family = in_repository("crates/nestcv/tests/fixtures/models-format-1.jsonl");
    for line in fs::read_to_string(every_family).unwrap().lines() {
        models.push(json(line)[0].take());
    }
    for (index, old) in models.iter().enumerate() {
        let model = model_file::from_json(old.to_string().as_bytes()).unwrap();
        assert_keeps(old, &json(&model_file::to_json(&model).unwrap()), &format!("model {index}"));
    }
}

#[test]
fn records_of_every_kind_of_job_open_whole() {
    let desk = released_runs();
    let contents = |record: &str| json(record.lines().nth(1).unwrap());
    let mut kinds = Vec::new();
    for file in RUNS.iter().flat_map(|run| desk.job_files(run)) {
        for stored in desk.read(&file).split("\n\n") {
            let written = Record::from_bytes(stored.as_bytes()).unwrap().to_bytes();
            let mut old = contents(stored);
            // This count of copies came from the data, not from a fit, and the audit now makes it.
            if let Some(Value::Object(search)) = old["work"].get_mut("final") {
                search.remove("parted_twins").unwrap();
            }
            assert_keeps(&old, &contents(str::from_utf8(&written).unwrap()), &file);
            kinds.extend(old["work"].as_object().unwrap().keys().cloned());
        }
    }
    kinds.sort();
    kinds.dedup();
    assert_eq!(kinds, ["bates", "final", "fold", "permutations"]);
}

#[test]
fn a_finished_folder_predicts_and_its_own_command_loses_nothing() {
    let desk = released_runs();
    for run in RUNS {
        assert_eq!(rows(&desk.ok(&format!("predict {run} table.csv"))).len(), 48);
    }

    let (outputs, jobs) = (desk.outputs("groups"), desk.job_files("groups"));
    let ended = desk.run(desk.read("commands.txt").lines().next().unwrap());
    if ended.status == Some(0) {
        assert_has(&ended.stderr, &["7 of 7 jobs are done"]);
    } else {
        assert_has(&ended.with_status(2).stderr, &["version"]);
        assert_eq!(desk.outputs("groups"), outputs);
    }
    assert_eq!(desk.job_files("groups"), jobs);
}
