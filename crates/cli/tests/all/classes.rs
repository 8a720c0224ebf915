//! The positive class and class weights, as the program takes and shows them.

use crate::common::{Desk, assert_has};

/// A table in which every fourth row is of the rare class.
fn desk(common: &str, rare: &str) -> Desk {
    let desk = Desk::new();
    desk.table("t.csv", "x,site,y", 80, |row, [x, ..]| {
        let (shift, label) = if row % 4 == 0 { (0.4, rare) } else { (0.0, common) };
        format!("{},s{},{label}", x + shift, row % 5)
    });
    desk
}

const RUN: &str = "run t.csv --target y --drop site --outer 3 --inner 2";

#[test]
fn the_headline_names_the_positive_class() {
    for (common, rare, positive) in [("positive", "negative", "positive"), ("1", "2", "2")] {
        let shown = desk(common, rare).ok(&format!("{RUN} --model 'logistic c=1' --metric f1"));
        let headline = shown.lines().find(|line| line.starts_with("Report this")).unwrap();
        assert_has(headline, &[&format!("(positive: {positive}; ")]);
    }
}

#[test]
fn class_weights_are_typed_and_shown_by_label() {
    let desk = desk("Control", "New case");
    let model = r#"--model 'logistic c=1 class_weight="New case":5,2:1'"#;
    desk.ok(&format!("{RUN} {model} --out out"));
    let expected = [r#"Control:1/""New case"":5"#, r#"Control:2/""New case"":1"#];
    assert_has(&desk.read("out/candidates.csv"), &expected);
    let mistyped = format!("{RUN} --model 'logistic class_weight=case:5' --dry-run");
    desk.refuses(&mistyped, &["\"New case\"", "--model"]);
}

#[test]
fn the_bates_interval_is_refused_with_declared_folds() {
    let args = "run t.csv --target y --folds site --interval bates";
    desk("no", "yes").refuses(args, &["its own folds", "--interval", "--group"]);
}
