//! The audit, as the command line shows it. The library's own tests have the kinds of leak.

use crate::common::{Desk, assert_has, number};

const RUN: &str = "run visits.csv --target y --model 'knn k=1,5' --outer 4 --inner 2";

/// Subjects with one class each, whose visits have alike features. `name` labels a row.
fn visits(header: &str, subjects: usize, each: usize, name: fn(usize, usize) -> String) -> Desk {
    let desk = Desk::new();
    desk.table("visits.csv", &format!("{header},a,b,c,y"), subjects * each, |row, noise| {
        let subject = row / each;
        let own = |j: usize| ((subject * 3 + j + 1).pow(2) as f64).sin() + 0.25 * noise[j];
        let class = subject.is_multiple_of(2);
        format!("{},{},{},{},{class}", name(subject, row % each), own(0), own(1), own(2))
    });
    desk
}

#[test]
fn subjects_are_refused_with_groups_as_the_first_remedy_and_each_remedy_works() {
    let desk = visits("sample", 8, 25, |subject, _| format!("P{subject}"));
    let refusal = desk.run(RUN).with_status(2).stderr;
    let place = |option| refusal.find(option).expect(option);
    assert!(place("--group") < place("--drop") && place("--drop") < place("--keep"), "{refusal}");
    desk.ok(&format!("{RUN} --group sample"));
    for overruled in ["--keep sample", "--no-audit"] {
        assert!(number(&desk.json(&format!("{RUN} {overruled}"))["estimate"]["mean"]) > 0.95);
    }
}

#[test]
fn dropping_the_subjects_names_earns_a_caution_beside_the_headline() {
    let desk = visits("sample", 8, 25, |subject, _| format!("P{subject}"));
    let summary = desk.ok(&format!("{RUN} --drop sample"));
    assert!(summary.lines().nth(1).is_some_and(|line| line.starts_with("Caution")), "{summary}");
    let notes = desk.json(&format!("{RUN} --drop sample"))["notes"].to_string();
    assert_has(&notes, &["sample", "falls from", "--group"]);
}

#[test]
fn subjects_are_found_in_columns_that_look_like_row_labels() {
    let once = |subject, visit| if visit == 0 { format!("P{subject}") } else { String::new() };
    visits("patient", 40, 5, once).refuses(RUN, &["\"patient\"", "first row only", "--group"]);
    let unnamed = visits("", 40, 5, |subject, _| format!("P{subject}"));
    unnamed.refuses(RUN, &["\"column 1\"", "40 subjects", "--group"]);
    unnamed.ok(&format!("{RUN} --group 'column 1'"));
}

#[test]
fn the_report_does_not_call_copies_groups() {
    let desk = Desk::new();
    desk.table("twice.csv", "a,b,c,y", 60, |row, [a, b, c]| {
        let line = format!("{a},{b},{c},{}", row % 2);
        if row < 2 { format!("{line}\n{line}") } else { line }
    });
    let summary = desk.ok("run twice.csv --target y --model 'knn k=3' --out run");
    assert_has(&summary, &["2 repeated rows were kept with their originals"]);
    for text in [summary, desk.read("run/report.html")] {
        assert!(!text.contains("groups") && !text.contains("grouped"), "{text}");
    }
}
