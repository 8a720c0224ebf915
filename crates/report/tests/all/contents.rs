//! What the page says for each kind of run.

use nestcv_core::Prediction;
use nestcv_nested::{Findings, NestedCv, Scheme, rounded};
use nestcv_search::Space;

use crate::common::*;

#[test]
fn a_full_run_has_every_part_and_leads_with_the_estimate() {
    let findings = everything(&classes(60, &["no", "yes"]));
    let page = nestcv_report::html(&findings, &[("The table", "Read 60 rows\n  left out: id")]);
    let header = &texts(&page, "header")[0];
    let [low, high] = findings.estimate.interval.unwrap().map(rounded);
    let number =
        format!("ROC AUC {} 95% interval {low} to {high}", rounded(findings.estimate.mean));
    assert_has(header, &[&number, "scored 0.500 (class prior", "accuracy", "F1"]);
    assert!(!findings.notes.is_empty());
    findings.notes.iter().for_each(|note| assert_has(header, &[&note.message]));

    for title in ["Fold scores", "The winners' scores", "ROC curve", "Scores with shuffled targets"]
    {
        assert_has(figure(&page, title), &["<svg", "<polyline"]);
    }
    assert_has(figure(&page, "Paired comparisons"), &["svc − knn", "whole search − class prior"]);
    assert_eq!(texts(figure(&page, "Features"), "td")[1], "3 of 3");
    assert_has(&page, &[&findings.flat_line(), &findings.methods, "60 rows\n  left out: id"]);
}

#[test]
fn stored_findings_give_the_same_bytes() {
    let findings = everything(&classes(60, &["a", "b", "c"]));
    assert_eq!(page(&findings), page(&Findings::from_json(&findings.to_json()).unwrap()));
}

#[test]
fn true_classes_run_down_the_confusion_matrix_and_bare_labels_have_no_roc_curve() {
    let always_b = Stubborn::new("fixed", Some(Prediction::from_labels(vec![1])));
    let page = page(&run(NestedCv::new(Space::grid([always_b])), &classes(62, &["a", "b", "c"])));
    let cells = texts(figure(&page, "Confusion matrix"), "td");
    assert_eq!(cells[1..], ["0", "21", "0", "0", "21", "0", "0", "20", "0"]);
    assert_has(figure(&page, "ROC curve"), &["There is none"]);
}

#[test]
fn many_classes_get_a_list_of_mistakes() {
    let names: Vec<&str> = "a b c d e f g h i j k l".split(' ').collect();
    let always_b = Stubborn::new("fixed", Some(Prediction::from_labels(vec![1])));
    let page = page(&run(NestedCv::new(Space::grid([always_b])), &classes(121, &names)));
    let mistakes = texts(figure(&page, "Most frequent mistakes"), "td");
    assert_eq!(mistakes[..6], ["a", "b", "11", "c", "b", "10"]);
}

#[test]
fn folds_of_one_row_share_one_roc_curve() {
    let page = page(&run(neighbours().split(Scheme::LeaveOneOut), &classes(30, &["no", "yes"])));
    assert_has(figure(&page, "ROC curve, pooled"), &["<svg", "Positive class: yes"]);
    assert_has(&page, &["the first 20 of 30 splits", "And 10 more"]);
}

#[test]
fn regression_has_a_dot_for_each_prediction() {
    let page = page(&run(ridge(), &values(50)));
    assert_eq!(figure(&page, "Predicted against observed").matches("<circle").count(), 50);
    assert_has(&page, &["RMSE (lower is better)"]);
    assert!(!page.contains("Confusion") && !page.contains("Permutation"));
}

#[test]
fn the_wording_follows_the_design() {
    let grouped = values(60).with_groups((0..60).map(|row| row / 3)).unwrap();
    assert_has(&page(&run(ridge(), &grouped)), &["groups that it never saw", "in order of group"]);

    let timed = page(&run(ridge(), &values(120).with_times(0..120).unwrap()));
    assert_has(&timed, &["rows later than", "with no interval", "(no change)", "not used"]);

    let held_out = page(&run(ridge().split(Scheme::HoldOut), &values(100)));
    assert_has(&held_out, &["in one test set"]);
}
