//! The audit stops each kind of leak, and lets the sound tables that resemble them pass. The
//! target is noise wherever a test expects a score near chance.

use nestcv::ndarray::{Array1, Array2, Axis};
use nestcv::nested::NoteKind;
use nestcv::prelude::*;
use nestcv::{ErrorKind, Features, Result, RunSetting};

use crate::common::*;

fn with_column(data: &Dataset, column: Column, cells: impl IntoIterator<Item = f64>) -> Dataset {
    let mut x = data.x().to_owned();
    x.push_column(Array1::from_iter(cells).view()).unwrap();
    let columns: Vec<Column> = data.features().columns().iter().cloned().chain([column]).collect();
    data.with_features(Features::from_columns(x, columns).unwrap()).unwrap()
}

fn with_numbers(data: &Dataset, name: &str, cell: impl Fn(usize) -> f64) -> Dataset {
    with_column(data, Column::numeric(name), (0..data.nrows()).map(cell))
}

fn with_levels(data: &Dataset, name: &str, level: impl Fn(usize) -> usize) -> Dataset {
    let count = (0..data.nrows()).map(&level).max().unwrap() + 1;
    let column = Column::categorical(name, (0..count).map(|level| format!("L{level}")));
    with_column(data, column, (0..data.nrows()).map(|row| level(row) as f64))
}

fn coin_flips(count: usize) -> Vec<bool> {
    normal(count, 1, 99).iter().map(|&cell| cell > 0.0).collect()
}

/// Each subject's visits have one class, and features that differ by `spread`.
fn visits(subjects: usize, each: usize, spread: f64) -> Dataset {
    let who: Vec<usize> = (0..subjects * each).map(|row| row / each).collect();
    let x = normal(subjects, 6, 1).select(Axis(0), &who) + spread * normal(who.len(), 6, 2);
    let classes = coin_flips(subjects);
    Dataset::classification(x, who.iter().map(|&subject| classes[subject])).unwrap()
}

fn search() -> NestedCv {
    NestedCv::new(neighbours().after(Standardize).after(OneHot).after(Impute::mean()))
}

fn notes(cv: &NestedCv, data: &Dataset, kind: NoteKind) -> String {
    let plan = cv.plan(data).unwrap();
    let notes = plan.outline().notes.iter().filter(|note| note.kind == kind);
    notes.map(|note| note.message.clone()).collect()
}

#[track_caller]
fn assert_cautioned(data: &Dataset, words: &[&str]) {
    let caution = notes(&search(), data, NoteKind::PossibleLeak);
    assert!(words.iter().all(|word| caution.contains(word)), "{caution:?}");
}

#[track_caller]
fn assert_passes(data: &Dataset) {
    assert_eq!(notes(&search(), data, NoteKind::PossibleLeak), "");
    assert_eq!(notes(&search(), data, NoteKind::RepeatedRows), "");
}

/// No outer split parts the rows that have the same `original`.
#[track_caller]
fn assert_tied(data: &Dataset, original: impl Fn(usize) -> usize) {
    let plan = search().plan(data).unwrap();
    for split in plan.splits() {
        let trained: Vec<usize> = split.train.iter().map(|&row| original(row)).collect();
        assert!(split.test.iter().all(|&row| !trained.contains(&original(row))));
    }
    assert_eq!(plan.outline().data.groups, None);
    assert!(!plan.to_string().contains("group"), "{plan}");
}

#[test]
fn subjects_with_one_class_each_are_refused_whatever_their_name_and_number() -> Result<()> {
    for (subjects, each) in [(20, 6), (20, 120), (9, 10), (8, 25), (40, 5)] {
        let data = visits(subjects, each, 0.2);
        let as_text = with_levels(&data, "Proband", |row| row / each);
        let as_numbers = with_numbers(&data, "Proband", |row| (101 + row / each) as f64);
        for data in [as_text, as_numbers] {
            let error = search().plan(&data).unwrap_err();
            assert!(error.problem().contains(&format!("\"Proband\" seems to identify {subjects}")));
            assert_eq!(error.settings().next(), Some(RunSetting::Group));
            search().plan(&data.clone().with_groups((0..data.nrows()).map(|row| row / each))?)?;
            search().plan(&data.clone().with_kept(["Proband"])?)?;
            search().unaudited().plan(&data)?;
        }
    }
    Ok(())
}

