//! Formats numbers, values and tables for people to read.

use std::io::{self, Write};

use precast_build::printable;

/// A count with its thousands set apart.
pub(crate) fn grouped(count: impl TryInto<u64>) -> String {
    indicatif::HumanCount(count.try_into().unwrap_or(u64::MAX)).to_string()
}

/// A size in KiB, MiB or GiB.
pub(crate) fn size(bytes: impl TryInto<u64>) -> String {
    indicatif::BinaryBytes(bytes.try_into().unwrap_or(u64::MAX)).to_string()
}

/// Prints rows under a heading, with the first column to the left and the rest to the right.
pub(crate) fn table<const N: usize>(
    heading: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let rows: Vec<_> = std::iter::once(heading.map(String::from))
        .chain(rows.map(|row| row.map(|cell| printable(&cell))))
        .collect();
    if rows.len() == 1 {
        return Ok(());
    }
    let widths: [_; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(100)
    });
    for row in &rows {
        write!(out, "\n{:<1$}", row[0], widths[0])?;
        for (cell, width) in row.iter().zip(widths).skip(1) {
            write!(out, "  {cell:>width$}")?;
        }
    }
    writeln!(out)
}

/// A value as JSON, cut short if it is long.
pub(crate) fn shortened(value: &serde_json::Value) -> String {
    const MOST_BYTES: usize = 60;
    let text = value.to_string();
    let end = text.floor_char_boundary(MOST_BYTES);
    format!("{}{}", &text[..end], if end < text.len() { "..." } else { "" })
}
