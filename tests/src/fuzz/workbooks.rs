//! The fuzz target for spreadsheets. An input's first byte picks a part of a workbook, and the rest replaces its XML.

use std::sync::LazyLock;

use serde_json::json;

use super::Target;
use super::text::compile_and_use;
use crate::Content;
use crate::tables::write_units_project;
use crate::workbook::{ODS, XLSX, edited, part};

pub const WORKBOOK: Target = Target { name: "workbook", run, seeds };

const PARTS: [((&str, &[u8]), &str); 5] = [
    (XLSX, "xl/worksheets/sheet1.xml"),
    (XLSX, "xl/sharedStrings.xml"),
    (XLSX, "xl/workbook.xml"),
    (XLSX, "xl/styles.xml"),
    (ODS, "content.xml"),
];

static CONTENT: LazyLock<Content> = LazyLock::new(Content::empty);

fn seeds() -> Vec<Vec<u8>> {
    let seed = |(which, ((_, workbook), name))| [vec![which], part(workbook, name)].concat();
    (0..).zip(PARTS).map(seed).collect()
}

fn run(input: &[u8]) -> bool {
    let Some((&which, xml)) = input.split_first() else { return false };
    let ((file, workbook), changed) = PARTS[usize::from(which) % PARTS.len()];
    let bytes = edited(workbook, |name, old| if name == changed { xml.into() } else { old });
    let source = json!({ "files": file, "sheet": "Units" });
    write_units_project(CONTENT.write(file, bytes), source);
    let _ = CONTENT.compiler().init(&[file.into()]);
    compile_and_use(&CONTENT).is_some()
}