#[test]
fn subjects_that_the_given_folds_keep_whole_are_no_leak() {
    let data = with_levels(&visits(40, 5, 0.3), "who", |row| row / 5);
    let cv = search().outer(Predefined::new((0..200).map(|row| row / 50)));
    assert_eq!(notes(&cv, &data, NoteKind::PossibleLeak), "");
}

#[test]
fn a_subject_effect_gets_a_caution_that_names_the_column_and_the_fall_in_score() -> Result<()> {
    let (effects, noise) = (normal(90, 1, 3), normal(450, 1, 4));
    let y = (0..450).map(|row| effects[[row / 5, 0]] + noise[[row, 0]]);
    let data = Dataset::regression(normal(450, 3, 5), y)?;
    let words = ["\"prof\"", "90 subjects", "R² falls from 0.", "groups"];
    assert_cautioned(&with_numbers(&data, "prof", |row| (row / 5) as f64), &words);
    assert_cautioned(&with_levels(&data, "prof", |row| row / 5), &words);
    let named = with_levels(&data, "patient_id", |row| row / 5);
    assert_refused(search().plan(&named), ErrorKind::UnsoundDesign, "patient_id");
    Ok(())
}

#[test]
fn a_strong_predictor_does_not_hide_the_subjects() -> Result<()> {
    // Each chick grows at its own rate.
    let (rates, noise) = (normal(50, 1, 3), normal(600, 1, 4));
    let day = |row: usize| (row % 12) as f64;
    let y = (0..600).map(|row| day(row) * (10.0 + 3.0 * rates[[row / 12, 0]]) + noise[[row, 0]]);
    let data = Dataset::regression(Array2::from_shape_fn((600, 1), |(row, _)| day(row)), y)?;
    assert_cautioned(&with_numbers(&data, "Chick", |row| (row / 12) as f64), &["\"Chick\""]);
    Ok(())
}

#[test]
fn even_four_subjects_are_offered_groups() -> Result<()> {
    let mice = visits(4, 30, 0.2);
    let mice = Dataset::classification(mice.x().to_owned(), (0..120).map(|row| row / 30 % 2))?;
    let error = search().plan(&with_levels(&mice, "mouse", |row| row / 30)).unwrap_err();
    assert_eq!(error.settings().next(), Some(RunSetting::Group));
    Ok(())
}

#[test]
fn evenly_spaced_doses_are_not_refused_as_row_numbers() -> Result<()> {
    let dose = |row: usize| 5.0 * (row + 1) as f64;
    let data = Dataset::regression(normal(40, 1, 1), (0..40).map(|row| dose(row).sqrt()))?;
    search().plan(&with_numbers(&data, "dose", dose))?;
    Ok(())
}

#[test]
fn subjects_that_no_column_names_get_a_caution() {
    assert_cautioned(&visits(60, 5, 0.3), &["clusters"]);
    assert_cautioned(&visits(40, 8, 0.9), &["successive rows", "AUC falls"]);
}

#[test]
fn small_classes_in_a_table_that_is_sorted_by_class_are_no_runs() -> Result<()> {
    let class: Vec<usize> = (0..180).map(|row: usize| (row / 6).min(4) + row / 100).collect();
    let x = normal(6, 20, 1).select(Axis(0), &class) + normal(180, 20, 2);
    assert_passes(&Dataset::classification(x, class)?);
    Ok(())
}

