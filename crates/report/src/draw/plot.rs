//! Inline SVG plots, drawn by plotters, which escapes all text.

use maud::{Markup, PreEscaped, html};
use plotters::prelude::*;

use super::Axis;

pub(crate) const INK: RGBColor = RGBColor(0x1f, 0x29, 0x33);
pub(crate) const BLUE: RGBColor = RGBColor(0x1b, 0x62, 0xa5);
pub(crate) const ORANGE: RGBColor = RGBColor(0xd5, 0x5e, 0x00);
pub(crate) const GREY: RGBColor = RGBColor(0x7b, 0x87, 0x94);
pub(crate) const PALE: RGBColor = RGBColor(0xc5, 0xd9, 0xec);
const GRID: RGBColor = RGBColor(0xe8, 0xeb, 0xef);

/// Every plot is as wide as a phone, so that its text is legible there.
const WIDTH: f64 = 360.0;
/// Plotters rounds to whole units, so it draws enlarged and the page scales the picture down.
const ZOOM: f64 = 4.0;
const INFALLIBLE: &str = "drawing into a string cannot fail";

type Point = (f64, f64);

fn units(pixels: f64) -> u32 {
    (pixels * ZOOM) as u32
}

/// The inside of a plot. Positions are in the axes' own terms, and sizes in pixels.
pub(crate) struct Canvas<'a>(DrawingArea<SVGBackend<'a>, Cartesian2d<Axis, Axis>>);

impl Canvas<'_> {
    pub(crate) fn line(&self, points: impl Into<Vec<Point>>, width: f64, color: impl Color) {
        self.0.draw(&PathElement::new(points, color.stroke_width(units(width)))).expect(INFALLIBLE);
    }

    pub(crate) fn dot(&self, centre: Point, radius: f64, color: impl Color) {
        self.0.draw(&Circle::new(centre, units(radius), color.filled())).expect(INFALLIBLE);
    }

    pub(crate) fn ring(&self, centre: Point, color: impl Color) {
        let style = color.stroke_width(units(2.0));
        self.0.draw(&Circle::new(centre, units(5.5), style)).expect(INFALLIBLE);
    }

    pub(crate) fn block(&self, corners: [Point; 2], color: impl Color) {
        self.0.draw(&Rectangle::new(corners, color.filled())).expect(INFALLIBLE);
    }
}

/// A plot whose inside is `height` pixels high.
pub(crate) fn plot(x: &Axis, y: &Axis, height: f64, paint: impl FnOnce(&Canvas)) -> Markup {
    let letters = y.ticks.iter().map(|(_, text)| text.chars().count()).max().unwrap_or(0);
    let left = 7.0 * letters as f64 + if y.title.is_empty() { 10.0 } else { 28.0 };
    let (top, right, bottom) = (6.0, 14.0, 38.0);
    let size = (units(WIDTH), units(top + height + bottom));
    let mut svg = String::new();
    {
        let root = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        let mut chart = ChartBuilder::on(&root)
            .margin_top(units(top))
            .margin_right(units(right))
            .x_label_area_size(units(bottom))
            .y_label_area_size(units(left))
            .build_cartesian_2d(x.clone(), y.clone())
            .expect(INFALLIBLE);
        let font = ("sans-serif", 14.0 * ZOOM).into_font().color(&INK);
        let mut mesh = chart.configure_mesh();
        mesh.x_desc(&x.title)
            .y_desc(&y.title)
            .label_style(font.clone())
            .axis_desc_style(font)
            .set_all_tick_mark_size(units(3.0))
            .axis_style(GREY.stroke_width(units(0.75)))
            .bold_line_style(GRID.stroke_width(units(0.75)));
        if !x.numeric {
            mesh.disable_x_mesh();
        }
        if !y.numeric {
            mesh.disable_y_mesh();
        }
        mesh.draw().expect(INFALLIBLE);
        paint(&Canvas(chart.plotting_area().clone()));
    }
    html! { .plot { (PreEscaped(svg)) } }
}
