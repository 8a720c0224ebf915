//! The scores of each subgroup or site.

use maud::{Markup, html};
use nestcv_core::Output;
use nestcv_nested::metrics::by_name;
use nestcv_nested::text::subgroups::{self as text, MEASURES};
use nestcv_nested::text::{count, percent};
use nestcv_nested::{Estimate, Subgroup};

use crate::draw::{Axis, BLUE, GREY, INK, Plot, Row, Symbol};
use crate::page::{Figure, Section, table};
use crate::words::{self, name, sentence, shortened};

const MOST_DRAWN: usize = 30;
const MOST_LISTED: usize = 50;

/// A section for each column. `estimates` are those of all rows, the headline first, and
/// `has_folds` says whether the scores come from the models of several folds.
pub(crate) fn subgroups(
    all: &[Subgroup],
    estimates: &[&Estimate],
    level: f64,
    has_folds: bool,
) -> Vec<Section> {
    let mut sections = Vec::new();
    for subgroups in text::by_column(all) {
        let mut section = Section::new(&format!("By {}", subgroups[0].column));
        if sections.is_empty() {
            section.across(introduction(estimates, has_folds));
        }
        if let Some(figure) = forest_plot(subgroups, estimates[0], level) {
            section.figure(figure);
        }
        add_tables(&mut section, subgroups, estimates, level);
        sections.push(section);
    }
    sections
}

fn introduction(estimates: &[&Estimate], has_folds: bool) -> Markup {
    let ranks = |it: &&Estimate| by_name(&it.metric).is_ok_and(|it| it.needs() == Output::Margins);
    html! {
        p {
            "Each subgroup is scored on its own rows, by the same "
            @if has_folds { "held-out " } "predictions as the whole table. "
            "Among several, some will stand out by chance alone."
            @if estimates.iter().any(ranks) {
                " A ranking score, such as the AUC, can be lower within every subgroup than "
                "overall, since it then gets no credit for telling the subgroups apart."
                @if has_folds { " It compares only rows that were tested in the same fold." }
            }
        }
    }
}

fn labels(subgroups: &[&Subgroup]) -> Vec<String> {
    subgroups.iter().map(|subgroup| subgroup.label().to_owned()).collect()
}

/// There is none if no subgroup has the headline metric.
fn forest_plot(subgroups: &[Subgroup], overall: &Estimate, level: f64) -> Option<Figure> {
    let shown = text::largest(subgroups, MOST_DRAWN);
    let mut rows = Vec::new();
    for (subgroup, label) in shown.iter().zip(shortened(&labels(&shown), 60)) {
        let score = subgroup.scores.first()?;
        let label = format!("{label} (n = {})", subgroup.rows);
        rows.push(Row {
            interval: score.interval,
            ..Row::new(&label, score.mean.unwrap_or(f64::NAN))
        });
    }
    if rows.iter().all(|row| row.value.is_nan()) {
        return None;
    }
    rows.push(Row { interval: overall.interval, color: INK, ..Row::new("all rows", overall.mean) });

    let axis = words::scores_of(overall);
    let mut plot = Plot::of_intervals(Axis::new(&axis), &rows);
    let guide = GREY.pen(0.75).dashed();
    plot.vertical(overall.mean, guide);
    if rows.iter().any(|row| row.interval.is_some()) {
        plot.key(Symbol::Interval(BLUE), &format!("score, with {} interval", percent(level)));
    } else {
        plot.key(Symbol::Dot(4.0, BLUE), "score");
    }
    plot.key(Symbol::Line(guide), "score of all rows");

    let column = &subgroups[0].column;
    let (file, title) = (format!("subgroups-{column}"), format!("{} by {column}", overall.title()));
    let alternative = format!("{axis}. {}", Row::read_out(&rows));
    let mut figure = Figure::new(&file, &words::capitalised(&title), plot.draw(), &alternative);
    if shown.len() < subgroups.len() {
        figure.caption(only_the_largest(shown.len(), subgroups.len()));
    }
    Some(figure)
}

fn only_the_largest(shown: usize, all: usize) -> String {
    format!("These are the {shown} largest of {}.", count(all, "subgroup"))
}

/// A column of a table: its heading, and a cell for each subgroup.
type Column = (String, Vec<Option<String>>);

/// The counts and the headline, and then the rest in pairs, so that each table fits a phone.
fn add_tables(section: &mut Section, subgroups: &[Subgroup], estimates: &[&Estimate], level: f64) {
    let title = |metric: &str| match estimates.iter().find(|it| it.metric == metric) {
        Some(estimate) => estimate.title(),
        None => by_name(metric).map_or(metric.into(), |metric| metric.title().into()),
    };
    let (first, shown) = (&subgroups[0], text::largest(subgroups, MOST_LISTED));
    let column = |heading: &str, cell: &dyn Fn(&Subgroup) -> Option<String>| -> Column {
        (words::capitalised(&name(heading)), shown.iter().map(|it| cell(it)).collect())
    };
    let mut scores = Vec::new();
    for (index, score) in first.scores.iter().enumerate() {
        scores.push(column(&title(&score.metric), &|it| text::score(it.scores.get(index)?)));
    }
    let mut main = vec![column("rows", &|it| Some(it.rows.to_string()))];
    main.extend(first.events.map(|_| column("events", &|it| Some(it.events?.to_string()))));
    main.extend(scores.drain(..scores.len().min(1)));
    let calibration = MEASURES.map(|measure| column(measure.0, &|it| text::measure(it, measure)));

    let caption = html! {
        "In brackets, " (percent(level)) " intervals."
        @if shown.len() < subgroups.len() {
            " " (only_the_largest(shown.len(), subgroups.len())) " The JSON has all."
        }
        @for absence in text::absences(&shown, title) { " " (sentence(&absence)) }
    };
    section.table("Scores", list(&shown, &main), caption);
    for pair in scores.chunks(2) {
        section.table("Other metrics", list(&shown, pair), "");
    }
    if shown.iter().any(|it| it.calibration.is_some()) {
        section.table("Calibration", list(&shown, &calibration), "Both are ideally 1.");
    }
}

fn list(subgroups: &[&Subgroup], columns: &[Column]) -> Markup {
    let by = name(&subgroups[0].column);
    let headings: Vec<&str> =
        [&by].into_iter().chain(columns.iter().map(|it| &it.0)).map(|it| &**it).collect();
    let labels = shortened(&labels(subgroups), 100);
    let rows = labels.iter().enumerate().map(|(row, label)| {
        html! {
            td.name { (label) }
            @for (_, cells) in columns { (words::figure_cell(cells[row].as_deref())) }
        }
    });
    table(&headings, usize::MAX, rows)
}
