//! Seeded tables.

use std::collections::BTreeMap;

use nestcv::ndarray::{Array1, Array2, s};
use nestcv::{Column, Dataset, Features, Target};
use rand_distr::{Bernoulli, Distribution, Exp1, StandardNormal, Zipf};
use rand_mt::Mt64;

/// Correlated Gaussian features, of which the first 20 carry a signal of size 1 under noise of 0.5.
///
/// With 0 `classes` that is the target. Two classes are its sign, and more are its quantiles.
pub fn synthetic(rows: usize, columns: usize, classes: usize) -> Dataset {
    let mut rng = Mt64::new((rows * columns) as u64);
    let mut normal =
        |shape| Array2::<f64>::from_shape_simple_fn(shape, || StandardNormal.sample(&mut rng));
    let x = normal((rows, columns)) + 0.3 * normal((rows, 10)).dot(&normal((10, columns)));
    let informative = columns.min(20);
    let signal = x.slice(s![.., ..informative]).dot(&normal((informative, 1)).column(0));
    let y: Array1<f64> = &signal / signal.std(0.0) + 0.5 * &normal((rows, 1)).column(0);
    let mut sorted = y.to_vec();
    sorted.sort_by(f64::total_cmp);
    let quantile = |value: &f64| sorted.partition_point(|other| other < value) * classes / rows;
    match classes {
        0 => Dataset::regression(x, y),
        2 => Dataset::classification(x, y.iter().map(|&value| u8::from(value > 0.0))),
        _ => Dataset::classification(x, y.iter().map(quantile)),
    }
    .expect("the table is sound")
}

/// The TF-IDF features of documents of two classes, weighted as scikit-learn weights them.
///
/// A document has 50 to 250 words, whose frequencies follow Zipf's law. One in twelve comes from a
/// list of 2,000 that is its class's own.
pub fn documents(rows: usize, words: usize) -> Dataset {
    let zipf = |count: usize| Zipf::new(count as f64, 1.0).expect("there are words");
    let (mut rng, any, topical) = (Mt64::new(0), zipf(words), zipf(2_000));
    let (mut counts, mut documents_with) = (vec![BTreeMap::new(); rows], vec![0.0; words]);
    for (row, counts) in counts.iter_mut().enumerate() {
        for _ in 0..50 + rng.next_u32() % 200 {
            let word = if rng.next_u32().is_multiple_of(12) {
                (topical.sample(&mut rng) as usize * 7 + row % 2) % words
            } else {
                any.sample(&mut rng) as usize - 1
            };
            *counts.entry(word).or_insert(0.0) += 1.0;
        }
        counts.keys().for_each(|&word| documents_with[word] += 1.0);
    }
    let mut entries = Vec::new();
    for (row, counts) in counts.iter_mut().enumerate() {
        for (&word, count) in counts.iter_mut() {
            *count *= 1.0 + f64::ln((1.0 + rows as f64) / (1.0 + documents_with[word]));
        }
        let length = counts.values().map(|weight| weight * weight).sum::<f64>().sqrt();
        entries.extend(counts.iter().map(|(&word, weight)| (row, word, weight / length)));
    }
    let columns: Vec<_> = (0..words).map(|word| Column::numeric(format!("w{word}"))).collect();
    let x = Features::from_entries(rows, columns, entries).expect("the table is sound");
    Target::from_labels((0..rows).map(|row| row % 2))
        .and_then(|target| Dataset::new(x, target))
        .expect("the table is sound")
}

/// `data` with its values as log hazards of exponential times. About a third are censored.
pub fn with_follow_up(data: &Dataset) -> Dataset {
    let mut rng = Mt64::new(0);
    let (mut times, mut events) = (Vec::new(), Vec::new());
    for log_hazard in data.values().expect("the target is numeric") {
        let [failure, censoring]: [f64; 2] = [(); 2].map(|()| Exp1.sample(&mut rng));
        let (failure, censoring) = (failure / log_hazard.exp(), censoring / 0.4);
        times.push(failure.min(censoring));
        events.push(failure <= censoring);
    }
    Target::from_events(times, events)
        .and_then(|target| data.with_target(target))
        .expect("the table is sound")
}

/// `data` with its last feature replaced by a categorical one.
pub fn with_levels(data: &Dataset, levels: usize) -> Dataset {
    let (mut x, mut columns) = (data.x().to_owned(), data.features().columns().to_vec());
    let last = columns.len() - 1;
    x.column_mut(last).assign(&Array1::from_shape_fn(data.nrows(), |row| (row % levels) as f64));
    columns[last] =
        Column::categorical("site", (0..levels).map(|level| format!("site {level:05}")));
    with_columns(data, x, columns)
}

/// `data` with every third feature cut into 12 levels, whose order hides that of the numbers.
pub fn with_categories(data: &Dataset) -> Dataset {
    let (mut x, mut columns) = (data.x().to_owned(), data.features().columns().to_vec());
    for index in (0..columns.len()).step_by(3) {
        x.column_mut(index).mapv_inplace(|cell| {
            let band = (2.0 * cell + 6.0).floor().clamp(0.0, 11.0);
            band * 5.0 % 12.0
        });
        let levels = (0..12).map(|level| format!("level {level:02}"));
        columns[index] = Column::categorical(format!("category {index}"), levels);
    }
    with_columns(data, x, columns)
}

/// `data` without a tenth of its cells, drawn at random.
pub fn with_missing_cells(data: &Dataset) -> Dataset {
    let (mut rng, is_missing) = (Mt64::new(0), Bernoulli::new(0.1).expect("a probability"));
    let x = data.x().mapv(|cell| if is_missing.sample(&mut rng) { f64::NAN } else { cell });
    with_columns(data, x, data.features().columns().to_vec())
}

fn with_columns(data: &Dataset, x: Array2<f64>, columns: Vec<Column>) -> Dataset {
    Features::from_columns(x, columns)
        .and_then(|x| data.with_features(x))
        .expect("the table is sound")
}

/// The Wisconsin diagnostic table.
pub fn breast_cancer() -> Dataset {
    let mut table = csv::Reader::from_reader(&include_bytes!("../../data/breast-cancer.csv")[..]);
    let rows =
        table.deserialize::<([f64; 30], String)>().map(|row| row.expect("30 numbers and a label"));
    let (cells, labels): (Vec<_>, Vec<_>) = rows.unzip();
    Dataset::classification(Array2::from(cells), labels).expect("the table is sound")
}

/// The class indices, the values or the times, as numbers.
pub fn target_numbers(target: &Target) -> Vec<f64> {
    match target {
        Target::Classes { labels, .. } => labels.iter().map(|&label| label as f64).collect(),
        Target::Values(values) | Target::Survival { times: values, .. } => values.clone(),
    }
}
