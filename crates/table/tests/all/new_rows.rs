//! Rows to predict.

use nestcv_core::Column;
use nestcv_core::ndarray::array;
use nestcv_table::{Roles, read_features};

use crate::common::*;

#[test]
fn the_training_table_gives_the_training_cells_in_any_format() {
    let trained = read(PATIENTS).unwrap().dataset;
    for source in [source(PATIENTS), fixture("patients.xlsx"), fixture("patients.parquet")] {
        let new = read_features(&source, trained.features().columns()).unwrap();
        assert_eq!(new.features.view().mapv(f64::to_bits), trained.x().mapv(f64::to_bits));
        assert_eq!(new.unseen, []);
    }
}

#[test]
fn a_row_that_holds_a_column_s_name_is_no_better_header_than_one_above_an_index() {
    let columns = [Column::categorical("b", ["false", "true"])];
    let text = ",b,y\nfirst,true,a\nsecond,false,b\nthird,true,c\n";
    let x = read_features(&source(text), &columns).unwrap().features.into_array();
    assert_eq!(x.column(0), array![1.0, 0.0, 1.0]);
}

#[test]
fn columns_are_matched_by_name_among_others() {
    let columns = [Column::numeric("dose"), Column::date("seen")];
    let text = "New patients\nnote;Seen;note;DOSE\n12 mg;31.01.1970;?;1,5\nx;;y;\n";
    let x = read_features(&source(text), &columns).unwrap().features.into_array();
    assert_eq!(x.row(0), array![1.5, 30.0]);
    assert!(x.row(1).iter().all(|cell| cell.is_nan()));
    assert_refused(read_features(&source("does,x\n1,2\n"), &columns), &["\"dose\", \"seen\""]);
}

#[test]
fn cells_must_be_of_the_kind_that_was_trained_on() {
    let read = |column| read_features(&source("a,b\nhigh,45306\n"), &[column]);
    assert_refused(read(Column::numeric("a")), &["row 2, column \"a\"", "not a number"]);
    assert_refused(read(Column::date("b")), &["row 2, column \"b\"", "not a date"]);
}

#[test]
fn levels_are_matched_as_in_training_and_unseen_ones_are_counted() {
    let columns = [
        Column::categorical("sex", ["female", "male"]),
        Column::categorical("gene", ["AA", "Aa"]),
        Column::categorical("code", ["01", "02"]),
        Column::categorical("zone", ["EU", "NA"]),
    ];
    let text = "sex,gene,code,zone\nMALE,Aa,2,NA\nother,aa,01,EU\nNA,,.,?\nx,AA,1.0,EU\n";
    let new = read_features(&source(text), &columns).unwrap();
    let x = new.features.view().mapv(|cell| if cell.is_nan() { -1 } else { cell as i32 });
    assert_eq!(x, array![[1, 1, 1, 1], [2, 2, 0, 0], [-1, -1, -1, -1], [2, 0, 0, 0]]);
    assert_eq!(new.unseen, [("sex".to_owned(), 2), ("gene".to_owned(), 1)]);
}

#[test]
fn the_whole_file_settles_the_decimal_mark_and_a_doubt_is_refused() {
    let text = "mass\ty\n3.899\t39,19\n4.250\t41,5\n950\t12,25\n";
    let trained = read_with(text, &Roles::new("y")).unwrap().dataset;
    let masses = |text: &str, columns: &[Column]| {
        read_features(&source(text), columns).map(|new| new.features.view().column(0).to_vec())
    };
    let (known, unknown) = (trained.features().columns(), &[Column::numeric("mass")]);
    assert_eq!(masses(text, known).unwrap(), [3899.0, 4250.0, 950.0]);
    assert_eq!(masses(text, unknown).unwrap(), [3899.0, 4250.0, 950.0]);

    assert_refused(masses("mass\n3.899\n", known), &["row 2", "<Decimal>"]);
    assert_refused(masses("mass\ta\tb\n3.899\t1,5\t2.5\n", unknown), &["row 2", "<Decimal>"]);
    assert_eq!(masses("mass\n3899.5\n", known).unwrap(), [3899.5]);
    assert_eq!(masses("mass\n3.899\n", unknown).unwrap(), [3.899]);
}
