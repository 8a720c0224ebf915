//! Heat maps as tables, so that their numbers can be copied and read aloud.

use maud::{Markup, Render, html};

use crate::words::{clipped, name};

/// The characters that fit across a phone. Numbers that need more become tooltips.
const ROOM: usize = 48;

pub(crate) struct HeatMap {
    /// The title and the names of the columns.
    pub(crate) across: (String, Vec<String>),
    /// The title and the names of the rows.
    pub(crate) down: (String, Vec<String>),
    pub(crate) cells: Vec<Vec<Cell>>,
}

#[derive(Clone, Default)]
pub(crate) struct Cell {
    pub(crate) text: String,
    /// From 0 for white to 1 for the darkest.
    pub(crate) shade: f64,
    pub(crate) outlined: bool,
}

impl Render for HeatMap {
    fn render(&self) -> Markup {
        let ((across, columns), (down, rows)) = (&self.across, &self.down);
        let widest = self.cells.iter().flatten().map(|cell| cell.text.len()).max().unwrap_or(0);
        let dense = (widest + 1) * columns.len() > ROOM;
        let longest = columns.iter().map(|column| column.chars().count()).max().unwrap_or(0);
        let upright = longest * columns.len() > 36;
        html! {
            .scroll {
                table.heat.vast[columns.len() > 20].tall[rows.len() > 8].upright[upright] {
                    thead {
                        tr { td {} th.title colspan=(columns.len()) { (name(across)) } }
                        tr {
                            th.title { (name(down)) }
                            @for column in columns { th scope="col" { (label(column)) } }
                        }
                    }
                    @for (row, cells) in rows.iter().zip(&self.cells) {
                        tr {
                            th scope="row" { (label(row)) }
                            @for cell in cells { (cell.render(dense)) }
                        }
                    }
                }
            }
        }
    }
}

fn label(text: &str) -> Markup {
    html! { span title=(name(text)) { (clipped(text, 24)) } }
}

impl Cell {
    fn render(&self, dense: bool) -> Markup {
        let Self { text, shade, outlined } = self;
        let style = (*shade > 0.0).then(|| format!("--s:{shade:.2}"));
        // A mark of one character, such as that of a failure, always fits.
        let hidden = dense && text.chars().any(|c| c.is_ascii_digit());
        html! {
            td class=[outlined.then_some("final")] style=[style] title=[hidden.then_some(text)] {
                @if !hidden { (text) }
            }
        }
    }
}
