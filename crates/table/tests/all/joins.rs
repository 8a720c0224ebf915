//! Samples in columns, and outcomes in a second table.

use nestcv_core::{Column, Result};
use nestcv_table::{
    Cohort, Join, Loaded, Reason, Roles, Source, match_samples, read_cohort, read_dataset,
    read_features,
};

use crate::common::*;

const GENES: &str = "\
gene,S1,S2,S3,S4
TP53,0.5,1.5,2.5,NA
BRCA1,7,5,8,6
";

/// In another order, with a sample that was never measured.
const OUTCOMES: &str = "\
sample,age,outcome
S4,44,well
S9,99,ill
S2,22,ill
S1,11,ill
S3,33,well
";

fn transposed(text: &str) -> Source {
    let mut source = source(text);
    source.transpose = true;
    source
}

fn joined(mut first: Source, outcomes: &str) -> Source {
    first.join = Some(Join::new(Source::bytes("outcomes.csv", outcomes), "sample"));
    first
}

fn read_genes(genes: &str, outcomes: &str) -> Result<Loaded> {
    read_dataset(&joined(transposed(genes), outcomes), &outcome())
}

#[track_caller]
fn assert_genes(loaded: Result<Loaded>) -> Loaded {
    let loaded = loaded.unwrap();
    assert_eq!(names(&loaded), ["TP53", "BRCA1"]);
    assert_eq!(column(&loaded, 0), [Some(0.5), Some(1.5), Some(2.5), None]);
    assert_eq!(column(&loaded, 1), [7.0, 5.0, 8.0, 6.0].map(Some));
    assert_eq!(loaded.dataset.labels().unwrap(), [0, 0, 1, 1]);
    loaded
}

#[test]
fn a_table_and_its_transpose_are_read_alike() {
    let rows: Vec<Vec<_>> = PATIENTS.lines().map(|line| line.split(',').collect()).collect();
    let line = |column: usize| rows.iter().map(|row| row[column]).collect::<Vec<_>>().join(",");
    let turned = (0..5).map(line).collect::<Vec<_>>().join("\n");
    assert_patients(read_dataset(&transposed(&turned), &outcome()));

    let mut named =
        read_dataset(&transposed(&format!(",a,b,c,d,e\n{turned}")), &outcome()).unwrap();
    assert_eq!(named.ids.as_ref().unwrap().cells, ["a", "b", "c", "d", "e"]);
    assert_eq!(named.reading.left_out.pop(), Some(("sample".into(), Reason::Id)));
    assert_patients(Ok(named));

    assert_genes(read_dataset(
        &transposed("outcome,ill,ill,well,well\nTP53,0.5,1.5,2.5,\nBRCA1,7,5,8,6"),
        &outcome(),
    ));
}

#[test]
fn numbers_that_name_samples_are_no_feature() {
    let text =
        "gene,1007,1002,1013,1004\nTP53,0.5,1.5,2.5,\nBRCA1,7,5,8,6\noutcome,ill,ill,well,well";
    assert_genes(read_dataset(&transposed(text), &outcome()));
}

#[test]
fn samples_are_matched_by_name_and_the_rest_counted() {
    let genes = "gene,S1,S7,S2,S3,S4\nTP53,0.5,9,1.5,2.5,NA\nBRCA1,7,failed,5,8,6\n";
    let loaded = assert_genes(read_genes(genes, OUTCOMES));
    assert_eq!(loaded.rows, [0, 2, 3, 4]);
    assert_eq!(loaded.ids.unwrap().cells, ["S1", "S2", "S3", "S4"]);
    assert_eq!(loaded.dataset.provenance().rows_without_outcome, 1);
    let account = loaded.reading.to_string();
    let line = "joined: 4 rows matched by name; 1 row only in the first table, left out: \"S7\"; \
                1 row only in the joined table, left out: \"S9\"";
    assert!(account.contains(line), "{account}");
}

#[test]
fn matrices_as_programs_save_them_give_the_same_table() {
    let saved = [
        // R's write.table and write.csv, the second with the genes in a column.
        "\"S1\" \"S2\" \"S3\" \"S4\"\n\"TP53\" 0.5 1.5 2.5 NA\n\"BRCA1\" 7 5 8 6\n",
        "S1\tS2\tS3\tS4\nTP53\t0.5\t1.5\t2.5\tNA\nBRCA1\t7\t5\t8\t6\n",
        "\"\",gene,S1,S2,S3,S4\n1,TP53,0.5,1.5,2.5,NA\n2,BRCA1,7,5,8,6\n",
        // GCT.
        "#1.2\n2\t4\nName\tDescription\tS1\tS2\tS3\tS4\nTP53\ttumour protein\t0.5\t1.5\t2.5\t\n\
         BRCA1\tDNA repair\t7\t5\t8\t6\n",
        // A spreadsheet with decimal commas, and an index that pandas put last.
        "Gen;S1;S2;S3;S4\nTP53;0,5;1,5;2,5;\nBRCA1;7;5;8;6\n",
        "S1,S2,S3,S4,gene\n0.5,1.5,2.5,,TP53\n7,5,8,6,BRCA1\n",
        // The samples are named in a row of their own.
        ",0,1,2,3\nsample,S1,S2,S3,S4\nTP53,0.5,1.5,2.5,\nBRCA1,7,5,8,6\n",
    ];
    for text in saved {
        let roles = outcome();
        let loaded = read_dataset(&joined(transposed(text), OUTCOMES), &roles);
        assert!(assert_genes(loaded).reading.matching.unwrap().only_in_first.is_empty(), "{text}");
    }
    let by_row_names = "\"\",outcome\nS4,well\nS3,well\nS2,ill\nS1,ill\n";
    assert_genes(read_genes(GENES, by_row_names));
    let in_rows = source("TP53,BRCA1,Sample\n0.5,7,S1\n1.5,5,S2\n2.5,8,S3\n,6,S4\n");
    assert_genes(read_dataset(&joined(in_rows, OUTCOMES), &outcome()));
}

