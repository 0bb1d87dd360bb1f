//! `precast init`: writes a project file and a schema that fit some editor files, and some files of data.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use precast_core::model::Model;
use precast_core::schema::Schema;
use precast_core::schema::value::Value;

use super::data::DataTables;
use super::editors::infer::schema::schema;
use super::editors::infer::{InferredTypes, is_static_box};
use super::editors::names::key_of;
use super::editors::scene::Scene;
use super::editors::{static_box, tiled};
use super::file::{File, NamedFile, read_json};
use super::format::FileFormat;
use super::importer::Importer;
use super::sheets::{SheetFormat, Spreadsheet};
use crate::diagnostics::{Code, Fault, Faults, Place, quoted};
use crate::source::conventions::{LEVEL_TABLE, LevelNaming, PROJECT_FILE, split_name};
use crate::source::{Document, Rewrite, Root, TileData, canonical};

const SCHEMA_FILE: &str = "schema.json";

/// A project or a map that `init` was given.
struct Listed {
    name: String,
    format: FileFormat,
    /// The project finds the map through its world.
    is_in_world: bool,
    /// The file's levels, with the ids that they have before any prefix or `level_root` applies.
    scenes: Vec<Scene>,
}

/// The new `schema.json` and `precast.json` for the files `names`. `earlier` has the naming of each
/// file that an existing project lists.
pub(crate) fn init(
    root: &Root<'_>,
    names: &[String],
    earlier: &BTreeMap<String, LevelNaming>,
    faults: &mut Faults,
) -> Vec<Rewrite> {
    let mut inferred = InferredTypes::default();
    let mut data = Vec::new();
    let Some((listed, tiled_project)) = read(root, names, &mut inferred, &mut data, faults) else {
        return Vec::new();
    };
    let namings = namings(&listed, earlier);
    let start = listed.iter().zip(&namings).flat_map(|(file, naming)| file.ids(naming)).next();
    let levels = listed.iter().zip(&namings).filter_map(|(file, naming)| match &*naming.prefix {
        "" => (!file.is_in_world).then(|| (&file.name).into()),
        prefix => Some(Value::object([("files", (&file.name).into()), ("prefix", prefix.into())])),
    });
    let level_root = namings.first().and_then(|naming| naming.root.as_deref());
    let folder = root.path("");
    let id = key_of(&folder.file_name().unwrap_or_default().to_string_lossy());
    let has_editors = !listed.is_empty() || tiled_project.is_some();
    let mut members = vec![
        ("version", 1.into()),
        ("id", (&id).into()),
        ("schema", SCHEMA_FILE.into()),
        ("start", start.as_ref().into()),
        ("levels", has_editors.then(|| Value::List(levels.collect())).into()),
        ("level_root", level_root.map(|name| if name.is_empty() { "." } else { name }).into()),
        ("tiled_project", tiled_project.into()),
    ];
    inferred.observe(&Vec::from_iter(listed.into_iter().flat_map(|file| file.scenes)));
    let schema =
        if has_editors { schema(id, inferred) } else { Schema { id, ..Schema::default() } };
    let (schema, tables) = add_tables(&schema, has_editors, &data, root, faults);
    members.push(("definitions", (!tables.is_empty()).then_some(Value::Object(tables)).into()));
    let project = Value::object(members.into_iter().filter(|(_, value)| *value != Value::Null));
    let rewrite = |(name, value): (&str, Value)| {
        let path = root.destination(name, &Place::of_file(name), faults)?;
        Some(Rewrite { name: name.into(), path, text: canonical(&value) })
    };
    let files = [(SCHEMA_FILE, schema), (PROJECT_FILE, project)];
    let rewrites = Vec::from_iter(files.into_iter().filter_map(rewrite));
    if faults.has_errors() { Vec::new() } else { rewrites }
}

/// A file that holds tables.
enum Data {
    Json(Document),
    Sheets(NamedFile, SheetFormat),
}

