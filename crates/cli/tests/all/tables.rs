//! The options for reading a table, and the guards against tables that flatter.

use std::io::Write;

use nestcv_table::{Roles, Source, read_dataset};
use serde_json::json;

use crate::common::{Desk, Ended, QUICK, assert_has, assert_near, number};

#[test]
fn every_row_twice_with_random_labels_scores_as_chance() {
    let desk = Desk::new();
    desk.table("twice.csv", "a,b,y", 300, |_, [a, b, y]| {
        let row = format!("{a},{b},{}", y < 0.5);
        format!("{row}\n{row}")
    });
    let run = "run twice.csv --target y --model 'knn k=1,5' --metric accuracy";
    let result = desk.json(run);
    assert_near(&result["estimate"]["mean"], 0.5, 0.08);
    assert_has(&result["notes"].to_string(), &["300 repeated rows were kept with their originals"]);

    let parted = desk.json(&format!("{run} --split kfold"));
    assert!(number(&parted["estimate"]["mean"]) > 0.85);
    assert_has(&parted["notes"].to_string(), &["possible-leak", "had a copy"]);
}

#[test]
fn a_row_number_is_no_feature_unless_it_is_kept() {
    let desk = Desk::new();
    desk.table("sorted.csv", "n,a,b,y", 400, |row, [a, b, _]| {
        format!("{row},{a},{b},{}", row < 200)
    });
    let run = "run sorted.csv --target y --model 'logistic c=1' --metric accuracy";
    let result = desk.json(run);
    assert_near(&result["estimate"]["mean"], 0.5, 0.08);
    assert_eq!(result["reading"]["left_out"], json!([["n", "counter"]]));
    assert_has(&desk.ok(run), &["left out: \"n\""]);
    assert!(number(&desk.json(&format!("{run} --keep n"))["estimate"]["mean"]) > 0.9);
}

#[test]
fn standard_input_and_other_dialects_give_the_same_bytes() {
    let desk = Desk::new();
    let european = desk.read("iris.csv").replace(',', ";").replace('.', ",").replace('\n', "\r\n");
    let mut child = desk.spawn(&(QUICK.replace("iris.csv", "-") + " --json"));
    write!(child.stdin.take().unwrap(), "Flowers, exported today\r\n\r\n{european}").unwrap();
    assert_eq!(Ended::of(child).with_status(0).stdout, desk.ok(&format!("{QUICK} --json")));
}

#[test]
fn what_the_file_cannot_say_is_asked_for() {
    let desk = Desk::new();
    desk.table("odd.csv", "dose;seen;y", 40, |row, [a, b, _]| {
        let (dose, day, month) = (100 + (a * 800.0) as u32, 1 + (b * 12.0) as u32, 1 + row % 11);
        format!("1,{dose};{day:02}/{month:02}/2024;{}", ["gut", "übel"][row % 2])
    });
    let latin_1: Vec<u8> = desk.read("odd.csv").chars().map(|c| c as u8).collect();
    desk.write("odd.csv", latin_1);
    let mut run = "run odd.csv --target y --dry-run".to_owned();
    for (option, value) in
        [("--encoding", "latin1"), ("--decimal", "comma"), ("--date-order", "day-first")]
    {
        desk.refuses(&run, &[option]);
        run += &format!(" {option} {value}");
    }
    assert_has(&desk.ok(&run), &["übel", "dates, as days: \"seen\""]);
    assert_has(&desk.ok(&run), &["splits ignore the dates", "--time"]);
    assert!(!desk.ok(&format!("{run} --time seen")).contains("splits ignore the dates"));
    desk.refuses(&format!("{run} --sheet Visits"), &["--sheet"]);
}

#[test]
fn columns_take_the_roles_that_are_typed() {
    let desk = Desk::new();
    desk.table("codes.csv", "\"mass, kg\",a,site,grade,y", 90, |row, [mass, a, site]| {
        format!("{mass},{a},{},{},{}", (site * 4.0) as u8, row % 3, [-1, 1][row % 2])
    });
    let plan = |options| desk.json(&format!("run codes.csv --dry-run {options}"));
    let outline = plan("--target Y --drop '\"mass, kg\",grade' --categorical site --positive -1");
    assert_eq!(outline["data"]["features"], json!(["a", "site"]));
    assert_eq!(outline["reading"]["categorical"], json!([["site", 4]]));
    assert_has(&desk.ok("run codes.csv --dry-run --target y --positive -1"), &["positive: -1"]);

    desk.refuses("run codes.csv --target grade", &["--task"]);
    assert_eq!(plan("--target grade --task regression")["design"]["metrics"], json!(["rmse"]));
}

const WORKBOOK: &[u8] = include_bytes!("../../../table/tests/fixtures/patients.xlsx");
const PARQUET: &[u8] = include_bytes!("../../../table/tests/fixtures/patients.parquet");

#[test]
fn a_workbook_and_a_parquet_file_give_one_result() {
    let desk = Desk::new();
    let [from_workbook, from_parquet] = [WORKBOOK, PARQUET].map(|file| {
        desk.write("patients", file);
        desk.json("run patients --target income --task regression --model ridge --split loo")
    });
    assert_eq!(from_workbook["data"]["rows"], 5);
    assert_eq!(from_workbook["estimate"], from_parquet["estimate"]);
}

#[test]
fn a_parquet_page_that_upsets_its_decoder_gets_an_error_and_no_panic_report() {
    let desk = Desk::new();
    let damaged = (5..450).flat_map(|at| [0, 2, 0x7f].map(|byte| (at, byte))).map(|(at, byte)| {
        let mut file = PARQUET.to_vec();
        file[at] = byte;
        file
    });
    let mut upsetting = damaged.filter(|file| {
        let read = read_dataset(&Source::bytes("bad", file.clone()), &Roles::new("outcome"));
        read.is_err_and(|error| error.problem().contains("a page is damaged"))
    });
    desk.write("bad.parquet", upsetting.next().unwrap());
    let ended = desk.run("run bad.parquet --target outcome").with_status(2);
    assert!(ended.stderr.starts_with("error: bad.parquet: the file cannot be read as Parquet"));
}
