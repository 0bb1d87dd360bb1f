//! Workbooks.

use precast::Rng;
use precast_tests::Content;
use precast_tests::workbook::{ODS, XLSX, edited};
use serde_json::json;

use super::{clean_pack, in_file, said, units};

fn sheet(name: &str, (file, bytes): (&str, &[u8])) -> Content {
    let content = units(json!({ "files": file, "sheet": name }));
    content.write(file, bytes);
    content
}

fn replaced(workbook: &[u8], old: &str, new: &str) -> Vec<u8> {
    edited(workbook, |_, bytes| {
        String::from_utf8(bytes)
            .map_or_else(|it| it.into_bytes(), |it| it.replacen(old, new, 1).into())
    })
}

#[test]
fn a_workbook_gives_the_pack_that_json_does() {
    for workbook in [XLSX, ODS] {
        let content = sheet("units", workbook);
        assert_eq!(said(&content), [""; 0]);
        assert!(content.bytes() == clean_pack());
    }
}

#[test]
fn a_value_that_is_merged_over_several_records_is_refused() {
    let merge = |area| format!(r#"</sheetData><mergeCells><mergeCell ref="{area}"/></mergeCells>"#);
    let spanned = r#"table:number-rows-spanned="3" table:formula"#;
    let across = replaced(XLSX.1, "</sheetData>", &merge("X2:Y2"));
    assert!(sheet("units", (XLSX.0, &across)).bytes() == clean_pack());
    for (file, bytes) in [
        (XLSX.0, replaced(XLSX.1, "</sheetData>", &merge("B4:B6"))),
        (ODS.0, replaced(ODS.1, "table:formula", spanned)),
    ] {
        let faults = said(&sheet("units", (file, &bytes)));
        assert!(faults.len() == 1 && faults[0].contains("merged with those below"), "{faults:?}");
    }
}

#[test]
fn a_fault_names_the_sheet_and_the_cell() {
    for workbook in [XLSX, ODS] {
        let content = sheet("Broken", workbook);
        let faults = said(&content);
        assert_eq!(
            faults[..2],
            [
                "2 spreadsheet cell B2 of sheet `Broken`: its formula has failed with `#DIV/0!`",
                "3 wrong-type cell B3 of sheet `Broken`: expected an integer, found the string `\"lots\"`",
            ]
        );
        assert!(
            faults[2].ends_with("has more digits than a spreadsheet keeps") && faults.len() == 3
        );
        assert_eq!(content.faults()[1], "wrong-type Broken!B3");
        assert_eq!(
            said(&sheet("Unit", workbook)),
            ["1 spreadsheet the workbook has no sheet `Unit`"]
        );
        assert!(
            said(&in_file(workbook.0, workbook.1))[0].contains("several sheets: `Units`, `Broken`")
        );
    }
}

#[test]
fn a_formula_that_a_script_wrote_with_no_result_is_refused() {
    let result = r#" office:value-type="float" office:value="30" calcext:value-type="float"><text:p>30</text:p>"#;
    for (file, bytes) in
        [(XLSX.0, replaced(XLSX.1, "<v>30</v>", "<v></v>")), (ODS.0, replaced(ODS.1, result, ">"))]
    {
        assert_eq!(
            said(&sheet("Units", (file, &bytes))),
            ["4 spreadsheet cell C4 of sheet `Units`: the file has no result for its formula"]
        );
    }
}

#[test]
fn a_workbook_that_unpacks_past_the_limits_is_refused() {
    let padded = edited(XLSX.1, |_, bytes| [bytes, vec![b' '; 200_000]].concat());
    let content = sheet("Units", (XLSX.0, &padded));
    for limit in [precast_build::Limit::FileBytes, precast_build::Limit::Expansion] {
        let report = content.compiler().limit(limit, 100_000).compile().unwrap().report;
        assert!(
            report.diagnostics[0].message.starts_with("this workbook unpacks to"),
            "{report:?}"
        );
    }
    let far = r#"<table:table-row table:number-rows-repeated="1000000"><table:table-cell table:number-columns-repeated="90" office:value-type="float" office:value="1"/></table:table-row></table:table>"#;
    let said = said(&sheet("Units", (ODS.0, &replaced(ODS.1, "</table:table>", far))));
    assert!(said[0].starts_with("1 limit the empty and repeated cells"), "{said:?}");
}

#[test]
fn a_damaged_workbook_is_an_error_or_a_table() {
    let rng = &mut Rng::new(2);
    for (file, bytes) in [XLSX, ODS] {
        assert!(
            said(&in_file(file, &bytes[..bytes.len() / 2]))[0]
                .contains("cannot be read as a workbook")
        );
        let refused = (0..25).filter(|_| {
            let damaged = edited(bytes, |name, mut part| {
                if name.contains("sheet1") || name == "content.xml" {
                    let at = rng.below(part.len() as u32) as usize;
                    part[at] = *rng.pick(b"9Z<\"").unwrap();
                }
                part
            });
            !sheet("Units", (file, &damaged)).report().ok
        });
        assert!(refused.count() > 0);
    }
}
