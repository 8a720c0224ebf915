use nestcv_folds::ErrorKind::{InvalidData, InvalidSetting, LimitExceeded, UnsoundDesign};
use nestcv_folds::*;

#[track_caller]
fn refuses(splitter: impl Splitter, rows: &Rows, kind: ErrorKind, words: &str) {
    let error = splitter.split(rows).unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(words), "{error}");
}

#[test]
fn settings_out_of_range() -> Result<()> {
    let rows = &Rows::new(10);
    refuses(KFold::new(1), rows, InvalidSetting, "at least 2");
    refuses(KFold::new(2).repeats(0), rows, InvalidSetting, "repeats is 0");
    refuses(KFold::new(2).unshuffled().repeats(2), rows, InvalidSetting, "give a seed");
    refuses(Forward::new(0), rows, InvalidSetting, "at least 1");
    refuses(Forward::new(2).window(0), rows, InvalidSetting, "window is 0");
    refuses(Forward::new(2).test_size(0), rows, InvalidSetting, "test size is 0");
    for share in [0.0, 1.0, -0.2, 20.0, f64::NAN] {
        refuses(HoldOut::new(share), rows, InvalidSetting, "between 0 and 1");
    }
    refuses(HoldOut::new(0.2).gap(1), rows, InvalidSetting, "needs times");
    let timed = &rows.clone().with_times(0..10)?;
    refuses(HoldOut::new(0.2).repeats(2), timed, InvalidSetting, "1 repeat");
    refuses(StratifiedKFold::new(2), rows, InvalidSetting, "no classes");
    refuses(LeaveOneGroupOut, rows, InvalidSetting, "no groups");
    Ok(())
}

#[test]
fn too_little_data() -> Result<()> {
    for rows in [Rows::new(0), Rows::new(1)] {
        refuses(KFold::new(2), &rows, UnsoundDesign, "at least 2 rows");
        refuses(LeaveOneOut, &rows, UnsoundDesign, "at least 2 rows");
        refuses(HoldOut::new(0.2), &rows, UnsoundDesign, "at least 2 rows");
        refuses(Forward::new(1), &rows, UnsoundDesign, "at least 2 distinct times");
    }
    let rows = &Rows::new(7).with_labels([0, 0, 0, 0, 1, 1, 1])?;
    refuses(KFold::new(1_000_000_000), rows, UnsoundDesign, "at most 7 folds");
    refuses(StratifiedKFold::new(5), rows, UnsoundDesign, "at most 3 folds");
    refuses(HoldOut::new(0.9), rows, UnsoundDesign, "0.5 or less");
    refuses(Forward::new(usize::MAX), rows, UnsoundDesign, "use 6 folds");
    refuses(Forward::new(3).test_size(2).gap(1), rows, UnsoundDesign, "use 2 folds");
    refuses(Forward::new(2).gap(usize::MAX), rows, UnsoundDesign, "gap of at most 2");
    Ok(())
}

#[test]
fn splitters_that_ignore_groups_or_times() -> Result<()> {
    let grouped = Rows::new(12).with_groups((0..12).map(|row| row % 2))?;
    let timed = Rows::new(12).with_times(0..12)?;
    for (rows, words) in [(&grouped, "group splitter"), (&timed, "forward splits")] {
        refuses(KFold::new(3), rows, UnsoundDesign, words);
        refuses(LeaveOneOut, rows, UnsoundDesign, words);
        refuses(ShuffleSplit::new(2, 0.25), rows, UnsoundDesign, words);
        refuses(Predefined::new((0..12).map(|row| row / 4)), rows, UnsoundDesign, words);
    }
    Ok(())
}

#[test]
fn predefined_folds_that_do_not_fit() {
    let rows = &Rows::new(3);
    refuses(Predefined::new([0, 1]), rows, InvalidData, "for 2 rows, not 3");
    refuses(Predefined::new([0.0, f64::NAN, 1.0]), rows, InvalidData, "fold of row 1 is missing");
    refuses(Predefined::new([4, 4, 4]), rows, UnsoundDesign, "at least 2 folds");
    refuses(Predefined::from_splits(vec![]), rows, InvalidSetting, "splits is 0");
    let beyond = vec![Split::new(vec![0], vec![3])];
    refuses(Predefined::from_splits(beyond), rows, UnsoundDesign, "names row 3");
}

#[test]
fn plans_too_large_to_hold() -> Result<()> {
    let (few, endless) = (&Rows::new(2), &Rows::new(usize::MAX));
    refuses(KFold::new(2), endless, LimitExceeded, "rows times splits");
    refuses(Forward::new(2), endless, LimitExceeded, "rows times splits");
    refuses(LeaveOneOut, &Rows::new(20_000), LimitExceeded, "use 10 folds");
    refuses(KFold::new(2).repeats(usize::MAX), few, LimitExceeded, "fewer folds or repeats");
    refuses(ShuffleSplit::new(50_000_000, 0.5), few, LimitExceeded, "50000000 splits");
    let rows = Rows::new(4000).with_groups(0..4000)?.with_labels((0..4000).map(|row| row % 2))?;
    refuses(StratifiedGroupKFold::new(2000), &rows, LimitExceeded, "not stratified");
    Ok(())
}
