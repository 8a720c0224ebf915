use nestcv_metrics::ndarray::{Array2, Axis};
use nestcv_metrics::*;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::assert_close;

/// A truth, a prediction of it and a perfect one. Some classes may have no rows.
fn classification() -> impl Strategy<Value = (Target, Prediction, Prediction)> {
    (2..5usize, vec((0..12usize, [1..5u8, 1..5, 1..5, 1..5]), 1..20)).prop_map(|(classes, rows)| {
        let labels: Vec<usize> = rows.iter().map(|row| row.0 % classes).collect();
        let shape = (rows.len(), classes);
        let votes = Array2::from_shape_fn(shape, |(row, class)| f64::from(rows[row].1[class]));
        let shares = &votes / &votes.sum_axis(Axis(1)).insert_axis(Axis(1));
        let perfect = Array2::eye(classes).select(Axis(0), &labels);
        let names = (0..classes).map(|class| class.to_string()).collect();
        let truth = Target::from_indices(labels, names).unwrap();
        (truth, Prediction::from_probabilities(shares), Prediction::from_probabilities(perfect))
    })
}

fn regression() -> impl Strategy<Value = (Target, Prediction, Prediction)> {
    vec((-3.0..3.0, -3.0..3.0), 1..20).prop_map(|rows| {
        let (truth, predicted): (Vec<f64>, _) = rows.into_iter().unzip();
        let perfect = Prediction::from_values(truth.clone());
        (Target::Values(truth), Prediction::from_values(predicted), perfect)
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn leaving_a_row_out_gives_the_score_of_the_others(
        (truth, prediction, _) in prop_oneof![classification(), regression()],
    ) {
        for metric in NAMES.iter().flat_map(|name| by_name(name)) {
            if metric.check(&truth).is_err() {
                continue;
            }
            let scores = metric.leave_one_out(&truth, &prediction).unwrap()?;
            for (row, quick) in scores.into_iter().enumerate() {
                let rest: Vec<usize> = (0..truth.len()).filter(|&other| other != row).collect();
                let of_rest = match (prediction.probabilities(), prediction.values()) {
                    (Some(all), _) => Prediction::from_probabilities(all.select(Axis(0), &rest)),
                    (_, all) => Prediction::from_values(rest.iter().map(|&i| all.unwrap()[i]).collect()),
                };
                let is_lone = truth.labels().is_some_and(|all| truth.class_counts()[all[row]] == 1);
                match (quick, metric.score(&truth.subset(&rest), &of_rest).ok()) {
                    (Some(quick), Some(slow)) => {
                        prop_assert!((quick - slow).abs() <= 1e-7 * (1.0 + slow.abs()), "{}", metric.name());
                    }
                    (None, Some(_)) => prop_assert!(is_lone, "{}", metric.name()),
                    (quick, None) => prop_assert_eq!(quick, None, "{}", metric.name()),
                }
            }
        }
    }

    #[test]
    fn every_metric_keeps_its_promises(
        (truth, prediction, perfect) in prop_oneof![classification(), regression()],
    ) {
        for name in NAMES {
            let metric = by_name(name).unwrap();
            prop_assert_eq!(&metric.name(), name);
            let (score, losses) =
                (metric.score(&truth, &prediction), metric.row_losses(&truth, &prediction));
            prop_assert_eq!(score.clone().map(drop), metric.check(&truth));
            prop_assert_eq!(losses.is_some(), metric.is_row_mean());
            let Ok(score) = score else { continue };
            prop_assert!(score.is_finite() && metric.range().contains(&score));
            let best = metric.score(&truth, &perfect).unwrap();
            prop_assert!(metric.direction().orient(best) >= metric.direction().orient(score));
            if let Some(losses) = losses {
                assert_close(losses.unwrap().iter().sum::<f64>() / truth.len() as f64, score, name);
            }
        }
    }

    #[test]
    fn auc_is_the_share_of_pairs_in_order(rows in vec((any::<bool>(), -4..4), 0..40)) {
        let rows = [vec![(false, 0), (true, 0)], rows].concat();
        let side = |wanted| rows.iter().filter(move |row| row.0 == wanted).map(|row| row.1);
        let credit = |a: i32, b: i32| f64::from((a - b).signum() + 1) / 2.0;
        let pairs = Vec::from_iter(side(true).flat_map(|a| side(false).map(move |b| credit(a, b))));
        let (truth, margins): (Vec<_>, Vec<_>) =
            rows.iter().map(|&(label, margin)| (label, f64::from(margin))).unzip();
        let expected = pairs.iter().sum::<f64>() / pairs.len() as f64;
        assert_close(RocAuc.of_margins(&truth, &margins).unwrap(), expected, "roc_auc");
    }
}
