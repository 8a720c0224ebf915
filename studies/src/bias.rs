//! Flat, nested and true accuracy as the grid grows.

use anyhow::Result;
use nestcv::prelude::*;
use plotters::prelude::*;

use crate::study::{Failures, Study, mean, table};
use crate::world::{Shares, World};

const DATASETS: u64 = 400;
const ROWS: usize = 60;
const FEATURES: usize = 10;
const GRID_SIZES: [usize; 6] = [1, 3, 10, 30, 100, 200];
/// How far from chance the nested estimate may be on noise.
const TOLERANCE: f64 = 0.015;
const FIGURE: &str = "docs/images/bias.svg";

/// The mean flat, nested and true accuracy at each grid size.
type Curves = Vec<[f64; 3]>;

pub(crate) fn run(study: &Study) -> Result<Failures> {
    table("Mean accuracy as the grid grows", &["Data", "Candidates", "Flat", "Nested", "True"]);
    let (noise, weak) = (curves(study, "noise", 0.0)?, curves(study, "weak signal", 1.0)?);
    if study.is_documented() {
        draw([("Pure noise", &noise), ("Weak signal", &weak)])?;
    }
    let mut failures = Vec::new();
    for (size, [_, nested, _]) in GRID_SIZES.iter().zip(&noise) {
        if (nested - 0.5).abs() > TOLERANCE {
            failures.push(format!("noise, {size} candidates: the nested score is {nested:.3}"));
        }
    }
    if !noise.is_sorted_by(|[flat, ..], [next, ..]| flat < next) {
        failures.push("noise: the flat score does not climb".into());
    }
    Ok(failures)
}

fn curves(study: &Study, name: &str, distance: f64) -> Result<Curves> {
    let world = World::classes(Shares::Matched, distance).with_features(FEATURES);
    let runs = study.repeat(name, DATASETS, |rng| {
        let (data, fresh) = (world.sample(ROWS, rng)?, world.sample(2000, rng)?);
        let seed = rng.next_u32();
        let scores = |size| -> Result<[f64; 3]> {
            let cv = NestedCv::new(all_candidates().sample(size, seed)).metric(Accuracy);
            let result = cv.outer_folds(5).seed(seed).run(&data)?;
            let truth = Accuracy.score(fresh.target(), &result.model().predict(fresh.x())?)?;
            Ok([result.flat.score, result.estimate.mean, truth])
        };
        GRID_SIZES.into_iter().map(scores).collect::<Result<Curves>>()
    })?;
    let point = |(index, size): (usize, usize)| {
        let [flat, nested, truth] = [0, 1, 2].map(|kind| mean(runs.iter().map(|r| r[index][kind])));
        println!("| {name} | {size} | {flat:.3} | {nested:.3} | {truth:.3} |");
        [flat, nested, truth]
    };
    Ok(GRID_SIZES.into_iter().enumerate().map(point).collect())
}

/// 200 candidates: kNN with 1 to 20 neighbours, on the best 1 to 10 features.
fn all_candidates() -> Space {
    Space::grid((1..=20).map(Knn::new)).after_each((1..=FEATURES).map(SelectBest::new))
}

fn draw(panels: [(&str, &Curves); 2]) -> Result<()> {
    let lines = [
        ("Flat: the winner's own score", RGBColor(213, 94, 0)),
        ("Nested", RGBColor(0, 114, 178)),
        ("True, on fresh rows", RGBColor(110, 110, 110)),
    ];
    let root = SVGBackend::new(FIGURE, (860, 360)).into_drawing_area();
    root.fill(&WHITE)?;
    for (panel, (area, (title, curves))) in root.split_evenly((1, 2)).iter().zip(panels).enumerate()
    {
        let sizes = (0.85..240.0).log_scale().with_key_points(GRID_SIZES.map(|s| s as f64).into());
        let mut chart = ChartBuilder::on(area)
            .caption(title, ("sans-serif", 21))
            .margin(12)
            .x_label_area_size(44)
            .y_label_area_size(58)
            .build_cartesian_2d(sizes, 0.47..0.76)?;
        (chart.configure_mesh())
            .x_desc("Candidates tried")
            .y_desc("Mean accuracy")
            .x_label_formatter(&|size| format!("{size:.0}"))
            .y_label_formatter(&|accuracy| format!("{accuracy:.2}"))
            .y_labels(6)
            .max_light_lines(0)
            .bold_line_style(BLACK.mix(0.08))
            .label_style(("sans-serif", 16))
            .draw()?;
        for (kind, (label, color)) in lines.into_iter().enumerate() {
            let points = GRID_SIZES.iter().zip(curves).map(|(&size, at)| (size as f64, at[kind]));
            let style = color.filled().stroke_width(2);
            (chart.draw_series(LineSeries::new(points, style).point_size(3))?.label(label))
                .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
        }
        if panel == 0 {
            let mut legend = chart.configure_series_labels();
            legend
                .position(SeriesLabelPosition::UpperLeft)
                .label_font(("sans-serif", 16))
                .draw()?;
        }
    }
    Ok(root.present()?)
}