#[test]
fn each_table_has_its_own_decimal_mark() {
    let outcomes = "sample;outcome\nS4;4,25\nS3;3,5\nS2;2,125\nS1;1,5\n";
    let loaded = read_genes(GENES, outcomes).unwrap();
    assert_eq!(loaded.dataset.values().unwrap(), [1.5, 2.125, 3.5, 4.25]);
    assert_eq!(column(&loaded, 0)[0], Some(0.5));
}

#[test]
fn a_joined_column_is_used_only_if_it_is_named() {
    let source = joined(transposed(GENES), OUTCOMES);
    let unnamed = read_dataset(&source, &outcome()).unwrap();
    assert!(unnamed.reading.left_out.contains(&("age".into(), Reason::Joined)));
    assert!(unnamed.dataset.left_out().iter().any(|it| it.name == "age" && !it.is_dropped));

    let kept = read_dataset(&source, &Roles { keep: vec!["age".into()], ..outcome() }).unwrap();
    assert_eq!(column(&kept, 2), [11.0, 22.0, 33.0, 44.0].map(Some));
}

#[test]
fn names_that_r_or_a_spreadsheet_changed_match_only_if_nothing_else_could() {
    let rows = |a: &[&str], b: &[&str]| match_samples(a, b).unwrap().0;
    assert_eq!(
        rows(&["X12", "A.1", "b", "7.0"], &["007", "B", "A-1", "12"]),
        [3, 2, 1, 0].map(Some)
    );
    assert_eq!(rows(&["007", "7"], &["7", "007"]), [Some(1), Some(0)]);
    assert_eq!(rows(&["007", "7"], &["7"]), [None, Some(0)]);
    assert_eq!(rows(&["A.1", "c"], &["A-1", "A 1", "c"]), [None, Some(2)]);
    assert_eq!(rows(&["", "NA", "c"], &["", "NA", "c"]), [None, None, Some(2)]);
}

#[test]
fn rows_are_never_matched_by_position() {
    let first = source("sample,x\n1,0.5\n2,1.5\n3,0.7\n");
    let outcomes = ",patient,outcome\n2,3,ill\n1,2,well\n0,1,ill\n";
    let result = read_dataset(&joined(first, outcomes), &outcome());
    assert_refused(result, &["in the joined table", "no column named \"sample\"", "<On>"]);
    let strangers = "sample,outcome\nP1,ill\nP2,ill\nP3,well\nP4,well\n";
    assert_refused(read_genes(GENES, strangers), &["no sample is in both", "\"S1\"", "\"P1\""]);
    let unlabelled = "S1,S2,S3,S4\n0.5,1.5,2.5,3.5\n7.5,5,8,6\n";
    assert_refused(read_genes(unlabelled, OUTCOMES), &["\"S1\" is a sample", "first column"]);
}

#[test]
fn repeated_names_are_refused_unless_they_are_groups() {
    let twice = format!("{OUTCOMES}S2,22,well\n");
    assert_refused(read_genes(GENES, &twice), &["2 rows for sample \"S2\""]);
    let genes = "gene,S1,S2,S3,S4\nTP53,1,2,3,4\nMYC,1,2,3,5\nTP53,4,3,2,1\n";
    assert_refused(read_genes(genes, OUTCOMES), &["rows 2 and 4 are both named \"TP53\""]);

    let visits = joined(source("sample,x\nS1,0.5\nS3,1.5\nS1,0.7\nS3,1.1\n"), OUTCOMES);
    assert_refused(read_dataset(&visits, &outcome()), &["same name: \"S1\", \"S3\"", "<Group>"]);
    let grouped = read_dataset(&visits, &Roles { group: Some("sample".into()), ..outcome() });
    assert_eq!(grouped.unwrap().dataset.labels().unwrap(), [0, 1, 0, 1]);
}

