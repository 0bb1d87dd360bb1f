//! A bar for each row: how many times faster Precast is than the fastest peer, on a scale of doublings.

use crate::race::Row;
use crate::table::figure;

const LINE: usize = 24;
/// The x coordinates between which the bars lie, in pixels. Names are to their left, and ratios may pass their right.
const LEFT: f64 = 220.0;
const RIGHT: f64 = 670.0;
/// The most lines that the axis has space to label.
const MARKS: usize = 10;

pub fn svg(rows: &[Row]) -> String {
    let height = LINE * (rows.len() + 3);
    let doublings = rows.iter().map(|row| row.lead().1.log2());
    let least = doublings.clone().fold(-1.0, f64::min).floor();
    let most = doublings.fold(1.0, f64::max).ceil();
    let x = |ratio: f64| LEFT + (RIGHT - LEFT) * (ratio.log2() - least) / (most - least);
    let stride = ((most - least) as usize).div_ceil(MARKS) as i32;
    let marks = (least as i32..=most as i32).filter(|power| power % stride == 0);
    let axis = marks.map(|power| {
        let x = x(2f64.powi(power));
        let bottom = height - LINE;
        let color = if power == 0 { "#555" } else { "#ddd" };
        let label = format!("{}{}", if power < 0 { "1/" } else { "" }, 1u64 << power.abs());
        let line = format!(r#"<path d="M{x:.0} 36V{bottom}" stroke="{color}"/>"#);
        format!(
            r#"{line}<text x="{x:.0}" y="{}" text-anchor="middle">{label}×</text>"#,
            bottom + 16
        )
    });
    let bars = rows.iter().enumerate().map(|(index, row)| {
        let (peer, ratio) = row.lead();
        let y = LINE * (index + 2) + 8;
        let left = x(ratio.min(1.0));
        let right = x(ratio.max(1.0));
        let fill = if ratio < 1.0 { "#d1495b" } else { "#00798c" };
        let name = format!(r#"<text x="12" y="{y}">{}, {}</text>"#, row.case, count(row.n));
        let bar = format!(
            r#"<rect x="{left:.0}" y="{}" width="{:.0}" height="16" fill="{fill}"/>"#,
            y - 13,
            right - left
        );
        format!(
            r#"{name}{bar}<text x="{:.0}" y="{y}">{}× {peer}</text>"#,
            right + 6.0,
            figure(ratio)
        )
    });
    let title =
        r#"<text x="12" y="22" font-weight="bold">Times faster than the fastest peer</text>"#;
    let body = Vec::from_iter(axis.chain(bars)).join("\n");
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="820" height="{height}" font-family="sans-serif" font-size="13"><rect width="100%" height="100%" fill="white"/>{title}{body}</svg>"#
    ) + "\n"
}

fn count(entities: usize) -> String {
    match entities {
        ..1000 => entities.to_string(),
        1000..1_000_000 => format!("{}k", entities / 1000),
        _ => format!("{}M", entities / 1_000_000),
    }
}