#[test]
fn copies_stay_in_one_fold() -> Result<()> {
    let thrice: Vec<usize> = (0..240).map(|row| row / 3).collect();
    let y = normal(80, 1, 3).select(Axis(0), &thrice) + 0.2 * normal(240, 1, 4);
    assert_tied(&Dataset::regression(normal(80, 6, 1).select(Axis(0), &thrice), y)?, |row| row / 3);

    let twice = visits(150, 2, 0.0);
    let mut rounded = twice.x().to_owned();
    for mut row in rounded.rows_mut().into_iter().step_by(2) {
        row.mapv_inplace(|cell| (100.0 * cell).round() / 100.0);
    }
    assert_tied(&twice.with_features(Features::new(rounded)?)?, |row| row / 2);
    assert_tied(&with_numbers(&twice, "ref", |row| (7000 + row * 77 % 300) as f64), |row| row / 2);
    assert_tied(&with_levels(&twice, "eye", |row| row % 2), |row| row / 2);
    let mut blanked = twice.x().to_owned();
    for row in (0..300).step_by(2) {
        blanked[[row, row / 2 % 6]] = f64::NAN;
    }
    assert_tied(&twice.with_features(Features::new(blanked)?)?, |row| row / 2);
    assert_near(search().run(&twice)?.estimate.mean, 0.5, 0.12);
    Ok(())
}

#[test]
fn near_copies_are_tied_in_a_table_of_several_regions() {
    let plan = search().outer_folds(2).inner_folds(2).plan(&visits(1100, 2, 0.01)).unwrap();
    let test = &plan.splits()[0].test;
    assert!(test.iter().filter(|&row| !test.contains(&(row ^ 1))).count() <= 5);
}

#[test]
fn an_oversampled_minority_stays_with_its_originals() -> Result<()> {
    let ratings = normal(300, 10, 1).mapv(|cell| (1.5 * cell).round().clamp(-2.0, 2.0));
    for (x, cases, copies) in [(ratings, 40, 220), (normal(104, 5, 1), 4, 96)] {
        let rows = x.nrows();
        let original = |row: usize| if row < rows { row } else { row % cases };
        let data = Dataset::classification(x, (0..rows).map(|row| row < cases))?;
        assert_tied(&data.subset(&Vec::from_iter((0..rows + copies).map(original))), original);
    }
    Ok(())
}

#[test]
fn a_named_splitter_keeps_its_folds_and_is_told_of_the_copies() -> Result<()> {
    let (data, splitter) = (visits(40, 2, 0.0), KFold::new(5).seed(3));
    let cv = search().outer(splitter);
    assert_eq!(cv.plan(&data)?.splits(), splitter.split(data.rows())?);
    let parted = |test: &[usize]| test.iter().filter(|&row| !test.contains(&(row ^ 1))).count();
    let parted: usize = cv.plan(&data)?.splits().iter().map(|split| parted(&split.test)).sum();
    assert!(notes(&cv, &data, NoteKind::PossibleLeak).contains(&format!("{parted} test rows")));
    let untied = data.with_repeats_tied(false);
    assert!(notes(&search(), &untied, NoteKind::PossibleLeak).contains("had a copy"));
    Ok(())
}

#[test]
fn declared_groups_are_never_merged() -> Result<()> {
    let data = two_classes(200, 4, 0.0, 1);
    let in_sites = |copies: usize| {
        let rows: Vec<usize> = (0..200).chain(0..copies).collect();
        data.subset(&rows).with_groups((0..rows.len()).map(|row| (row / 50).min(3)))
    };
    assert_eq!(search().plan(&in_sites(2)?)?.outline().data.groups, Some(4));
    assert!(notes(&search(), &in_sites(2)?, NoteKind::RepeatedRows).contains("2 repeated rows"));
    assert_refused(search().plan(&in_sites(40)?), ErrorKind::UnsoundDesign, "in another group");
    Ok(())
}

#[test]
fn a_number_that_rises_through_a_sorted_table_is_refused() -> Result<()> {
    let data = Dataset::classification(normal(300, 5, 1), (0..300).map(|row| row / 150))?;
    let with_blank = |row| if row == 17 { f64::NAN } else { row as f64 };
    let rising = |row: usize| (100_000 + 9 * row + row % 7) as f64;
    for data in [with_numbers(&data, "v", rising), with_numbers(&data, "v", with_blank)] {
        assert_refused(search().plan(&data), ErrorKind::UnsoundDesign, "\"v\" numbers the rows");
    }
    assert_passes(&data);
    assert_passes(&with_numbers(&two_classes(300, 5, 0.0, 1), "v", rising));
    Ok(())
}

