//! Draws a run's ratios as bars on a logarithmic scale.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::sync::Mutex;

use anyhow::Result;

const WIDTH: f64 = 760.0;
const ROW: f64 = 26.0;
/// The x coordinate of a ratio of 1, and the width of a factor of 10.
const PARITY: f64 = 400.0;
const DECADE: f64 = 110.0;

static BARS: Mutex<Vec<(String, f64)>> = Mutex::new(Vec::new());

/// The label is not escaped for SVG.
pub(crate) fn add(label: impl Into<String>, times_faster: f64) {
    BARS.lock().unwrap().push((label.into(), times_faster));
}

pub(crate) fn write(path: &Path) -> Result<()> {
    let bars = BARS.lock().unwrap();
    let place = |ratio: f64| PARITY + DECADE * ratio.log10();
    let bottom = ROW * (bars.len() as f64 + 1.5);
    let mut svg = String::new();
    writeln!(
        svg,
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{}" font-family="sans-serif" font-size="13">
<rect width="100%" height="100%" fill="white"/>
<text x="{PARITY}" y="22" font-weight="bold">How many times faster spvc is</text>"#,
        bottom + ROW
    )?;
    for ratio in [1.0, 10.0, 100.0, 1000.0] {
        let (x, y) = (place(ratio), bottom + 16.0);
        writeln!(
            svg,
            r#"<path d="M{x} 32V{bottom}" stroke="lightgray"/><text x="{x}" y="{y}" text-anchor="middle" fill="gray">{ratio}×</text>"#
        )?;
    }
    for (row, (label, ratio)) in bars.iter().enumerate() {
        let (y, end) = (ROW * (row as f64 + 2.0), place(*ratio));
        let (label_end, figure_start) = (end.min(PARITY) - 8.0, end.max(PARITY) + 6.0);
        let decimals = usize::from(*ratio < 10.0);
        writeln!(
            svg,
            r#"<g transform="translate(0 {y})"><text x="{label_end:.0}" y="4" text-anchor="end">{label}</text><path d="M{PARITY} 0H{end:.0}" stroke="steelblue" stroke-width="16"/><text x="{figure_start:.0}" y="4">{ratio:.decimals$}×</text></g>"#
        )?;
    }
    Ok(fs::write(path, svg + "</svg>\n")?)
}
