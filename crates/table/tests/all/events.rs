//! A time to an event, in the codings that tables have.

use nestcv_core::{Column, EventColumn, Result, Task};
use nestcv_table::{Cohort, Loaded, Roles, read_cohort, read_dataset};

use crate::common::{assert_refused, names, noise, read_with, source, table};

/// Eight rows, whose events take the `codes` in turn.
fn coded(name: &str, codes: &[&str]) -> String {
    let row = |i: usize| format!("{},{},{}", 3 * i, codes[i % codes.len()], noise(i, 0));
    table(&format!("months,{name},x"), 8, row)
}

fn roles(event: &str, positive: Option<&str>) -> Roles {
    Roles {
        event: Some(event.into()),
        positive: positive.map(String::from),
        ..Roles::new("months")
    }
}

fn read(name: &str, codes: &[&str], positive: Option<&str>) -> Result<Loaded> {
    read_with(coded(name, codes), &roles(name, positive))
}

/// Those of the first four rows.
fn events(loaded: Result<Loaded>) -> Vec<bool> {
    loaded.unwrap().dataset.follow_up().unwrap().1[..4].to_vec()
}

#[test]
fn names_tell_which_value_is_the_event_however_common_it_is() {
    for (name, event, censored) in [
        ("status", "1", "0"),
        ("status", "1.0", "0.0"),
        ("status", "2", "1"),
        ("status", "TRUE", "FALSE"),
        ("died", "Yes", "No"),
        ("died", "Y", "N"),
        ("status", "dead", "alive"),
        ("status", "event", "censored"),
        ("status", "not censored", "censored"),
        ("status", "recurrence", "no recurrence"),
        ("status", "PD", "progression-free"),
        ("OS_STATUS", "1:DECEASED", "0:LIVING"),
        ("DFS_STATUS", "Recurred/Progressed", "DiseaseFree"),
        ("survived", "dead", "alive"),
        ("survived", "0", "1"),
        ("is alive", "no", "yes"),
    ] {
        let rare = events(read(name, &[event, censored, censored, censored], None));
        assert_eq!(rare, [true, false, false, false], "{name}: {event}");
        let common = events(read(name, &[censored, event, event, event], None));
        assert_eq!(common, [false, true, true, true], "{name}: {event}");
    }
    assert_eq!(events(read("status", &["1"], None)), [true; 4]);
}

#[test]
fn the_user_says_which_it_is_where_names_do_not() {
    for (name, codes) in [
        ("status", ["A", "D"]),
        ("status", ["3", "4"]),
        ("cens", ["0", "1"]),
        ("CNSR", ["0", "1"]),
        ("relapse_free", ["no", "yes"]),
        ("alive", ["1", "2"]),
    ] {
        assert_refused(read(name, &codes, None), &[codes[0], codes[1], "<Positive>"]);
        assert_eq!(events(read(name, &codes, Some(codes[0]))), [true, false, true, false]);
    }
    let causes = ["0", "1", "2", "0"];
    assert_refused(read("status", &causes, None), &["3 values", "<Positive>", "<Missing>"]);
    assert_eq!(events(read("status", &causes, Some("2"))), [false, false, true, false]);
    assert_eq!(events(read("status", &causes, Some("1, 2"))), [false, true, true, false]);
    assert_refused(read("status", &causes, Some("3")), &["is never \"3\"", "<Positive>"]);
    assert_refused(read("status", &["alive"], None), &["no row had the event"]);
}

