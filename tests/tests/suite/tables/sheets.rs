//! CSV and TSV, in and out.

use precast::Rng;
use serde_json::{Value, json};

use super::{clean_pack, dumped, in_file, project, said, units};
use crate::support::{run, run_ok};

const CSV: &str = "id,stats.hp,stats.speed,flies,drops,fears,motto
Pike Guard,30,1.5,,pike|boots,Épéiste,\"Hold.\nThe line.\"
Épéiste,1200,,true,,,2031-01-02
";

#[test]
fn a_table_gives_one_pack_however_it_is_saved() {
    let german = CSV.replace(',', ";").replace("1.5", "1,5").replace("true", "WAHR");
    let (header, rows) = CSV.split_once('\n').unwrap();
    let forms = [
        CSV.into(),
        format!("\u{feff}{}", CSV.replace('\n', "\r\n").replace("true", "Yes")),
        CSV.trim_end().replace('\n', "\r"),
        format!("sep=;\n{}", german.replace("1200", "1\u{a0}200")),
        german.replace("1200", "1.200,00").replace("1,5", "150 %"),
        CSV.replace(',', "\t").replace("30", "+030.0").replace("1200", "1.2E3"),
        format!("Units, by hand\n,,\n\nid\n{}\n\n,,\n", CSV.replace("\nÉ", "\n \nÉ")),
        format!("Version,3\n\nUnits,Stats,,Body\n{}", CSV.replace("\nÉ", "\n# Elites,,\nÉ")),
        CSV.replace(header, "ID,Stats HP,stats_speed,Flies?,DROPS, Fears ,Motto"),
        CSV.replace(header, &format!("# why,{header}"))
            .replace("\nP", "\nnew,P")
            .replace("\nÉ", "\n#REF!,É")
            + "a note",
        CSV.replace("\nÉ", &format!("\n{header}\nÉ")),
        CSV.replace(',', ", ").replace(", \"", ",\"").replace('|', " | "),
        format!("{header}\n{}", rows.replace("\"\n", "\",\n").replace("02\n", "02,\n")),
        CSV.replace("pike|boots", r#""[""pike"", ""boots""]""#).replace("1200", "\"1,200.0\""),
    ];
    let wanted = clean_pack();
    for form in forms {
        let content = in_file("u.CSV", &form);
        assert_eq!(said(&content), [""; 0], "{form}");
        assert!(content.bytes() == wanted, "{form}");
    }
    let wide = format!("\u{feff}{}", CSV.replace(',', "\t"));
    assert!(
        in_file("u.tsv", Vec::from_iter(wide.encode_utf16().flat_map(u16::to_le_bytes))).bytes()
            == wanted
    );
}

#[test]
fn what_could_be_misread_is_refused_at_its_cell() {
    let two_ways = "could be read two ways: as thousands, or as a fraction";
    let above = "this looks like a record, but is above the header";
    let totals = "this row holds the totals of those above it";
    for (text, fault) in [
        (
            "id,stats.hp\n\n\"a\nb\"c,1",
            "3 spreadsheet this quote is closed in the middle of a cell".into(),
        ),
        ("id,motto\na,\"x\nb,y", "2 spreadsheet this quote is never closed".into()),
        (
            "id,motto,stats.hp\r\n\r\na,\"x\r\ny\",1\r\nb,,lots",
            "4 wrong-type cell C4: expected an integer, found the string `\"lots\"`".into(),
        ),
        ("id;stats.speed\na;1,200", format!("2 wrong-type cell B2: `1,200` {two_ways}")),
        ("id;stats.speed\na;1.200", format!("2 wrong-type cell B2: `1.200` {two_ways}")),
        ("id\tstats.speed\na\t1.200\nb\t0,5", format!("2 wrong-type cell B2: `1.200` {two_ways}")),
        ("id,stats.hp,fears\na,1.000,\nb,,a", format!("2 wrong-type cell B2: `1.000` {two_ways}")),
        (
            "id,stats.hp\na,1.23457E+11",
            "2 out-of-range cell B2: `1.23457E+11` has more digits than a spreadsheet keeps".into(),
        ),
        (
            "id,stats.speed,stats.hp\na,1,5,\nb,1,",
            "2 spreadsheet row 2: this row has 4 cells, and the header has 3".into(),
        ),
        ("id,,motto\na,x,\nb,y,", "2 unknown-field cell B2: this column has no header".into()),
        ("id,motto\na,#N/A", "2 spreadsheet cell B2: its formula has failed with `#N/A`".into()),
        (
            "id;motto\na;#BEZUG!",
            "2 spreadsheet cell B2: its formula has failed with `#BEZUG!`".into(),
        ),
        ("id;motto\na;#NV", "2 spreadsheet cell B2: its formula has failed with `#NV`".into()),
        (
            "id,motto\na,Err:502",
            "2 spreadsheet cell B2: its formula has failed with `Err:502`".into(),
        ),
        ("bean,3\nid,stats.hp\nwheat,4", format!("1 spreadsheet row 1: {above}")),
        ("bean,Grow\ncorn,Pop\nid,motto", format!("2 spreadsheet row 2: {above}")),
        (
            "id,stats.hp,stats.speed\na,1,2\nb,2,2\n# Total:,3,2",
            format!("4 spreadsheet row 4: {totals}"),
        ),
        ("id,drops\na,x||y", "2 wrong-type cell B2: an item of this list is empty".into()),
        ("id,stats.hq\na,1", "1 unknown-field cell B1: unknown field `stats.hq`".into()),
        (
            "id,stats,Stats.HP\na,,1",
            "1 duplicate-key cell C1: `Stats.HP` fills what another column does".into(),
        ),
        ("id,mtto\na,b\nid,motto\nc,d", "1 unknown-field cell B1: unknown field `mtto`".into()),
        ("id,flies\n,yes", "2 missing-field row 2: missing field `id`".into()),
        ("id,fears\nwolf,\nlamb,wolv", "3 unknown-reference cell B3: unknown unit `wolv`".into()),
        (" \n", "1 spreadsheet the sheet is empty".into()),
    ] {
        assert_eq!(said(&in_file("u.csv", text)), [fault], "{text}");
    }
    assert_eq!(
        said(&in_file("u.csv", b"id\n\xe9")),
        ["2 encoding this byte is not UTF-8; the file may be in a Windows code page"]
    );
}

#[test]
fn a_record_that_is_only_like_a_note_or_totals_is_kept() {
    let text = "id,stats.hp,motto\n# of kills,1,#ff0000\nb,2,#1!\nc,3,\ntotal,7,";
    assert_eq!(dumped(&in_file("u.csv", text).revision()).as_object().unwrap().len(), 4);
}

#[test]
fn a_sheet_that_is_read_in_pieces_has_its_stray_rows_refused_too() {
    let rows = String::from_iter((0..40_000).map(|it| format!("unit-{it},2\n")));
    for (text, fault) in [
        (format!("a,1\nid,stats.hp\n{rows}"), "above the header"),
        (format!("id,stats.hp\n{rows}Total,80000"), "holds the totals"),
    ] {
        let faults = said(&in_file("u.csv", text));
        assert!(faults.len() == 1 && faults[0].contains(fault), "{faults:?}");
    }
}

#[test]
fn a_point_is_a_fraction_where_the_sheet_shows_that_and_tabs_need_no_quotes() {
    for text in [
        "id,stats.speed\na,1.125",
        "id;stats.speed\na;1.125\nb;0.5",
        "id\tstats.speed\tmotto\na\t1.125\t\"Go\" he said",
    ] {
        assert_eq!(
            dumped(&in_file("u.csv", text).revision())["a"]["stats"]["speed"],
            1.125,
            "{text}"
        );
    }
    assert_eq!(
        dumped(&in_file("u.tsv", "id\tmotto\na\t\"Go\" he said").revision())["a"]["motto"],
        "\"Go\" he said"
    );
}

/// A table with no key, and a property of each sort.
fn every_type(file: &str) -> precast_tests::Content {
    let types = json!([
        { "id": "effect", "tag": "type", "variants": [
            { "id": "heal", "properties": [{ "id": "by", "type": "integer" }] },
            { "id": "say", "properties": [{ "id": "by", "type": "string" }] },
        ] },
        { "id": "spot", "properties": [{ "id": "at", "type": "vec2", "default": [0, 0] }, { "id": "name", "type": "string", "optional": true }] },
    ]);
    let list = |id, items| json!({ "id": id, "type": "list", "items": items, "default": [] });
    let properties = json!([
        { "id": "text", "type": "string", "optional": true },
        { "id": "=odd", "type": "string", "optional": true, "default": "usual" },
        { "id": "spot", "type": "record", "of": "spot", "default": { "name": "home" } },
        { "id": "effect", "type": "record", "of": "effect", "optional": true },
        { "id": "title", "type": "map", "items": { "type": "string" }, "default": {} },
        { "id": "big", "type": "integer", "bits": 64, "default": 0 },
        list("words", json!({ "type": "string" })),
        list("numbers", json!({ "type": "number", "bits": 64 })),
        list("path", json!({ "type": "vec2" })),
    ]);
    project(types, json!({ "properties": properties }), file.into())
}

#[test]
fn a_header_reaches_into_vectors_unions_and_maps() {
    let content = every_type("u.csv");
    content.write("u.csv", "effect.by,spot.at.y,Spot At X,effect.type,title.pt-BR,path\n7,2,1,say,Olá,\"[1,2]|[3,4]\"\n7,,,heal,,\n");
    let rows = dumped(&content.revision());
    let row = |number: &str| json!(["effect", "title", "path"].map(|key| &rows[number][key]));
    assert_eq!(
        row("0"),
        json!([{ "type": "say", "by": "7" }, { "pt-BR": "Olá" }, [[1, 2], [3, 4]]])
    );
    assert_eq!(row("1"), json!([{ "type": "heal", "by": 7 }, {}, []]));
    assert_eq!(rows["0"]["spot"]["at"], json!([1, 2]));
    let said = said(content.write("u.csv", "numbers,text\n\"1,2\""));
    assert_eq!(said, ["2 wrong-type cell A2: this could be one number or several"]);
}

#[test]
fn a_dumped_table_reads_back_the_same_and_runs_no_formula() {
    #[rustfmt::skip]
    const PIECES: [&str; 25] = [
        "", " ", "a", "é", "=", "+", "-", "@", "'", "\"", ",", ";", "|", "\n", "\r", "\t", "\u{202e}", "[", "1,5", "null", "#N/A",
        "# a", "text", "{\"$replace\": 1}", "[\"a\"]",
    ];
    let rng = &mut Rng::new(5);
    let text =
        |rng: &mut Rng| String::from_iter((0..rng.below(4)).map(|_| *rng.pick(&PIECES).unwrap()));
    let maybe = |rng: &mut Rng| if rng.chance(0.3) { Value::Null } else { text(rng).into() };
    let number = |rng: &mut Rng| *rng.pick(&[0.0, -1.125, 1e21, 1e-7, 120.5]).unwrap();
    let record = |_| {
        json!({
            "text": maybe(rng), "=odd": maybe(rng), "spot": { "at": [number(rng), 1], "name": maybe(rng) },
            "effect": rng.chance(0.5).then(|| json!({ "type": "say", "by": text(rng) })), "title": { text(rng): text(rng) },
            "big": rng.u64() as i64, "words": Vec::from_iter((0..rng.below(3)).map(|_| text(rng))),
            "numbers": Vec::from_iter((0..rng.below(3)).map(|_| number(rng))), "path": vec![[1, -2]; rng.below(3) as usize],
        })
    };
    let content = every_type("u.json");
    content.write("u.json", Value::from_iter((0..600).map(record)).to_string());
    let printed = run_ok(&content, "tool dump content --format csv").stdout;
    for cell in csv::ReaderBuilder::new()
        .has_headers(false)
        .from_reader(printed.as_bytes())
        .records()
        .flatten()
        .flat_map(|it| Vec::from_iter(it.iter().map(String::from)))
    {
        assert!(
            !cell.trim_start().starts_with(['=', '+', '-', '@']) || cell.parse::<f64>().is_ok(),
            "{cell}"
        );
    }
    let again = every_type("u.csv");
    again.write("u.csv", printed);
    assert_eq!(dumped(&again.revision()), dumped(&content.revision()));
    assert!(again.bytes() == content.bytes());
}

#[test]
fn a_dump_is_as_a_designer_would_write_it() {
    let content = in_file("u.csv", CSV);
    let printed = run_ok(&content, "tool dump content --format csv --table unit").stdout;
    assert_eq!(printed, CSV.replace("1.5,,", "1.5,false,").replace(",,true,,", ",1,true,[],"));
    for line in [
        "dump content --table unit",
        "dump content --format csv --table unti",
        "check content --format csv",
    ] {
        assert_eq!(run(&content, &format!("tool {line}")).status, 2, "{line}");
    }
}

#[test]
fn a_pattern_passes_over_lock_files_and_fmt_over_sheets() {
    let content = units("*.{csv,xlsx}");
    content.write("u.csv", CSV).write("~$u.xlsx", "lock").write(".~lock.u.csv#", "lock");
    assert!(content.bytes() == clean_pack());
    assert!(content.compiler().format().unwrap().1.iter().all(|it| it.name == "precast.json"));
    let content = units(json!({ "files": "u.csv", "sheet": "Units" }));
    assert_eq!(
        said(content.write("u.csv", CSV)),
        ["1 unknown-field this is for a workbook, which `u.csv` is not"]
    );
}

#[test]
fn a_file_that_is_read_in_pieces_keeps_its_rows_and_their_numbers() {
    let filler = "x".repeat(3000);
    let rows = |motto: &str| {
        String::from_iter((0..800).map(|n| format!("u{n},{n},u{},{motto}\r\n\r\n", 799 - n)))
    };
    for (cell, motto) in
        [(filler.clone(), filler.clone()), (format!("\"{filler}\nand\""), format!("{filler}\nand"))]
    {
        let content = in_file("u.csv", format!("id,stats.hp,fears,motto\r\n{}", rows(&cell)));
        let record = |n| json!({ "id": format!("u{n}"), "stats": { "hp": n }, "fears": format!("u{}", 799 - n), "motto": motto });
        assert!(
            content.bytes()
                == in_file("u.json", Value::from_iter((0..800).map(record)).to_string()).bytes()
        );
        content.edit("u.csv", "u790,790,", "u790,many,");
        content.edit("u.csv", "u300,300,", "u300,few,");
        let cells =
            Vec::from_iter(content.report().diagnostics.into_iter().map(|it| it.location.path));
        assert_eq!(cells, ["B602", "B1582"]);
        assert_eq!(
            said(content.edit("u.csv", "fears,", ","))
                .iter()
                .filter(|it| it.contains("no header"))
                .count(),
            1
        );
    }
}

#[test]
fn what_a_late_piece_shows_counts_for_the_whole_file() {
    let filler = "x".repeat(3000);
    let rows = String::from_iter((0..300).map(|n| format!("u{n},1.125,{filler}\n")));
    let content = in_file("u.csv", format!("id,stats.speed,motto\n{rows}"));
    let pack = content.bytes();
    // A quote inside a cell misleads the choice of cuts.
    content.edit("u.csv", "u3,1.125,x", "u3,1.125,5\"");
    assert!(content.bytes() != pack);
    content.edit("u.csv", "u290,1.125,", "u290,\"1,5\",");
    assert!(said(&content)[0].contains("could be read two ways"));
}
