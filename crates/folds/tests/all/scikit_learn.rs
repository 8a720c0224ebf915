use std::collections::BTreeMap;

use nestcv_folds::*;
use serde::Deserialize;

type TrainAndTest = (Option<Vec<usize>>, Vec<usize>);

#[derive(Deserialize)]
struct Table {
    labels: Vec<usize>,
    groups: Vec<usize>,
    k: usize,
    seed: u32,
    share: f64,
    splits: BTreeMap<String, Vec<TrainAndTest>>,
}

fn splitter(name: &str, &Table { k, seed, share, .. }: &Table) -> Box<dyn Splitter> {
    match name {
        "k_fold" => Box::new(KFold::new(k).unshuffled()),
        "k_fold_repeated" => Box::new(KFold::new(k).seed(seed).repeats(2)),
        "stratified" => Box::new(StratifiedKFold::new(k).unshuffled()),
        "stratified_repeated" => Box::new(StratifiedKFold::new(k).seed(seed).repeats(2)),
        "group" => Box::new(GroupKFold::new(k).unshuffled()),
        "group_shuffled" => Box::new(GroupKFold::new(k).seed(seed)),
        "group_stratified" => Box::new(StratifiedGroupKFold::new(k).unshuffled()),
        "group_stratified_shuffled" => Box::new(StratifiedGroupKFold::new(k).seed(seed)),
        "group_leave_one_out" => Box::new(LeaveOneGroupOut),
        "group_hold_out" => Box::new(HoldOut::new(share).seed(seed).repeats(2)),
        "shuffle" => Box::new(ShuffleSplit::new(2, share).seed(seed)),
        "shuffle_stratified" => Box::new(HoldOut::new(share).seed(seed).stratified().repeats(2)),
        "forward" => Box::new(Forward::new(k)),
        "forward_sliding" => Box::new(Forward::new(k).gap(1).window(5).test_size(2)),
        _ => panic!("no splitter is called {name}"),
    }
}

#[test]
fn every_splitter_gives_the_same_rows_in_the_same_order() -> Result<()> {
    let tables: Vec<Table> = serde_json::from_str(include_str!("../fixtures/splits.json")).unwrap();
    assert!(!tables.is_empty());
    for table in &tables {
        let len = table.labels.len();
        for (name, expected) in &table.splits {
            let mut rows = Rows::new(len).with_labels(&table.labels)?;
            if name.starts_with("group") {
                rows = rows.with_groups(&table.groups)?;
            }
            let splits = splitter(name, table).split(&rows)?;
            assert_eq!(splits.len(), expected.len(), "{name}, seed {}", table.seed);
            for (split, (train, test)) in splits.iter().zip(expected) {
                let others = || (0..len).filter(|row| !test.contains(row)).collect();
                let train = train.clone().unwrap_or_else(others);
                assert_eq!((&split.train, &split.test), (&train, test), "{name}, {}", table.seed);
            }
        }
    }
    Ok(())
}

#[test]
fn a_long_permutation_is_numpys() {
    // numpy.random.RandomState(2**32 - 1).permutation(70_000)[:4]
    assert_eq!(Shuffler::new(u32::MAX).permutation(70_000)[..4], [14972, 66828, 49490, 22806]);
}

#[test]
fn lots_that_only_rounding_calls_for_are_drawn_too() -> Result<()> {
    // 15 / 44 * 44 rounds to less than 15. The rows are from
    // train_test_split(range(88), test_size=0.5, stratify=labels, random_state=0).
    let rows = Rows::new(88).with_labels((0..88).map(|row| (row / 30).min(2)))?;
    assert_eq!(HoldOut::new(0.5).stratified().split(&rows)?[0].test[..6], [18, 85, 46, 29, 67, 9]);
    Ok(())
}