#[test]
fn copies_of_the_target_are_refused_all_at_once() -> Result<()> {
    let data = Dataset::classification(normal(200, 2, 1), coin_flips(200))?;
    let labels = data.labels()?;
    let coded = with_numbers(&data, "code", |row| 3.0 + labels[row] as f64);
    let error = search().plan(&with_levels(&coded, "grade", |row| labels[row] * (1 + row % 2)));
    let problem = error.unwrap_err().problem().to_string();
    assert!(problem.contains("\"code\" gives") && problem.contains("\"grade\" gives"), "{problem}");

    let y: Vec<f64> = normal(100, 1, 2).iter().map(|cell| 50.0 + 10.0 * cell).collect();
    let data = Dataset::regression(normal(100, 2, 1), y.clone())?;
    for convert in [|y| y, |y| 32.0 - 2.2046 * y, f64::log10] {
        let data = with_numbers(&data, "again", |row| convert(y[row]));
        assert_refused(search().plan(&data), ErrorKind::UnsoundDesign, "\"again\" gives");
    }
    let noise = normal(100, 1, 3);
    assert_passes(&with_numbers(&data, "close", |row| y[row] + 4.0 * noise[[row, 0]]));
    Ok(())
}

#[test]
fn a_column_that_predicts_almost_perfectly_gets_a_caution() -> Result<()> {
    let grams = normal(189, 1, 7).column(0).mapv(|cell| (30.0 * cell).round());
    let data = Dataset::classification(normal(189, 4, 1), grams.mapv(|grams| grams < -15.0))?;
    assert_cautioned(&with_numbers(&data, "bwt", |row| grams[row]), &["\"bwt\" alone", "1.00"]);
    // A cause of death is recorded only for those who died.
    let cause = |row: usize| if grams[row] < -15.0 { (row % 6) as f64 } else { f64::NAN };
    let column = Column::categorical("cause", ["a", "b", "c", "d", "e", "f"]);
    assert_cautioned(&with_column(&data, column, (0..189).map(cause)), &["\"cause\" alone"]);
    Ok(())
}

#[test]
fn sound_tables_pass_in_silence() -> Result<()> {
    assert_passes(&table("iris"));
    assert_passes(&table("breast-cancer"));
    for fineness in [0.7, 2.0, 12.0] {
        let coarse = normal(1000, 3, 1).mapv(|cell| (fineness * cell).round());
        assert_passes(&Dataset::classification(coarse, coin_flips(1000))?);
    }
    // Every pattern of ten bits is there, so two of them match the target.
    let bits = Array2::from_shape_fn((10, 1024), |(row, j)| ((j >> row) & 1) as f64);
    assert_passes(&Dataset::classification(bits, (0..10).map(|row| row % 2))?);

    // A covariate and a target that both belong to the subject.
    let weights = normal(60, 1, 3);
    let y = (0..240).map(|row| weights[[row / 4, 0]] + (row / 4 % 7) as f64);
    let data =
        Dataset::regression(normal(240, 2, 1), y)?.with_groups((0..240).map(|row| row / 4))?;
    assert_passes(&with_numbers(&data, "weight", |row| (500.0 * weights[[row / 4, 0]]).round()));

    // A category of many levels, and ranks that predict.
    let data = linear(93, 3, 1);
    assert_passes(&with_levels(&data, "Manufacturer", |row| row / 3));
    let first = data.x().column(0).to_owned();
    let rank = |row: usize| first.iter().filter(|&&other| other <= first[row]).count() as f64;
    assert_passes(&with_numbers(&data, "rank", rank));
    Ok(())
}

#[test]
fn the_only_feature_is_never_refused_for_predicting_well() -> Result<()> {
    let heights = Array2::from_shape_fn((15, 1), |(row, _)| 58.0 + row as f64);
    search().plan(&Dataset::regression(heights, (0..15).map(|row| 115.0 + 3.0 * row as f64))?)?;
    Ok(())
}