#[test]
fn rows_without_a_time_or_an_event_are_left_out_and_all_is_told() {
    let mut text = source("months,status,x\n0,2,5\n,2,3\n7,9,1\n4.5,1,8\n3,2,2\n9,NA,4\n");
    text.missing = vec!["status=9".into()];
    let loaded = read_dataset(&text, &roles("Status", None)).unwrap();
    assert_eq!(
        loaded.dataset.follow_up().unwrap(),
        (&[0.0, 4.5, 3.0][..], &[true, false, true][..])
    );
    assert_eq!((&loaded.rows[..], names(&loaded)), (&[0, 3, 4][..], vec!["x"]));
    assert_eq!(
        loaded.reading.to_string(),
        "Read 3 rows: target \"months\" and 1 feature, 1 numeric\n  \
         event: \"status\" is \"2\" in 2 rows; censored: \"1\" in 1 row\n  \
         no time or no event: 3 rows left out"
    );
    assert!(loaded.reading.event.unwrap().is_by_custom);
    assert_eq!(loaded.dataset.provenance().event.as_ref().unwrap().missing_codes, ["9"]);
}

#[test]
fn what_is_no_time_to_an_event_is_refused() {
    let with = |row: fn(usize) -> String| {
        let text = table("months,died,x", 12, |i| format!("{},{}", row(i), noise(i, 0)));
        read_with(text, &roles("died", None))
    };
    let negative = with(|i| format!("{},{}", 9 - i as i32, i % 2));
    assert_refused(negative, &["row 12", "\"-1\" is a negative time", "1 more row", "<Missing>"]);
    assert_refused(with(|i| format!("2024-01-{},{}", 13 + i, i % 2)), &["holds dates"]);
    assert_refused(with(|i| format!("week {i},{}", i % 2)), &["row 2", "is not a number"]);
    assert_refused(with(|i| format!("{},{i}", i % 2)), &["swapped", "<Target>", "<Event>"]);
    assert_refused(with(|i| format!("{},{i}", ["dead", "alive"][i % 2])), &["swapped"]);
    assert_refused(with(|i| format!("{},{}", i % 2, i / 6)), &["holds no times"]);
    assert_refused(with(|i| format!("{i},")), &["has no values", "<Event>"]);
    // Leaving out these rows would leave only those that had the event.
    let only_deaths = with(|i| if i % 2 == 0 { format!("{i},1") } else { ",0".into() });
    assert_refused(only_deaths, &["missing in 6 of the 6 censored rows"]);
    assert_refused(
        with(|i| format!("{i},{}", ["1", ""][i % 2])),
        &["no row is marked as censored"],
    );

    let text = coded("died", &["0", "1"]);
    assert_refused(read_with(&*text, &roles("months", None)), &["the target and as the event"]);
    let regression = Roles { task: Some(Task::Regression), ..roles("died", None) };
    assert_refused(read_with(&*text, &regression), &["<Task>", "<Event>"]);
}

#[test]
fn a_cohort_is_read_as_in_training_unless_it_is_coded_otherwise() {
    let columns = [Column::numeric("x")];
    let training = EventColumn {
        name: Some("status".into()),
        event: vec!["1".into()],
        censored: vec!["2".into(), "3".into()],
        missing_codes: vec!["9".into()],
    };
    let read = |name: &str, codes: &[&str], positive: Option<&str>| {
        let cohort = Cohort {
            event: Some(name.into()),
            positive: positive.map(String::from),
            event_in_training: Some(&training),
            ..Cohort::new(&columns, None, "months")
        };
        read_cohort(&source(coded(name, codes)), &cohort)
    };
    assert_eq!(events(read("Status", &["1", "2", "3"], None)), [true, false, false, true]);
    assert_eq!(events(read("status", &["1", "9", "2"], None)), [true, false, true, false]);
    assert_eq!(events(read("status", &["0", "1"], None)), [false, true, false, true]);
    assert_eq!(events(read("vital", &["dead", "alive"], None)), [true, false, true, false]);
    // R's custom and the model's coding disagree.
    assert_refused(read("vital", &["1", "2"], None), &["\"status\"", "<Positive>"]);
    assert_eq!(events(read("vital", &["1", "2"], Some("2"))), [false, true, false, true]);
    assert_refused(read("status", &["0", "1", "2"], None), &["3 values"]);
}
