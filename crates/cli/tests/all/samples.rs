//! `--transpose` and `--join`, in a run, a prediction and an evaluation.

use crate::common::{Desk, assert_has, json, rows};

const SEARCH: &str = "--target species --model 'knn k=1,15' --outer 3 --inner 3";

/// The iris table as a matrix with a column for each flower, and a sheet in the opposite order.
fn desk() -> Desk {
    let desk = Desk::new();
    let iris = desk.read("iris.csv");
    let table: Vec<Vec<&str>> = iris.lines().map(|line| line.split(',').collect()).collect();
    let names = Vec::from_iter((1..table.len()).map(|row| format!("F{row}")));
    let mut matrix = format!("measure,{}\n", names.join(","));
    for column in 0..4 {
        matrix += &(Vec::from_iter(table.iter().map(|row| row[column])).join(",") + "\n");
    }
    desk.write("matrix.csv", matrix);
    let mut sheet = String::from("flower;species\n");
    for (name, row) in names.iter().zip(&table[1..]).rev() {
        sheet += &format!("{name};{}\n", row[4]);
    }
    desk.write("sheet.csv", sheet);
    desk
}

#[test]
fn a_matrix_and_its_sheet_give_what_the_plain_table_gives() {
    let desk = desk();
    let joined = "matrix.csv --transpose --join sheet.csv --on flower";
    assert_has(&desk.ok(&format!("run {joined} {SEARCH} --out out")), &["150 rows matched"]);
    let plain = json(&desk.ok(&format!("run iris.csv {SEARCH} --json")));
    assert_eq!(json(&desk.read("out/result.json"))["estimate"], plain["estimate"]);

    let predicted = rows(&desk.ok("predict out matrix.csv --transpose"));
    assert_eq!((&*predicted[149]["sample"], &*predicted[149]["prediction"]), ("F150", "virginica"));
    let evaluated = |table| json(&desk.ok(&format!("evaluate out {table} --json")));
    assert_eq!(evaluated(joined)["estimate"], evaluated("iris.csv")["estimate"]);
}
