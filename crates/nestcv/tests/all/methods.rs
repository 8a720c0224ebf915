//! The methods paragraph is prose, and tells what was run.

use nestcv::learners::FAMILIES;
use nestcv::ndarray::Array2;
use nestcv::prelude::*;
use nestcv::prep::STEPS;
use nestcv::spec::Settings;
use nestcv::table::{Roles, Source, read_dataset};
use nestcv::{Result, Value};

use crate::common::*;

#[track_caller]
fn assert_says(methods: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(methods.contains(phrase), "{phrase:?} is not in: {methods}");
    }
}

fn quick(cv: NestedCv, data: &Dataset) -> Result<String> {
    Ok(cv.outer_folds(3).inner_folds(2).run(data)?.methods.clone())
}

#[test]
fn every_family_step_and_parameter_declares_its_words() -> Result<()> {
    // Some parameters are described only when they are given.
    let values = ["2", "0.5", "true", "false", "none", "poly", "balanced"].map(Value::parse);
    let alone = |name| values.iter().map(move |value| [Settings::default().with(name, value)]);
    let mut descriptions = Vec::new();
    for family in FAMILIES {
        for settings in family.params.iter().flat_map(|param| alone(param.name)) {
            descriptions
                .extend(family.candidates(&settings).iter().flatten().map(Learner::describe));
        }
    }
    for step in STEPS {
        let given = step.params.iter().flat_map(|param| alone(param.name));
        for settings in given.chain([[Settings::default()]]) {
            descriptions
                .extend(step.candidates(&settings).iter().flatten().map(Transform::describe));
        }
    }
    assert!(descriptions.len() > FAMILIES.len() + STEPS.len());
    for description in descriptions {
        assert!(description.method.is_some(), "{description}");
        for param in &description.params {
            assert!(param.words.is_some(), "{} of {description}", param.name);
        }
    }
    Ok(())
}

#[test]
fn no_name_from_the_program_is_printed_and_every_citation_is_listed() -> Result<()> {
    for data in [two_classes(60, 4, 1.0, 1), linear(60, 4, 1), censored(60, 4, 1.0, 1)] {
        let mut space = every_learner(data.task());
        if data.task() != Task::Survival {
            space = space.or(every_raw_learner());
        }
        let methods =
            quick(NestedCv::new(after_every_step(space)).permutations(1), &untidy(&data))?;
        let (paragraph, references) = methods.split_once("\n\nReferences\n").unwrap();
        for jargon in ["_", "*", "{", "(s)", "enet", "knn", "svc", "svr", "rbf", "rmse", "pca"] {
            assert!(!paragraph.contains(jargon), "{jargon} is in: {paragraph}");
        }
        for entry in references.lines() {
            let year = &entry.split_once(" (").unwrap().1[..4];
            let author = entry.split(' ').next().unwrap();
            let mut citations = paragraph.split(['(', ')', ';']).map(str::trim);
            assert!(citations.any(|it| it.starts_with(author) && it.ends_with(year)), "{entry}");
        }
    }
    Ok(())
}

#[test]
fn the_rows_the_events_and_the_missing_values_are_accounted_for() -> Result<()> {
    let mut csv = String::from("ward,age,blood,died\n");
    for row in 0..63 {
        let age = if row % 10 == 0 { String::new() } else { (40 + row * 7 % 31).to_string() };
        let blood = if row == 1 { "" } else { ["A", "B"][row / 2 % 2] };
        let died = if row >= 60 { "" } else { ["yes", "no", "no"][row % 3] };
        csv += &format!("{},{age},{blood},{died}\n", row / 10);
    }
    let roles = Roles { group: Some("ward".into()), ..Roles::new("died") };
    let data = read_dataset(&Source::bytes("trial.csv", csv), &roles)?.dataset;
    let spec = SpaceSpec::new().model("logistic c=0.1,1").model("tree max_depth=2");
    let facts = [
        "to predict “died” from 2 predictors (“age” and “blood”)",
        "60 rows, with 20 events (33.3%; “yes” as against “no”)",
        "A further 3 rows were left out because their outcome was missing",
        "6 groups, given by “ward”",
        "missing for 2 predictors, in 7 rows (11.7%)",
        "replaced by the mean of the training rows or, for a decision tree, sent down",
        "A missing category was treated as a level of its own",
        "A grid search compared 3 candidates: penalised logistic regression (Friedman et al., 2010) \
         with a ridge penalty and an inverse strength of 0.1 or 1; and a decision tree",
        "the area under the ROC curve (ROC AUC) was",
        "No confidence interval is given, because fewer than 10 groups",
    ];
    assert_says(&quick(spec.nested_cv(&data)?.unaudited(), &data)?, &facts);
    Ok(())
}

