#![doc = include_str!("../README.md")]

mod draw;
mod sections;
mod words;

use maud::{DOCTYPE, PreEscaped, html};
use nestcv_nested::rounded;
pub use nestcv_nested::{self as nested, Findings};

/// The findings as a complete HTML page.
///
/// Each of `details` is a heading and its plain text, such as how the table was read. They come
/// last, with their line breaks kept.
pub fn html(findings: &Findings, details: &[(&str, &str)]) -> String {
    let estimate = &findings.estimate;
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy"
                    content="default-src 'none'; style-src 'unsafe-inline'";
                title {
                    "Nested cross-validation: "
                    (words::metric(estimate)) " " (rounded(estimate.mean))
                }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                (sections::headline(findings))
                (sections::families(findings))
                (sections::predictions(findings))
                (sections::flat_against_nested(findings))
                (sections::permutation(findings))
                (sections::choices(findings))
                (sections::tuning(findings))
                (sections::splits(findings))
                section { h2 { "Methods" } p { (words::prose(&findings.methods)) } }
                @for (heading, text) in details {
                    section { h2 { (words::name(heading)) } p.lines { (words::lines(text)) } }
                }
            }
        }
    };
    page.into_string()
}