/// The schema with a table for each file or sheet, and what the project lists under `definitions`.
fn add_tables(
    schema: &Schema,
    has_levels: bool,
    files: &[Data],
    root: &Root<'_>,
    faults: &mut Faults,
) -> (Value, Vec<(String, Value)>) {
    let types = schema.types.iter().map(|named| named.record.name.id.clone());
    let mut tables = DataTables::new(types.chain(has_levels.then(|| LEVEL_TABLE.into())));
    let mut sheets = Vec::new();
    for file in files {
        match file {
            Data::Json(document) => tables.add_json(document, faults),
            Data::Sheets(file, format) => {
                let Ok(mut book) = Spreadsheet::open((root, root.gauge), file, *format, faults)
                else {
                    continue;
                };
                let found = book.untyped(faults);
                let has_several = found.len() > 1;
                let add = |(sheet, document): (Option<String>, _)| {
                    let sheet = sheet.filter(|_| has_several);
                    (tables.add_sheet(&file.name, sheet.as_deref(), &document, faults), sheet)
                };
                sheets.push((Vec::from_iter(found.into_iter().map(add)), book, file));
            }
        }
    }
    let mut written = schema.to_value();
    if let Value::Object(members) = &mut written {
        tables.extend(members);
    }
    // What no schema can mend, such as a column with no header, is found before anything is written.
    match Schema::from_value(&written).and_then(Model::new).map(Arc::new) {
        Ok(model) => {
            for (ids, mut book, file) in sheets {
                for (table, sheet) in
                    ids.iter().filter_map(|(id, sheet)| Some((model.table(id)?, sheet)))
                {
                    _ = book.table((&model, table), sheet.as_deref(), &file.place, faults);
                }
            }
        }
        Err(findings) if !files.is_empty() && !faults.has_errors() => faults.error(|| {
            let message = format!("no schema can hold these files: {}", findings[0].message);
            Fault::new(Code::InvalidSchema, Place::of_file(SCHEMA_FILE), message)
        }),
        Err(_) => {}
    }
    (written, tables.listed)
}

/// The files that hold levels, and the Tiled project if exactly one is among `names`. The rest go to `data`.
fn read<'a>(
    root: &Root<'_>,
    names: &'a [String],
    inferred: &mut InferredTypes,
    data: &mut Vec<Data>,
    faults: &mut Faults,
) -> Option<(Vec<Listed>, Option<&'a str>)> {
    // A pattern in the shell finds what an earlier run has written, too.
    let mut seen = BTreeSet::from([PROJECT_FILE, SCHEMA_FILE].map(String::from));
    let mut files = Vec::new();
    let mut projects = Vec::new();
    for name in names.iter().filter(|name| seen.insert((*name).clone())) {
        let named = NamedFile::alone(name);
        let file = match FileFormat::of_name(name) {
            FileFormat::Sheet(format) => {
                data.push(Data::Sheets(named, format));
                continue;
            }
            format @ FileFormat::Foreign(..) => Err(format.refuse(name, "data", faults)),
            FileFormat::Json => read_json(root, &named, 1, faults).map(File::Json),
            _ => File::read(root, &named, 1, faults),
        };
        let Ok(file) = file else { continue };
        match (FileFormat::of(&file), file) {
            (FileFormat::TiledProject, _) => projects.push(name.as_str()),
            (FileFormat::Json, File::Json(document)) => data.push(Data::Json(document)),
            (format, file) => files.push((name.clone(), format, file)),
        }
    }
    let project = projects.first().copied().filter(|_| projects.len() == 1);
    let importer = Importer::new(root, None, None, project.map(NamedFile::alone));
    let mut found = faults.fork();
    if let Some(project) = project.filter(|_| files.is_empty()) {
        tiled::declare(project, &importer.build, &importer.tiled_projects, inferred, &mut found);
    }
    let mut worlds = Vec::new();
    let mut in_worlds = BTreeSet::new();
    for (name, ..) in
        files.extract_if(.., |(_, format, _)| *format == FileFormat::TiledWorld).collect::<Vec<_>>()
    {
        let maps = importer.world(&NamedFile::alone(&name), &mut found).unwrap_or_default();
        for map in maps.into_iter().filter(|map| seen.insert(map.file.name.clone())) {
            let file = File::read(root, &map.file, 1, &mut found);
            in_worlds.insert(map.file.name.clone());
            files.extend(file.ok().map(|file| (map.file.name, FileFormat::of(&file), file)));
        }
        let format = FileFormat::TiledWorld;
        worlds.push(Listed { name, format, is_in_world: false, scenes: Vec::new() });
    }
    let mut listed = Vec::new();
    for (name, format, file) in files {
        let scenes =
            importer.scenes(format, file, &LevelNaming::default(), Some(inferred), &mut found);
        let mut scenes = scenes.unwrap_or_default();
        for scene in &mut scenes {
            scene.tile_data = TileData::default();
            check_boxes(scene, &mut found);
        }
        listed.push(Listed { is_in_world: in_worlds.contains(&name), name, format, scenes });
    }
    listed.extend(worlds);
    importer.finish(found, faults)?;
    Some((listed, project))
}

