//! Designs that are known to go wrong, and what the splitters say of themselves.

use std::sync::Arc;

use nestcv_folds::*;

fn sorted_tests(splits: Vec<Split>) -> Vec<Vec<usize>> {
    let mut tests: Vec<_> = splits.into_iter().map(|split| split.test).collect();
    tests.sort();
    tests
}

#[test]
fn three_uneven_groups_fill_three_folds_but_not_five() -> Result<()> {
    let groups = [0, 0, 0, 0, 0, 0, 0, 1, 1, 2];
    let rows = Rows::new(10).with_groups(groups)?.with_labels([0, 0, 0, 0, 0, 1, 1, 1, 1, 0])?;
    let expected = [vec![0, 1, 2, 3, 4, 5, 6], vec![7, 8], vec![9]];
    for seed in 0..50 {
        assert_eq!(sorted_tests(GroupKFold::new(3).seed(seed).split(&rows)?), expected);
        assert_eq!(sorted_tests(StratifiedGroupKFold::new(3).seed(seed).split(&rows)?), expected);
    }
    for refusal in [GroupKFold::new(5).split(&rows), StratifiedGroupKFold::new(5).split(&rows)] {
        assert_eq!(refusal.unwrap_err().remedy(), "use at most 3 folds");
    }
    Ok(())
}

#[test]
fn five_positive_groups_go_one_to_a_fold() -> Result<()> {
    for size in [|_| 3, |group| 1 + group * 7 % 11] {
        let groups: Vec<usize> = (0..20).flat_map(|group| vec![group; size(group)]).collect();
        let positive = |group: &usize| group.is_multiple_of(4);
        let rows = Rows::new(groups.len()).with_labels(groups.iter().map(positive))?;
        let rows = rows.with_groups(&groups)?;
        for seed in 0..100 {
            let mut splits = StratifiedGroupKFold::new(5).seed(seed).split(&rows)?;
            splits.extend(HoldOut::new(0.2).seed(seed).stratified().split(&rows)?);
            for split in splits {
                let mut tested: Vec<_> = split.test.iter().map(|&row| groups[row]).collect();
                tested.dedup();
                assert_eq!(tested.into_iter().filter(positive).count(), 1, "seed {seed}");
            }
        }
    }
    Ok(())
}

#[test]
fn unsorted_rows_are_cut_between_distinct_times() -> Result<()> {
    let rows = Rows::new(8).with_times([3.5, 1.0, 9.0, 3.5, 2.0, 1.0, 9.0, 3.5])?;
    let last = Split::new(vec![0, 1, 3, 4, 5, 7], vec![2, 6]);
    let expected = [Split::new(vec![1, 4, 5], vec![0, 3, 7]), last.clone()];
    assert_eq!(Forward::new(2).split(&rows)?, expected);
    assert_eq!(HoldOut::new(0.25).split(&rows)?, [last]);
    assert_eq!(HoldOut::new(0.25).gap(1).split(&rows)?, [Split::new(vec![1, 4, 5], vec![2, 6])]);
    assert_eq!(Forward::new(2).window(1).split(&rows)?[1].train, [0, 3, 7]);
    Ok(())
}

#[test]
fn forward_splits_do_not_train_on_a_tested_group() -> Result<()> {
    let rows = Rows::new(4).with_times([1, 1, 2, 2])?;
    let newcomer = rows.clone().with_groups(["al", "bo", "bo", "cy"])?;
    assert_eq!(Forward::new(1).split(&newcomer)?, [Split::new(vec![0], vec![2, 3])]);
    let panel = rows.with_groups(["al", "bo", "al", "bo"])?;
    for refusal in [Forward::new(1).split(&panel), HoldOut::new(0.5).split(&panel)] {
        assert!(refusal.unwrap_err().remedy().starts_with("declare only the groups"));
    }
    Ok(())
}

#[test]
fn predefined_splits_come_back_as_given() -> Result<()> {
    let given = vec![Split::new(vec![2, 0], vec![1]), Split::new(vec![1], vec![0])];
    assert_eq!(Predefined::from_splits(given.clone()).split(&Rows::new(3))?, given);
    Ok(())
}

#[test]
fn descriptions_give_every_setting() -> Result<()> {
    let cases: [(&dyn Splitter, &str); 5] = [
        (
            &StratifiedKFold::new(5).seed(2).repeats(3),
            "stratified 5-fold cross-validation (shuffled, seed 2), repeated 3 times",
        ),
        (&GroupKFold::new(4).unshuffled(), "grouped 4-fold cross-validation (unshuffled)"),
        (
            &Forward::new(3).window(12).test_size(6).gap(1),
            "3-fold forward validation (sliding window of 12, test size 6, gap 1)",
        ),
        (&HoldOut::new(0.07).stratified(), "stratified hold-out validation (7% tested, seed 0)"),
        (&Predefined::new([1, 2, 1]), "2-fold cross-validation (predefined)"),
    ];
    for (splitter, expected) in cases {
        assert_eq!(splitter.describe(&Rows::new(3)), expected);
    }
    let latest = HoldOut::new(0.2).describe(&Rows::new(3).with_times(0..3)?);
    assert_eq!(latest, "hold-out validation (the latest 20% tested, gap 0)");
    Ok(())
}

#[test]
fn a_shared_splitter_keeps_its_gap_and_description() {
    let forward = Forward::new(2).gap(3);
    let shared: Box<Arc<dyn Splitter>> = Box::new(Arc::new(forward));
    let rows = Rows::new(3);
    assert_eq!((shared.gap(), shared.describe(&rows)), (3, forward.describe(&rows)));
}
