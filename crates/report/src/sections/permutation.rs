//! The scores that shuffled targets get, against the real one.

use maud::{Markup, html};
use nestcv_nested::Findings;
use nestcv_nested::text::{count, p_value, rounded, shuffle};

use crate::draw::{Axis, BLUE, GREY, extent, figure, plot};
use crate::words;

pub(crate) fn permutation(findings: &Findings) -> Markup {
    let Some(test) = &findings.permutation else { return html! {} };
    let scores: Vec<f64> = test.scores.iter().flatten().copied().collect();
    let (reruns, failed) = (test.scores.len(), test.scores.len() - scores.len());
    let caption = html! {
        "Grey bars count the reruns. The blue line is the real score, "
        (rounded(findings.estimate.mean)) "."
    };
    html! {
        section {
            h2 { "Permutation test" }
            .columns {
                div {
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
                }
                (figure("Scores with shuffled targets", histogram(findings, &scores), caption))
            }
        }
    }
}

fn histogram(findings: &Findings, scores: &[f64]) -> Markup {
    let real = findings.estimate.mean;
    let [low, high] = extent(scores.iter().copied().chain([real]));
    let bins = (4 * scores.len().isqrt()).clamp(20, 50);
    let width = (high - low) / bins as f64;
    let mut counts = vec![0.0; bins];
    for score in scores {
        counts[(((score - low) / width) as usize).min(bins - 1)] += 1.0;
    }
    let [_, tallest] = extent(counts.iter().copied());
    let x = Axis::linear(
        &words::scores(
            &findings.estimate.title(),
            findings.estimate.direction,
            findings.estimate.positive.as_deref(),
        ),
        [low, high],
    );
    let y = Axis::linear("reruns", [0.0, tallest]).whole();
    plot(&x, &y, 140.0, |canvas| {
        for (bin, &count) in counts.iter().enumerate().filter(|(_, count)| **count > 0.0) {
            let edge = |share: f64| low + width * (bin as f64 + share);
            canvas.block([(edge(0.05), 0.0), (edge(0.95), count)], GREY);
        }
        canvas.line([(real, 0.0), (real, tallest)], 2.5, BLUE);
    })
}