/// Refuses the static boxes that no schema would make right.
fn check_boxes(scene: &Scene, faults: &mut Faults) {
    for object in scene.objects.iter().filter(|object| is_static_box(&object.class.text)) {
        if let Err(fault) = static_box::of(object) {
            let mut own = faults.fork();
            own.error(|| *fault);
            let title = format!("level {}: {}", quoted(&scene.id.text), object.title);
            faults.merge(own.prefixed(&title));
        }
    }
}

impl Listed {
    fn ids(&self, naming: &LevelNaming) -> Vec<String> {
        let id = |scene: &Scene| match self.format {
            FileFormat::LdtkProject => key_of(&format!("{}{}", naming.prefix, scene.id.text)),
            _ => key_of(&naming.id_of_file(&self.name)),
        };
        self.scenes.iter().map(id).collect()
    }
}

/// A naming for each file, under which no two levels share an id. Ids that work already stay.
fn namings(listed: &[Listed], earlier: &BTreeMap<String, LevelNaming>) -> Vec<LevelNaming> {
    let mut taken = BTreeSet::new();
    let mut kept =
        listed.iter().filter_map(|file| Some(file.ids(earlier.get(&file.name)?))).flatten();
    let keeps_earlier = kept.all(|id| taken.insert(id)) && !taken.is_empty();
    let root = match earlier.values().next().filter(|_| keeps_earlier) {
        Some(naming) => naming.root.clone(),
        None => {
            taken.clear();
            Some(common_folder(listed))
        }
    };
    let name = |file: &Listed| {
        if let Some(naming) = earlier.get(&file.name).filter(|_| keeps_earlier) {
            return naming.clone();
        }
        let path = key_of(&file.name.replace('/', "."));
        let numbered = (2..).map(|number| format!("{path:.50}-{number}."));
        let prefixes = [String::new(), format!("{path:.63}.")].into_iter().chain(numbered);
        let mut namings = prefixes.map(|prefix| LevelNaming { root: root.clone(), prefix });
        let is_free = |naming: &LevelNaming| file.ids(naming).iter().all(|id| !taken.contains(id));
        let naming = namings.find(is_free).unwrap_or_default();
        taken.extend(file.ids(&naming));
        naming
    };
    listed.iter().map(name).collect()
}

/// The deepest folder that holds all the files.
fn common_folder(listed: &[Listed]) -> String {
    let mut folder = listed.first().map_or("", |file| split_name(&file.name).0);
    while !listed.iter().all(|file| file.name.starts_with(folder)) {
        folder = split_name(folder.trim_end_matches('/')).0;
    }
    folder.trim_end_matches('/').into()
}
