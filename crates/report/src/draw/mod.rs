//! Plots and tables that know nothing of cross-validation. Each has a bounded size.

mod axis;
mod heat;
mod plot;

pub(crate) use axis::{Axis, extent};
pub(crate) use heat::{Cell, HeatMap};
pub(crate) use plot::{BLUE, Canvas, GREY, INK, ORANGE, PALE, plot};

use maud::{Markup, Render, html};

pub(crate) fn figure(title: &str, picture: Markup, caption: impl Render) -> Markup {
    html! { figure { h3 { (title) } (picture) figcaption { (caption) } } }
}

/// A table of the first `most` rows, which says how many more there are.
pub(crate) fn table(
    headings: &[&str],
    most: usize,
    rows: impl ExactSizeIterator<Item = Markup>,
) -> Markup {
    let more = rows.len().saturating_sub(most);
    html! {
        .scroll {
            table.list {
                thead { tr { @for heading in headings { th { (heading) } } } }
                tbody { @for row in rows.take(most) { tr { (row) } } }
            }
        }
        @if more > 0 { p.aside { "And " (more) " more." } }
    }
}

/// At most `most` of `items`, evenly spaced.
pub(crate) fn thinned<T>(items: &[T], most: usize) -> impl ExactSizeIterator<Item = &T> + Clone {
    items.iter().step_by(items.len().div_ceil(most).max(1))
}