#[test]
fn test_periods_are_named_as_in_the_table_whatever_the_order_of_its_dates() -> Result<()> {
    let periods = |time: fn(usize) -> String| -> Result<Vec<[String; 2]>> {
        let rows =
            (0..48).rev().map(|row| format!("{},{},{}\n", time(row / 4), row % 7, row * 5 % 47));
        let source = Source::bytes("sales.csv", format!("when,x,y\n{}", rows.collect::<String>()));
        let roles = Roles { time: Some("when".into()), ..Roles::new("y") };
        let data = read_dataset(&source, &roles)?.dataset;
        let cv = NestedCv::new(ridges()).outer_folds(2).inner_folds(2).unaudited();
        let result = cv.run(&data)?;
        let [first, last] = &result.design.test_periods[1];
        assert_says(&result.methods, &["given by “when”", &format!("and {first} to {last}.")]);
        Ok(result.design.test_periods.clone())
    };
    let days = [["2024-05-20", "2024-08-20"], ["2024-09-20", "2024-12-20"]];
    assert_eq!(periods(|i| format!("2024-{:02}-20", i + 1))?, days);
    assert_eq!(periods(|i| format!("20/{}/2024", i + 1))?, days);
    assert_eq!(periods(|i| format!("{} Q{}", 1990 + i / 4, 1 + i % 4))?[0], ["1991 Q1", "1991 Q4"]);
    assert_eq!(periods(|i| (2000 + i).to_string())?[1], ["2008", "2011"]);

    let data = Dataset::regression(Array2::<f64>::zeros((2, 1)), [1.0, 2.0])?.with_times([5, 6])?;
    assert!(data.with_time_labels(["only one"]).is_err());
    Ok(())
}

#[test]
fn a_random_search_is_not_called_a_grid() -> Result<()> {
    let data = linear(60, 4, 1);
    let drawn = [
        SpaceSpec::new().model("ridge alpha=log:1e-3..1e3").random(5, 0).space(&data)?,
        SpaceSpec::new().model("knn k=1..20").random(5, 0).space(&data)?,
        Space::random(5, 0, |draw| Ridge::new(draw.uniform(0.1..=1.0))).after(Standardize),
    ];
    for space in drawn {
        let methods = quick(NestedCv::new(space), &data)?;
        assert_says(&methods, &["A random search (Bergstra and Bengio, 2012) drew 5"]);
        assert!(!methods.contains("grid"), "{methods}");
    }
    // Drawing more than there are tries them all.
    let whole = SpaceSpec::new().model("knn k=1..3").random(5, 0).space(&data)?;
    assert_says(&quick(NestedCv::new(whole), &data)?, &["A grid search compared 3"]);
    Ok(())
}

#[test]
fn a_learner_that_declares_no_words_still_reads_well() -> Result<()> {
    let space = Space::grid([Constant("my_guess", |_| Ok(0.0))]);
    let methods = quick(NestedCv::new(space), &linear(60, 4, 1))?;
    assert_says(&methods, &["The only candidate was the my guess model.", "fitted to all rows"]);
    Ok(())
}

#[test]
fn the_final_model_has_the_numbers_that_its_relative_settings_came_to() -> Result<()> {
    let data = linear(60, 4, 1);
    // Each of four standardised columns has a sum of squares of 60.
    let methods =
        quick(SpaceSpec::new().model("ridge alpha=0.01*scale,1e6*scale").nested_cv(&data)?, &data)?;
    let tried = "a penalty of 0.01 or 10⁶ times the mean eigenvalue";
    assert_says(&methods, &[tried, "was ridge regression with a penalty of 0.6."]);
    Ok(())
}

#[test]
fn a_test_set_has_its_own_count_of_rows_and_events() -> Result<()> {
    let result =
        NestedCv::new(logistic()).split(Scheme::HoldOut).run(&two_classes(100, 3, 1.0, 1))?;
    assert_says(&result.methods, &["tested 20 of the 100 rows, with 10 events", "In the test set"]);
    Ok(())
}

#[test]
fn a_usual_value_is_mentioned_only_if_it_was_chosen_over_others() -> Result<()> {
    let data = linear(60, 2, 1);
    let methods = |model| quick(SpaceSpec::new().model(model).nested_cv(&data)?, &data);
    assert_says(&methods("tree max_depth=1,none")?, &["was a decision tree with unlimited depth"]);
    assert!(!methods("tree max_depth=none min_samples_leaf=1,2")?.contains("depth"));
    Ok(())
}
