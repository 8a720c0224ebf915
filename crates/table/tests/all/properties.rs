//! What holds for any table.

use nestcv_core::Column;
use nestcv_table::{Roles, read_features};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::common::*;

const CELLS: [&str; 37] = [
    "",
    " ",
    "NA",
    "na",
    ".",
    "0",
    "-0",
    "1",
    "01",
    "1.0",
    "2.5",
    "1,250",
    "2,5",
    "1e300",
    "inf",
    "a",
    "A",
    "Male",
    "male.",
    "EU",
    "AS",
    "é",
    "2024-01-15",
    "01/02/2024",
    "13/02/2024",
    "12 mg",
    "Total",
    "-3e2",
    "1e",
    "\"7\"",
    "\"a\tb\"",
    "9007199254740993",
    "5\"",
    "\"a\nb\"",
    "\"a\"\"b\"",
    "1\n2",
    "-1234567.890123456789",
];

/// Tables whose columns each draw on a few cells, so that many of them can be read.
fn tables() -> impl Strategy<Value = String> {
    let pools = prop::array::uniform2(prop::array::uniform3(prop::sample::select(&CELLS[..])));
    (pools, prop::collection::vec((0..3usize, 0..3usize), 2..12)).prop_map(|([a, b], picks)| {
        let row = |i: usize| format!("{}\t{}\t{}", a[picks[i].0], b[picks[i].1], label(i));
        table("a\tb\toutcome", picks.len(), row)
    })
}

proptest! {
    #![proptest_config(Config {
        cases: 500,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn predicting_reads_what_training_read(text in tables(), as_typed: bool) {
        let categorical = if as_typed { vec!["a".into()] } else { vec![] };
        if let Ok(loaded) = read_with(&*text, &Roles { categorical, ..outcome() }) {
            let trained = loaded.dataset.features();
            let new = read_features(&source(text), trained.columns()).unwrap().features;
            prop_assert_eq!(new.view().mapv(f64::to_bits), trained.view().mapv(f64::to_bits));
        }
    }

    #[test]
    fn a_blank_last_row_changes_nothing(text in tables(), line_end in "\n|\r|\r\n|\n\n") {
        let outcome = |text: String| {
            let loaded = read(format!("sep=\t\n{text}").replace('\n', &line_end));
            loaded.map(|loaded| (loaded.dataset.x().mapv(f64::to_bits), loaded.reading))
        };
        prop_assert_eq!(outcome(format!("{text}\t\t\n")), outcome(text));
    }

    #[test]
    fn numbers_come_back_exactly(value in -1e99..1e99f64, scale in -120..=0) {
        let value = value * 10f64.powi(scale);
        let text = format!("a,b\n{value},{value:e}\n");
        let new = read_features(&source(text), &["a", "b"].map(Column::numeric)).unwrap();
        prop_assert_eq!(new.features.view().row(0).to_vec(), [value, value]);
    }

    #[test]
    fn a_damaged_table_gives_data_or_a_printable_error(
        edits in prop::collection::vec(
            (0..PATIENTS.len(), prop::sample::select(&b",;\t\"\r\n .-e0\0\x1b\xff"[..])),
            1..8,
        ),
    ) {
        let mut bytes = PATIENTS.as_bytes().to_vec();
        edits.into_iter().for_each(|(at, byte)| bytes[at] = byte);
        match read(bytes) {
            Ok(loaded) => prop_assert_eq!(loaded.rows.len(), loaded.dataset.nrows()),
            Err(error) => prop_assert!(!error.to_string().contains(char::is_control)),
        }
    }
}