#[test]
fn a_column_in_both_tables_must_agree() {
    let with = |last| source(format!("sample,x,outcome\nS1,0.5,ill\nS2,1.5,Ill\nS3,0.1,{last}\n"));
    assert!(read_dataset(&joined(with("well"), OUTCOMES), &outcome()).is_ok());
    let result = read_dataset(&joined(with("ill"), OUTCOMES), &outcome());
    assert_refused(result, &["both tables have a column \"outcome\"", "sample \"S3\""]);
}

#[test]
fn a_faulty_cell_is_named_by_its_sample() {
    let genes = GENES.replace("2.5", "2.5x");
    assert_refused(read_genes(&genes, OUTCOMES), &["sample \"S3\", \"TP53\": \"2.5x\""]);
}

#[test]
fn a_table_that_lies_the_wrong_way_is_told_so() {
    let told = ["looks transposed", "<Transpose>"];
    let row = |i| (0..8).fold(format!("g{i}"), |row, j| format!("{row},{}", noise(i, j)));
    let matrix = table("gene,S1,S2,S3,S4,S5,S6,S7,S8", 300, row);
    let classes = "outcome,ill,ill,well,ill,well,well,ill,ill\n";
    assert_refused(read(format!("{matrix}{classes}")), &told);
    assert_refused(read(matrix.replacen('\n', &format!("\n{classes}"), 1)), &told);
    assert_refused(read(format!("{matrix}outcome,1,2,3,4,5,6,7,8\n")), &told);
    assert_refused(read(matrix.as_str()), &["looks transposed", "<Join>"]);
    assert_refused(read_dataset(&joined(source(GENES), OUTCOMES), &outcome()), &told);
    assert_refused(read_features(&source(GENES), &[Column::numeric("BRCA1")]), &told);

    let in_rows = "sample,TP53,outcome\nS1,0.5,ill\nS2,1.5,ill\nS3,2.5,well\n";
    assert_refused(read_dataset(&transposed(in_rows), &outcome()), &["in rows already"]);
    let unnamed = ",TP53,MYC\nS1,0.5,1\nS2,1.5,2\nS3,2.5,7\n";
    assert_refused(read_genes(unnamed, OUTCOMES), &["do not transpose"]);

    let misspelt = read_with(in_rows, &Roles::new("outcom"));
    assert!(!assert_refused(misspelt, &["<Target>"]).to_string().contains("transposed"));
}

#[test]
fn new_rows_are_transposed_and_joined_alike() {
    let columns = [Column::numeric("age"), Column::numeric("BRCA1")];
    let source = joined(transposed(GENES), OUTCOMES);
    let new = read_features(&source, &columns).unwrap();
    assert_eq!(new.features.view().row(2).to_vec(), [33.0, 8.0]);
    assert_eq!(new.ids.unwrap().cells, ["S1", "S2", "S3", "S4"]);

    let cohort = read_cohort(&source, &Cohort::new(&columns[1..], None, "age")).unwrap();
    assert_eq!(cohort.dataset.values().unwrap(), [11.0, 22.0, 33.0, 44.0]);
}

#[test]
fn numbers_after_a_row_counter_name_the_features() {
    let genes = ",entrez,S1,S2,S3,S4\n1,7157,0.5,1.5,2.5,1\n2,672,7.5,5.5,8.5,6.5\n";
    let loaded = read_genes(genes, OUTCOMES).unwrap();
    let names: Vec<&str> = loaded.dataset.features().columns().iter().map(|it| &*it.name).collect();
    assert_eq!(names, ["7157", "672"]);
    assert!(loaded.reading.matching.unwrap().only_in_first.is_empty());
}

#[test]
fn a_description_in_the_last_column_does_not_take_the_place_of_numbered_features() {
    let genes =
        ",entrez,S1,S2,S3,S4,about\n1,7157,0.5,1.5,2.5,1,kinase\n2,672,7.5,5.5,8.5,6.5,pump\n";
    let loaded = read_genes(genes, OUTCOMES).unwrap();
    assert_eq!(loaded.dataset.feature_names(), ["7157", "672"]);
    assert_eq!(loaded.reading.annotations, ["about"]);
}

#[test]
fn row_names_that_are_numbers_match_only_if_they_cannot_be_positions() {
    let genes = GENES.replace('S', "00");
    let padded = "Unnamed: 0,outcome\n004,well\n003,well\n002,ill\n001,ill\n";
    assert_eq!(read_genes(&genes, padded).unwrap().dataset.labels().unwrap(), [0, 0, 1, 1]);
    assert_refused(read_genes(&genes, &padded.replace("00", "")), &["may be mere positions"]);
}

#[test]
fn new_samples_that_lack_the_joined_columns_are_told_to_join() {
    let columns = ["TP53", "age"].map(Column::numeric);
    assert_refused(read_features(&transposed(GENES), &columns), &["lacks", "\"age\"", "<Join>"]);
    assert!(read_features(&joined(transposed(GENES), OUTCOMES), &columns).is_ok());
    let misnamed = joined(transposed(GENES), &OUTCOMES.replace("age", "years"));
    assert_eq!(
        assert_refused(read_features(&misnamed, &columns), &["lacks"]).settings().count(),
        0
    );
}
