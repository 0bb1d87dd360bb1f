//! A bar for each row: how many times faster Precast is than the fastest peer.

use crate::race::Row;

const LINE: usize = 24;
/// The x coordinate of a ratio of 1, in pixels.
const EVEN: f64 = 330.0;
/// The distance between one ratio and its double, in pixels.
const DOUBLING: f64 = 110.0;

pub fn svg(rows: &[Row]) -> String {
    let height = LINE * (rows.len() + 3);
    let x = |ratio: f64| EVEN + DOUBLING * ratio.log2();
    let axis = [0.5, 1.0, 2.0, 4.0, 8.0].map(|ratio| {
        let x = x(ratio);
        let bottom = height - LINE;
        format!(r##"<path d="M{x} 36V{bottom}" stroke="#{}"/><text x="{x}" y="{}" text-anchor="middle">{ratio}×</text>"##, if ratio == 1.0 { "555" } else { "ddd" }, bottom + 16)
    });
    let bars = rows.iter().enumerate().map(|(index, row)| {
        let (peer, ratio) = row.lead();
        let y = LINE * (index + 2) + 8;
        let count = if row.n < 1_000_000 { format!("{}k", row.n / 1000) } else { format!("{}M", row.n / 1_000_000) };
        let (left, right, fill) = if ratio < 1.0 { (x(ratio), EVEN, "#d1495b") } else { (EVEN, x(ratio), "#00798c") };
        let bar = format!(r#"<rect x="{left:.0}" y="{}" width="{:.0}" height="16" fill="{fill}"/>"#, y - 13, right - left);
        format!(r#"<text x="12" y="{y}">{}, {count}</text>{bar}<text x="{:.0}" y="{y}">{ratio:.2}× {peer}</text>"#, row.case, right + 6.0)
    });
    let title =
        r#"<text x="12" y="22" font-weight="bold">Times faster than the fastest peer</text>"#;
    let body = Vec::from_iter(axis.into_iter().chain(bars)).join("\n");
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="820" height="{height}" font-family="sans-serif" font-size="13"><rect width="100%" height="100%" fill="white"/>{title}{body}</svg>"#
    ) + "\n"
}
