//! Groups that are not alike: a stray label, a tiny site, folds that the user declared.

use nestcv::nested::{NoteKind, Shuffle};
use nestcv::prelude::*;
use nestcv::{ErrorKind, Result};

use crate::common::*;

/// Patients of alternating classes that lie `distance` apart, with the first row's label changed.
fn patients(sizes: &[usize], distance: f64, seed: u64) -> Result<Dataset> {
    let who: Vec<usize> = (0..sizes.len()).flat_map(|one| vec![one; sizes[one]]).collect();
    let (mut x, own) = (normal(who.len(), 1, seed), normal(sizes.len(), 1, !seed));
    for (row, &patient) in who.iter().enumerate() {
        x[[row, 0]] += own[[patient, 0]] + distance * (patient % 2) as f64;
    }
    let labels = (0..who.len()).map(|row| if row == 0 { 1 } else { who[row] % 2 });
    Dataset::classification(x, labels)?.with_groups(who)
}

fn permuted(count: usize) -> NestedCv {
    let cv = NestedCv::new(Space::grid([Logistic::new(1.0)])).metric(RocAuc);
    cv.outer_folds(3).inner_folds(2).permutations(count)
}

#[test]
fn one_changed_label_leaves_the_permutation_test_its_power() -> Result<()> {
    for sizes in [vec![4; 24], (2..26).collect()] {
        let result = permuted(39).run(&patients(&sizes, 6.0, 0)?)?;
        let test = result.permutation.as_ref().unwrap();
        assert_eq!((test.shuffle, test.p_value), (Shuffle::MostlyAcrossGroups, 1.0 / 40.0));
    }
    Ok(())
}

#[test]
fn one_changed_label_does_not_make_noise_significant() -> Result<()> {
    let sizes: Vec<usize> = (0..16).map(|patient| 6 - patient % 5).collect();
    let mut rejected = 0;
    for seed in 0..100 {
        let result = permuted(4).seed(seed as u32).run(&patients(&sizes, 0.0, seed)?)?;
        rejected += usize::from(result.permutation.as_ref().unwrap().p_value <= 0.2);
    }
    // A valid test rejects 20, with a standard deviation of 4.
    assert!((8..=30).contains(&rejected), "{rejected}");
    Ok(())
}

#[test]
fn a_tiny_site_gets_both_scores_and_a_note() -> Result<()> {
    // The last site has 3 rows, which are far easier than the rest.
    let mut x = normal(123, 1, 0);
    for row in 0..123 {
        let distance = if row < 120 { 0.5 } else { 9.0 };
        x[[row, 0]] += if row % 2 == 1 { distance } else { -distance };
    }
    let data = Dataset::classification(x, (0..123).map(|row| row % 2))?
        .with_groups((0..123).map(|row| row / 40))?;
    let cv = NestedCv::new(logistic()).metric(Brier).split(Scheme::LeaveOneOut);
    let result = cv.clone().also_report(RocAuc).run(&data)?;

    let total: f64 = result.folds.iter().map(|fold| fold.score * fold.test.len() as f64).sum();
    assert_near(result.estimate.pooled.unwrap(), total / 123.0, 1e-12);
    let [mean, pooled] = [result.estimate.mean, total / 123.0].map(nestcv::nested::rounded);
    let message = note(&result, NoteKind::UnevenFolds);
    for words in ["from 3 to 40 rows", &mean, &pooled, "roc_auc is"] {
        assert!(message.contains(words), "{message}");
    }
    assert!(result.methods.contains(&pooled));

    let even = cv.run(&data.subset(&Vec::from_iter(0..120)))?;
    assert_eq!(even.estimate.pooled, None);
    assert!(even.notes.iter().all(|note| note.kind != NoteKind::UnevenFolds));
    Ok(())
}

#[test]
fn the_bates_interval_refuses_folds_that_it_would_not_follow() {
    let cv = NestedCv::new(ridges()).outer(KFold::new(5)).interval(IntervalMethod::Bates);
    assert_refused(cv.plan(&linear(60, 2, 0)), ErrorKind::InvalidSetting, "its own folds");
}
