//! `nestcv predict`.

use crate::common::{Desk, OUTPUTS, QUICK, assert_has, assert_near, json, number, rows};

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

#[test]
fn a_run_s_own_files_are_never_overwritten() {
    let desk = Desk::new();
    desk.ok(&format!("{QUICK} --out run"));
    let before = desk.outputs("run");
    desk.write("model.json", desk.read("run/model.json"));
    for out in OUTPUTS.into_iter().chain([".nestcv/lock"]) {
        desk.refuses(
            &format!("predict model.json iris.csv --force --out run/{out}"),
            &["own files"],
        );
    }
    assert_eq!(desk.outputs("run"), before);
    desk.ok("predict run iris.csv --out run/new.csv");
    desk.ok("predict model.json iris.csv --out predictions.csv");
}

#[test]
fn a_column_that_is_plainly_another_is_refused_unless_forced() {
    let desk = Desk::new();
    let write = |name, rows, mass: fn(f64) -> String, sexes: [&str; 2]| {
        desk.table(name, "mass,sex,y", rows, |row, [a, b, _]| {
            format!("{},{},{}", mass(3000.0 + 3000.0 * a), sexes[row % 2], a + b)
        });
    };
    let (grams, sexes) = (|mass: f64| format!("{mass:.0}"), ["female", "male"]);
    write("train.csv", 100, grams, sexes);
    desk.ok("run train.csv --target y --model 'ridge alpha=1' --out run");
    assert_eq!(desk.run("predict run train.csv").with_status(0).stderr, "");

    let kilograms = |mass: f64| format!("{:.4}", mass / 1000.0);
    write("kilograms.csv", 30, kilograms, sexes);
    write("one-in-kilograms.csv", 1, kilograms, sexes);
    write("empty.csv", 30, |_| String::new(), sexes);
    write("recoded.csv", 30, grams, ["F", "M"]);
    for (table, column, finding) in [
        ("kilograms.csv", "\"mass\"", "numbers of about"),
        ("one-in-kilograms.csv", "\"mass\"", "numbers of about"),
        ("empty.csv", "\"mass\"", "empty in 30 of 30"),
        ("recoded.csv", "\"sex\"", "never saw in 30 of 30"),
    ] {
        desk.refuses(&format!("predict run {table}"), &[column, finding, "--force"]);
        let forced = desk.run(&format!("predict run {table} --force")).with_status(0);
        assert_has(&forced.stderr, &["warning", column]);
        assert!(!rows(&forced.stdout).is_empty());
    }

    write("one-odd-row.csv", 1, |_| String::new(), ["other"; 2]);
    write("heavier.csv", 30, |mass| format!("{:.0}", 1.8 * mass), sexes);
    desk.ok("predict run one-odd-row.csv");
    desk.ok("predict run heavier.csv");
}

#[test]
fn predictions_line_up_with_the_table_and_carry_its_id() {
    let desk = Desk::new();
    desk.table("line.csv", "code,a,y", 40, |row, [a, ..]| match row {
        3 => ",,".into(),
        5 => format!("005,{a},"),
        _ => format!("{row:03},{a},{}", 2.0 * a),
    });
    let result =
        desk.json("run line.csv --target y --id CODE --keep a --model 'ridge alpha=0' --out run");
    assert_eq!(result["data"]["features"], serde_json::json!(["a"]));
    let tested = rows(&desk.read("run/predictions.csv"));
    assert_eq!(tested.len(), 38);
    assert!(tested.iter().all(|row| row["code"] == format!("{:0>3}", row["row"])));

    let table = rows(&desk.read("line.csv"));
    for options in ["", "--id code"] {
        let predicted = rows(&desk.ok(&format!("predict run line.csv {options}")));
        assert_eq!(predicted.len(), 40);
        assert_eq!(predicted[3]["prediction"], "");
        let [a, y] = [&table[39]["a"], &predicted[39]["prediction"]].map(|cell| json(cell));
        assert_near(&y, 2.0 * number(&a), 1e-9);
    }
    let predicted = rows(&desk.ok("predict run line.csv --id code"));
    assert!(predicted.iter().zip(&table).all(|(new, old)| new["code"] == old["code"]));

    desk.write("odd.csv", "prediction,a\n=1+1,0.5\n");
    let odd = desk.ok("predict run odd.csv --id prediction");
    assert!(odd.starts_with("id_prediction,prediction\n'=1+1,"), "{odd}");
    desk.refuses("predict run line.csv --id cod", &["--id", "\"code\""]);
    desk.refuses("run line.csv --target y --id y", &["--target", "--id"]);
}

#[test]
fn a_missing_code_gets_a_note_until_it_is_declared_and_the_model_remembers_it() {
    let desk = Desk::new();
    desk.table("coded.csv", "a,b,y", 100, |row, [a, b, _]| {
        format!("{},{b},{}", if row == 7 { -999.0 } else { a }, a + b)
    });
    let run = "run coded.csv --target y --model 'ridge alpha=0.01'";
    let notes = desk.json(run)["notes"].to_string();
    assert_has(&notes, &[r#"column \"a\" has -999 in row 9"#, "--missing"]);

    let declared = desk.json(&format!("{run} --missing -999 --out run"));
    assert!(!declared["notes"].to_string().contains("-999"));
    assert!(number(&declared["estimate"]["mean"]) < 0.1);
    desk.write("new.csv", "a,b\n-999,0.5\n,0.5\n");
    let predicted = rows(&desk.ok("predict run new.csv"));
    assert_eq!(predicted[0], predicted[1]);
}
