//! The target, the other roles, and the account of the reading.

use nestcv_core::{ErrorKind, Result, Task};
use nestcv_table::{Loaded, Roles};

use crate::common::*;

fn with_target(cells: &[&str], roles: &Roles) -> Result<Loaded> {
    read_with(table("x,outcome", cells.len(), |i| format!("{},{}", noise(i, 0), cells[i])), roles)
}

fn classes(loaded: Result<Loaded>) -> (Vec<String>, usize) {
    let classes = loaded.unwrap().dataset.target().classes().unwrap().clone();
    (classes.names, classes.positive)
}

#[test]
fn the_task_follows_the_target() {
    let task = |cells: &[&str]| with_target(cells, &outcome()).unwrap().dataset.task();
    assert_eq!(task(&["a", "b", "c", "a"]), Task::Classification);
    assert_eq!(task(&["2", "4", "2", "4"]), Task::Classification);
    assert_eq!(task(&["0.5", "1.5", "2", "2"]), Task::Regression);
    let counts: Vec<_> = (0..90).map(|i| (i % 30).to_string()).collect();
    assert_eq!(task(&counts.iter().map(String::as_str).collect::<Vec<_>>()), Task::Regression);
}

#[test]
fn a_few_whole_numbers_need_the_task() {
    let cells = ["10", "9", "2.0", "9", "10", "1e1"];
    assert_refused(with_target(&cells, &outcome()), &["3 different", "<Task>"]);
    let given = |task| with_target(&cells, &Roles { task: Some(task), ..outcome() });
    assert_eq!(classes(given(Task::Classification)).0, ["2.0", "9", "10"]);
    assert_eq!(given(Task::Regression).unwrap().dataset.values().unwrap()[..3], [10.0, 9.0, 2.0]);
}

#[test]
fn a_target_that_cannot_be_used_is_refused() {
    let regression = Roles { task: Some(Task::Regression), ..outcome() };
    assert_refused(with_target(&["ill", "well"], &regression), &["row 2", "not a number"]);
    assert_refused(with_target(&["1.5", "2.5", ">9", "4"], &outcome()), &["row 4", ">9"]);
    assert_refused(with_target(&["ill", "Ill"], &outcome()), &["\"ill\" in every row"]);
    assert_refused(with_target(&["", "NA"], &outcome()), &["no values"]);
}

#[test]
fn the_positive_class_is_found_however_it_is_typed() {
    let positive = |cells: &[&str], name: &str| {
        with_target(cells, &Roles { positive: Some(name.into()), ..outcome() })
    };
    assert_eq!(classes(with_target(&["No", "Yes", "Yes"], &outcome())).1, 1);
    assert_eq!(classes(positive(&["No", "Yes", "Yes"], "no")).1, 0);
    assert_eq!(classes(positive(&["0.0", "1.0", "0.0"], "0")).1, 0);
    assert_refused(positive(&["No", "Yes"], "ill"), &["<Positive>", "\"No\", \"Yes\""]);
    assert_refused(positive(&["1.5", "2.5", "4"], "4"), &["<Positive>"]);
}

#[test]
fn rows_without_a_target_are_left_out_with_their_levels() {
    let loaded = read("x,outcome\nred,ill\nblue,\n\nred,well\ntan,NA\ngrey,well\n").unwrap();
    assert_eq!(loaded.rows, [0, 2, 4]);
    assert_eq!(loaded.reading.rows_without_target, 2);
    assert_eq!(levels(&loaded, 0), ["grey", "red"]);
}

#[test]
fn names_match_in_any_case_unless_two_fit() {
    assert_patients(read_with(PATIENTS, &Roles::new("OUTCOME")));
    let text = PATIENTS.replace("weight", "Dose").replace("income", "dose");
    let without = |name: &str| read_with(&*text, &Roles { drop: vec![name.into()], ..outcome() });
    assert_eq!(names(&without("dose").unwrap()), ["Dose", "sex", "seen"]);
    assert_refused(without("DOSE"), &["\"Dose\", \"dose\""]);
    assert_refused(without("sx"), &["<Drop>", "nearest names are \"sex\""]);
    assert_refused(without("outcome"), &["<Target>", "<Drop>"]);
}

const VISITS: &str = "\
who,day,fold,x,outcome
10,2024-03-01,10,0.5,ill
9,2024-01-01,2,0.7,well
10,2024-02-01,10,0.1,well
100,2024-01-01,1,0.9,ill
";

fn designed() -> Roles {
    let name = |name: &str| Some(name.to_owned());
    Roles { group: name("who"), time: name("day"), folds: name("fold"), ..outcome() }
}

#[test]
fn groups_times_and_folds_are_ranked_and_are_not_features() {
    let loaded = read_with(VISITS, &designed()).unwrap();
    assert_eq!(names(&loaded), ["x"]);
    assert_eq!(loaded.dataset.rows().groups().unwrap(), [1, 0, 1, 2]);
    assert_eq!(loaded.dataset.rows().times().unwrap(), [2, 0, 1, 0]);
    assert_eq!(loaded.folds.unwrap(), [2, 1, 2, 0]);

    let long =
        VISITS.replace("\n9,", "\n9007199254740992,").replace("\n100,", "\n9007199254740993,");
    assert_eq!(
        read_with(long, &designed()).unwrap().dataset.rows().groups().unwrap(),
        [0, 1, 0, 2]
    );
}

#[test]
fn a_missing_group_time_or_fold_is_refused() {
    let with_row = |row| read_with(VISITS.replace("9,2024-01-01,2", row), &designed());
    assert_refused(with_row(",2024-01-01,2"), &["row 3, column \"who\"", "<Group>"]);
    assert_refused(with_row("9,NA,2"), &["row 3, column \"day\"", "<Time>"]);
    assert_refused(with_row("9,spring,2"), &["row 3, column \"day\"", "<Time>"]);
    assert_refused(with_row("9,2024-01-01,"), &["row 3, column \"fold\"", "<Folds>"]);
}

#[test]
fn the_reading_says_how_each_column_was_read() {
    let text = format!("{PATIENTS}70,100,male,2024-06-01,\n");
    let loaded = read_with(text, &Roles { drop: vec!["income".into()], ..outcome() }).unwrap();
    let expected = r#"Read 5 rows: target "outcome" and 3 features, 1 numeric
  categorical: "sex" (2 levels)
  dates, as days: "seen"
  left out: "income" (dropped)
  missing cells: "weight" (1)
  no target: 1 row left out"#;
    assert_eq!(loaded.reading.to_string(), expected);
}

#[test]
fn text_from_the_table_cannot_control_a_terminal() {
    let text = PATIENTS.replace("sex", "s\x1b[2Jex");
    assert!(read(text.clone()).unwrap().reading.to_string().contains(r"s\u{1b}[2Jex"));
    let error = assert_refused(read(text.replace("930", "\x1b]0;x\x07")), &[r"\u{1b}]0;x\u{7}"]);
    assert_eq!(error.kind(), ErrorKind::InvalidData);
}

#[test]
fn a_group_that_is_also_a_confound_is_told_what_each_role_does() {
    let roles = Roles { group: Some("sex".into()), confounds: vec!["sex".into()], ..outcome() };
    let told = ["held-out", "only as the group", "only as a confound", "<Group>", "<Confounds>"];
    assert_refused(read_with(PATIENTS, &roles), &told);
}
