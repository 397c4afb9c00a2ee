//! One series as a PNG that can be read on a phone, with the changes and the onset marked.

use std::sync::LazyLock;

use anyhow::{Context, anyhow};
use jiff::Timestamp;
use plotters::prelude::*;
use plotters::style::register_font;

use crate::diagnosis::{Plot, format_value};
use crate::evidence::text::clip;

const SIZE: (u32, u32) = (800, 420);
const FONT: &str = "sans-serif";
const LINE: RGBColor = RGBColor(18, 100, 163);
const ONSET: RGBColor = RGBColor(204, 31, 61);
const CHANGE: RGBColor = RGBColor(176, 106, 0);
const THRESHOLD: RGBColor = RGBColor(110, 110, 110);

pub fn chart(plot: &Plot) -> anyhow::Result<Vec<u8>> {
    static HAS_FONT: LazyLock<bool> =
        LazyLock::new(|| register_font(FONT, FontStyle::Normal, dejavu::sans::regular()).is_ok());
    anyhow::ensure!(*HAS_FONT, "the built-in font is unreadable");
    let mut pixels = vec![0; (SIZE.0 * SIZE.1 * 3) as usize];
    draw(plot, &mut pixels).map_err(|error| anyhow!("{error}"))?;

    let mut png = Vec::new();
    let mut encoder = png::Encoder::new(&mut png, SIZE.0, SIZE.1);
    encoder.set_color(png::ColorType::Rgb);
    encoder
        .write_header()
        .and_then(|mut writer| writer.write_image_data(&pixels))
        .context("cannot encode the chart")?;
    Ok(png)
}

fn draw<'p>(plot: &Plot, pixels: &'p mut [u8]) -> Result<(), Box<dyn std::error::Error + 'p>> {
    let samples = &plot.series.samples;
    let points = || samples.iter().map(|sample| (sample.at.as_second(), sample.value));
    let (first, last) = points().next().zip(points().next_back()).ok_or("there are no samples")?;
    let onset = plot.onset.map(|at| (at.as_second(), "onset", ONSET));
    let marks: Vec<_> = plot.changes.iter().map(|at| (at.as_second(), "change", CHANGE)).chain(onset).collect();
    // A new pod's series begins just after the change that made it.
    let near = first.0 - (last.0 - first.0).max(300)..=last.0 + 60;
    let marks: Vec<_> = marks.into_iter().filter(|(at, ..)| near.contains(at)).collect();
    let times = || marks.iter().map(|(at, ..)| *at).chain([first.0, last.0]);
    let (start, end) = (times().min().unwrap_or(first.0), times().max().unwrap_or(last.0));
    let pad = (end - start) / 40 + 1;
    let values = || points().map(|(_, value)| value).chain(plot.threshold).chain([0.0]);
    let (low, peak) = (values().fold(f64::MAX, f64::min), values().fold(f64::MIN, f64::max));
    let high = if peak > low { peak + (peak - low) * 0.3 } else { low + 1.0 };
    if !(high - low).is_finite() {
        return Err("the values are too large to draw".into());
    }

    let area = BitMapBackend::with_buffer(pixels, SIZE).into_drawing_area();
    area.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&area)
        .caption(clip(&plot.title, 52), (FONT, 28))
        .margin(14)
        .margin_right(36)
        .x_label_area_size(56)
        .y_label_area_size(96)
        .build_cartesian_2d(start - pad..end + pad, low..high)?;
    let pattern = if end - start < 600 { "%H:%M:%S" } else { "%H:%M" };
    let time =
        |second: &i64| Timestamp::from_second(*second).map_or(String::new(), |at| at.strftime(pattern).to_string());
    let value = |value: &f64| format_value(plot.series.signal, *value);
    let mut mesh = chart.configure_mesh();
    mesh.x_labels(6).y_labels(5).x_label_formatter(&time).y_label_formatter(&value).x_desc("UTC");
    mesh.label_style((FONT, 22)).light_line_style(TRANSPARENT).bold_line_style(BLACK.mix(0.1)).draw()?;

    if let Some(threshold) = plot.threshold {
        chart.draw_series(DashedLineSeries::new(
            [(start - pad, threshold), (end + pad, threshold)],
            8,
            6,
            THRESHOLD.stroke_width(2),
        ))?;
    }
    for (at, label, colour) in marks {
        chart.draw_series(LineSeries::new([(at, low), (at, high)], colour.stroke_width(2)))?;
        // The two are often seconds apart, so each has its own row, on the side with more room.
        let offset = (
            if at > (start + end) / 2 { -12 * label.len() as i32 - 10 } else { 6 },
            if label == "onset" { 26 } else { 2 },
        );
        chart.draw_series([
            EmptyElement::at((at, high)) + Text::new(label, offset, (FONT, 22).into_font().color(&colour))
        ])?;
    }
    chart.draw_series(LineSeries::new(points(), LINE.stroke_width(3)))?;
    Ok(area.present()?)
}
