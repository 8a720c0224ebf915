//! The scores that shuffled targets get, against the real one.

use maud::html;
use nestcv_nested::Findings;
use nestcv_nested::text::{count, p_value, rounded, shuffle};

use crate::draw::{Axis, BLUE, GREY, Plot, Symbol, extent};
use crate::page::{Figure, Section};
use crate::words;

pub(crate) fn permutation(findings: &Findings) -> Section {
    let mut section = Section::new("Permutation test");
    let Some(test) = &findings.permutation else { return section };
    let scores: Vec<f64> = test.scores.iter().flatten().copied().collect();
    let (reruns, failed) = (test.scores.len(), test.scores.len() - scores.len());
    section.column(html! {
        p {
            "The whole procedure was rerun " (count(reruns, "time"))
            " with the target shuffled " (shuffle(test.shuffle)) ". This gave "
            strong { (p_value(test.p_value)) } "."
        }
        p {
            "That is the share of all runs, the real one included, that scored at "
            "least as well as it, so it cannot be below 1/" (reruns + 1) "."
            @if failed > 0 {
                " It counts " (count(failed, "failed rerun")) " as scoring that well."
            }
        }
    });
    section.figure(histogram(findings, &scores));
    section
}

fn histogram(Findings { estimate, .. }: &Findings, scores: &[f64]) -> Figure {
    let real = estimate.mean;
    let [low, high] = extent(scores.iter().copied().chain([real]));
    let bins = (4 * scores.len().isqrt()).clamp(20, 50);
    let width = (high - low) / bins as f64;
    let mut counts = vec![0.0; bins];
    for score in scores {
        counts[(((score - low) / width) as usize).min(bins - 1)] += 1.0;
    }

    let x = Axis::new(&words::scores_of(estimate));
    let mut plot = Plot::new(x, Axis::new("reruns").whole().including([0.0, 1.0]), 140.0);
    for (bin, &count) in counts.iter().enumerate().filter(|(_, count)| **count > 0.0) {
        let edge = |share: f64| low + width * (bin as f64 + share);
        plot.block([(edge(0.05), 0.0), (edge(0.95), count)], GREY);
    }
    plot.vertical(real, BLUE.pen(2.5));
    plot.key(Symbol::Block(GREY), "shuffled targets");
    plot.key(Symbol::Line(BLUE.pen(2.5)), &format!("the real score, {}", rounded(real)));
    let alternative = format!(
        "A histogram of {} with shuffled targets, from {}. The real score is {}.",
        count(scores.len(), "score"),
        words::interval(Some(extent(scores.iter().copied()))),
        rounded(real)
    );
    Figure::new("permutations", "Scores with shuffled targets", plot.draw(), &alternative)
}
