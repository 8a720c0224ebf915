//! `nestcv predict`.

use crate::common::{Desk, QUICK, assert_has, rows};

#[test]
fn columns_are_matched_by_name_and_unseen_levels_are_counted() {
    let desk = Desk::new();
    desk.table("train.csv", "size,city,y", 80, |row, [a, b, _]| {
        let city = if b < 0.5 { "Oslo" } else { "Rome" };
        format!("{},{city},{}", a + 3.0 * (row % 2) as f64, ["Low Risk", "HIGH risk"][row % 2])
    });
    desk.ok("run train.csv --target y --model 'logistic c=1' --out run");
    desk.write("new.csv", "note,City,size\na,oslo,0.1\nb,Lima,3.9\nc,Lima,0.2\nd,Rome,\n");
    let ended = desk.run("predict run/model.json new.csv").with_status(0);
    assert!(ended.stdout.starts_with("prediction,probability_"));
    let predicted = rows(&ended.stdout);
    let labels: Vec<_> = predicted.iter().map(|row| &row["prediction"]).collect();
    assert_eq!(labels.len(), 4);
    assert_eq!(labels[..3], ["Low Risk", "HIGH risk", "Low Risk"]);
    assert_has(&ended.stderr, &["\"city\"", "2 of 4 rows"]);

    assert_eq!(desk.ok("predict run new.csv --out out.csv"), "");
    assert_eq!(desk.read("out.csv"), ended.stdout);
    desk.write("short.csv", "city,other\nOslo,1\n");
    desk.refuses("predict run short.csv --out out.csv", &["short.csv", "\"size\""]);
    assert_eq!(desk.read("out.csv"), ended.stdout);
}

#[test]
fn values_follow_the_line_that_they_were_made_from() {
    let desk = Desk::new();
    desk.table("line.csv", "a,b,y", 40, |_, [a, b, _]| format!("{a},{b},{}", 2.0 * a - b - 5.0));
    desk.ok("run line.csv --target y --model 'ridge alpha=0' --out run");
    desk.write("new.csv", "b,a\n1,0\n-3,10\n");
    let predicted = rows(&desk.ok("predict run new.csv"));
    assert_eq!(predicted.len(), 2);
    for (row, expected) in predicted.iter().zip([-6.0, 18.0]) {
        assert!((row["prediction"].parse::<f64>().unwrap() - expected).abs() < 1e-9);
    }
}

#[test]
fn its_own_inputs_are_never_overwritten() {
    let desk = Desk::new();
    desk.ok(&format!("{QUICK} --out run"));
    let inputs = || [desk.read("iris.csv"), desk.read("run/model.json")];
    let before = inputs();
    desk.refuses("predict run iris.csv --out run/../iris.csv", &["being read", "--out"]);
    desk.refuses("predict run iris.csv --out run/model.json", &["being read", "--out"]);
    desk.refuses("predict run iris.csv --out absent/out.csv", &["cannot be written"]);
    assert_eq!(inputs(), before);
}

#[test]
fn a_bad_model_file_is_named() {
    let desk = Desk::new();
    desk.ok(&format!("{QUICK} --out run"));
    let model = desk.read("run/model.json");
    for (contents, word) in [
        (model[..model.len() / 2].to_owned(), "cut short"),
        (model.replacen("\"format\":", "\"format\":9", 1), "newer"),
        (model.replacen("\"setosa\",\"versicolor\",", "", 1), "inconsistent"),
        (desk.read("run/result.json"), "damaged"),
    ] {
        desk.write("bad.json", contents);
        desk.refuses("predict bad.json iris.csv", &["bad.json", word]);
    }
    desk.refuses("predict absent.json iris.csv", &["absent.json"]);
}
