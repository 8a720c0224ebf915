use nestcv_folds::*;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// The label, group and time of each row.
fn tables() -> impl Strategy<Value = Vec<(u8, u8, u8)>> {
    vec((0..4u8, 0..16u8, 0..20u8), 20..60)
}

fn labelled(table: &[(u8, u8, u8)]) -> Rows {
    Rows::new(table.len()).with_labels(table.iter().map(|row| row.0)).unwrap()
}

fn grouped(table: &[(u8, u8, u8)]) -> Rows {
    labelled(table).with_groups(table.iter().map(|row| row.1)).unwrap()
}

fn timed(rows: Rows, table: &[(u8, u8, u8)]) -> Rows {
    rows.with_times(table.iter().map(|row| row.2)).unwrap()
}

fn sorted(rows: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut rows: Vec<usize> = rows.collect();
    rows.sort_unstable();
    rows
}

fn assert_sound_and_complete(split: &Split, rows: &Rows) {
    split.check(rows).unwrap();
    let all = sorted(split.train.iter().chain(&split.test).copied());
    assert_eq!(all, Vec::from_iter(0..rows.len()));
}

fn assert_partitions(splitter: impl Splitter, rows: &Rows, k: usize, repeats: usize) {
    let splits = splitter.split(rows).unwrap();
    assert_eq!(splits.len(), k * repeats);
    for (repeat, folds) in splits.chunks(k).enumerate() {
        let tested = sorted(folds.iter().flat_map(|split| split.test.clone()));
        assert_eq!(tested, Vec::from_iter(0..rows.len()));
        for split in folds {
            assert_eq!(split.repeat, repeat);
            assert_sound_and_complete(split, rows);
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::with_cases(128)
    })]

    #[test]
    fn folds_partition_the_rows(
        table in tables(), k in 2..6usize, repeats in 1..3usize, seed: u32,
    ) {
        let rows = &labelled(&table);
        assert_partitions(KFold::new(k).seed(seed).repeats(repeats), rows, k, repeats);
        assert_partitions(StratifiedKFold::new(k).seed(seed).repeats(repeats), rows, k, repeats);
        assert_partitions(LeaveOneOut, rows, rows.len(), 1);
        assert_partitions(Predefined::new((0..rows.len()).map(|row| row % k)), rows, k, 1);
        let rows = &grouped(&table);
        assert_partitions(GroupKFold::new(k).unshuffled(), rows, k, 1);
        assert_partitions(GroupKFold::new(k).seed(seed).repeats(repeats), rows, k, repeats);
        let both = StratifiedGroupKFold::new(k).seed(seed).repeats(repeats);
        assert_partitions(both, rows, k, repeats);
    }

    #[test]
    fn as_many_folds_as_groups_leaves_none_empty(sizes in vec(3..12usize, 2..12), seed: u32) {
        let k = sizes.len();
        let groups: Vec<usize> = (0..k).flat_map(|group| vec![group; sizes[group] * 2]).collect();
        let rows = Rows::new(groups.len()).with_labels(groups.iter().map(|group| group % 4));
        let rows = rows.unwrap().with_groups(groups).unwrap();
        assert_partitions(StratifiedGroupKFold::new(k).seed(seed), &rows, k, 1);
        assert_partitions(LeaveOneGroupOut, &rows, k, 1);
    }

    #[test]
    fn stratified_splits_share_each_class_to_a_row(table in tables(), k in 2..6usize, seed: u32) {
        let rows = &labelled(&table);
        let folds = StratifiedKFold::new(k).seed(seed).split(rows).unwrap();
        let held = HoldOut::new(0.3).seed(seed).stratified().split(rows).unwrap();
        let held_share = held[0].test.len() as f64 / rows.len() as f64;
        for (splits, share) in [(folds, 1.0 / k as f64), (held, held_share)] {
            for (split, class) in splits.iter().flat_map(|split| (0..4).map(move |c| (split, c))) {
                let all = table.iter().filter(|row| row.0 == class).count() as f64;
                let tested = split.test.iter().filter(|&&row| table[row].0 == class).count() as f64;
                prop_assert!((tested - share * all).abs() < 1.0);
            }
        }
    }

    #[test]
    fn a_hold_out_follows_the_rows(table in tables(), share in 0.05..0.7, seed: u32) {
        let hold_out = HoldOut::new(share).seed(seed);
        for rows in [labelled(&table), grouped(&table), timed(labelled(&table), &table)] {
            for splitter in [hold_out, hold_out.stratified()] {
                assert_sound_and_complete(&splitter.split(&rows).unwrap()[0], &rows);
            }
        }
    }

    #[test]
    fn forward_splits_keep_the_gap(table in tables(), k in 1..5usize, gap in 0..3usize) {
        for rows in [timed(labelled(&table), &table), timed(grouped(&table), &table)] {
            let times = rows.times().unwrap();
            match Forward::new(k).gap(gap).split(&rows) {
                Ok(splits) => for split in splits {
                    split.check(&rows).unwrap();
                    let start = split.test.iter().map(|&row| times[row]).min().unwrap();
                    prop_assert!(split.train.iter().all(|&row| times[row] + gap < start));
                },
                Err(error) => {
                    prop_assert_eq!(error.kind(), ErrorKind::UnsoundDesign);
                    prop_assert!(gap > 1 || rows.groups().is_some(), "{}", error);
                }
            }
        }
    }

    #[test]
    fn a_subset_splits_like_a_fresh_table(table in tables(), seed: u32) {
        // Rows of other labels, groups and times, which leave holes in the subset's ranks.
        let spaced = table.iter().map(|row| (2 * row.0 + 1, 2 * row.1 + 1, 2 * row.2 + 1));
        let others = table.iter().map(|row| (2 * row.0, 2 * row.1, 2 * row.2));
        let parent: Vec<_> = spaced.chain(others).collect();
        let same = |splitter: &dyn Splitter, rows: fn(&[(u8, u8, u8)]) -> Rows| {
            let subset = rows(&parent).subset(&Vec::from_iter(0..table.len()));
            assert_eq!(splitter.split(&subset).unwrap(), splitter.split(&rows(&table)).unwrap());
        };
        same(&StratifiedKFold::new(3).seed(seed), labelled);
        same(&GroupKFold::new(3).seed(seed), grouped);
        same(&StratifiedGroupKFold::new(3).seed(seed), grouped);
        same(&LeaveOneGroupOut, grouped);
        same(&HoldOut::new(0.3).seed(seed).stratified(), grouped);
        same(&Forward::new(2).gap(1).window(3), |table| timed(labelled(table), table));
    }
}
