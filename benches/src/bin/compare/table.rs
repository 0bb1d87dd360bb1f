//! The results as a Markdown table.

use crate::race::Row;

/// A time or a ratio, to about three significant digits.
pub fn figure(value: f64) -> String {
    let decimals = [100.0, 10.0, 1.0].iter().filter(|&&power| value < power).count();
    format!("{value:.decimals$}")
}

pub fn print(rows: &[Row]) {
    println!(
        "| case | entities | unit | Precast | limit | peers | times faster than the fastest |"
    );
    println!("|---|--:|---|--:|--:|---|--:|");
    for row @ &Row { case, n, unit, precast, precast_cpp, limit, ref peers } in rows {
        let peers: Vec<_> =
            peers.iter().map(|(name, &time)| format!("{name} {}", figure(time))).collect();
        let from_cpp = precast_cpp.map(|time| format!(", from C++ {}", figure(time)));
        println!(
            "| {case} | {n} | {unit} | {}{} | {} | {} | {} |",
            figure(precast),
            from_cpp.unwrap_or_default(),
            limit.map(figure).unwrap_or_default(),
            peers.join(", "),
            figure(row.lead().1)
        );
    }
}
