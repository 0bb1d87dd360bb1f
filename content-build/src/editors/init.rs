//! A project file and a schema for some editor files.

use std::collections::{BTreeMap, BTreeSet};

use precast_core::schema::value::Value;
use precast_core::schema::{
    ComponentSchema, Count, KindSchema, Name, Property, Range, RecordSchema, Role, Schema,
    TableSchema, Type, TypeSchema, Vector,
};

use super::reading::Reading;
use super::sketch::{FLAGS, FORMS, SHAPE, Sketch, TILE, find, key_of};
use super::vocabulary::{
    Owner, Vocabulary, choice, integer, is_static_box, list, named, number, text,
};
use super::{Format, Import, static_box};
use crate::conventions::{Naming, PROJECT_FILE, split_name};
use crate::diagnostics::{Code, Fault, Faults, quoted};
use crate::json::canonical;
use crate::source::{Drawn, Root};
use crate::text::{Place, Rewrite, Source, Span};

const SCHEMA_FILE: &str = "schema.json";

/// A project or a map that `init` was given.
struct Listed<'a> {
    name: &'a str,
    format: Format,
    /// Their ids are those that LDtk gives, and are not yet a map's.
    sketches: Vec<Sketch>,
}

fn whole(name: &str) -> Place {
    Source::new(name, String::new()).place(Span::default())
}

/// `earlier` has the naming of each file that the project there lists already.
pub(crate) fn init(
    root: &Root<'_>,
    names: &[String],
    earlier: &BTreeMap<String, Naming>,
    faults: &mut Faults,
) -> Vec<Rewrite> {
    let mut vocabulary = Vocabulary::default();
    let Some((listed, tiled_project)) = read(root, names, &mut vocabulary, faults) else {
        return Vec::new();
    };
    let namings = namings(&listed, earlier);
    let start = listed.iter().zip(&namings).flat_map(|(file, naming)| file.ids(naming)).next();
    let levels = listed.iter().zip(&namings).map(|(file, naming)| match &*naming.prefix {
        "" => file.name.into(),
        prefix => Value::object([("files", file.name.into()), ("prefix", prefix.into())]),
    });
    let level_root = namings.first().and_then(|naming| naming.root.as_deref());
    let folder = root.path("");
    let id = key_of(&folder.file_name().unwrap_or_default().to_string_lossy());
    let members = [
        ("version", 1.into()),
        ("id", (&id).into()),
        ("schema", SCHEMA_FILE.into()),
        ("start", start.as_ref().into()),
        ("levels", Value::List(levels.collect())),
        ("level_root", level_root.map(|name| if name.is_empty() { "." } else { name }).into()),
        ("tiled_project", tiled_project.into()),
    ];
    let project = Value::object(members.into_iter().filter(|(_, value)| *value != Value::Null));
    vocabulary.observe(&Vec::from_iter(listed.into_iter().flat_map(|file| file.sketches)));
    if let Some(place) = vocabulary.misfit.take() {
        let message = "this item is of another sort than the rest in lists of its name";
        faults.error(|| {
            Fault::new(Code::WrongType, place, message)
                .help("a schema's list has items of one type; move this to a list of its own")
        });
    }
    let rewrite = |(name, value): (&str, Value)| {
        Some(Rewrite {
            name: name.into(),
            path: root.destination(name, &whole(name), faults)?,
            text: canonical(&value),
        })
    };
    let rewrites = Vec::from_iter(
        [(SCHEMA_FILE, schema(id, vocabulary).to_value()), (PROJECT_FILE, project)]
            .into_iter()
            .filter_map(rewrite),
    );
    if faults.has_errors() { Vec::new() } else { rewrites }
}

/// The files that hold levels, and the Tiled project if exactly one is among `names`.
fn read<'a>(
    root: &Root<'_>,
    names: &'a [String],
    vocabulary: &mut Vocabulary,
    faults: &mut Faults,
) -> Option<(Vec<Listed<'a>>, Option<&'a str>)> {
    let mut seen = BTreeSet::new();
    let mut files = Vec::new();
    let mut projects = Vec::new();
    for name in names.iter().filter(|name| seen.insert(*name)) {
        let Ok(file) = root.file(name, &whole(name), 1, faults) else { continue };
        match Format::of(&file) {
            Some(Format::TiledProject) => projects.push(name.as_str()),
            Some(format) => files.push((name, format, file)),
            None => faults.error(|| {
                Fault::new(
                    Code::EditorFile,
                    whole(name),
                    "this is neither an LDtk project nor a Tiled map",
                )
            }),
        }
    }
    let project = projects.first().copied().filter(|_| projects.len() == 1);
    let import = Import::new(root, None, project.map(|name| (name.into(), whole(name))));
    let mut found = faults.sibling();
    if let Some(project) = project.filter(|_| files.is_empty()) {
        super::tiled::declare(project, &import, vocabulary, &mut found);
    }
    let mut listed = Vec::new();
    for (name, format, file) in files {
        let sketches = Reading::new(&import, &found)
            .read(file, &mut found, |top| format.read(top, &Naming::default(), Some(vocabulary)));
        let mut sketches = sketches.unwrap_or_default();
        for sketch in &mut sketches {
            sketch.drawn = Drawn::default();
            check_boxes(sketch, &mut found);
        }
        listed.push(Listed { name, format, sketches });
    }
    import.finish(found, faults)?;
    Some((listed, project))
}

/// Refuses the static boxes that no schema would make right.
fn check_boxes(sketch: &Sketch, faults: &mut Faults) {
    for object in sketch.objects.iter().filter(|object| is_static_box(&object.class.text)) {
        if let Err(fault) = static_box::of(object) {
            let mut own = faults.sibling();
            own.error(|| *fault);
            faults.merge(own.prefixed(&format!(
                "level {}: {}",
                quoted(&sketch.id.text),
                object.title
            )));
        }
    }
}

impl Listed<'_> {
    fn ids(&self, naming: &Naming) -> Vec<String> {
        let id = |sketch: &Sketch| match self.format {
            Format::Ldtk => key_of(&format!("{}{}", naming.prefix, sketch.id.text)),
            _ => key_of(&naming.id_of_file(self.name)),
        };
        self.sketches.iter().map(id).collect()
    }
}

/// A naming for each file, under which no two levels share an id. Ids that work already stay.
fn namings(listed: &[Listed<'_>], earlier: &BTreeMap<String, Naming>) -> Vec<Naming> {
    let mut taken = BTreeSet::new();
    let mut kept =
        listed.iter().filter_map(|file| Some(file.ids(earlier.get(file.name)?))).flatten();
    let keeps_earlier = kept.all(|id| taken.insert(id)) && !taken.is_empty();
    let root = match earlier.values().next().filter(|_| keeps_earlier) {
        Some(naming) => naming.root.clone(),
        None => {
            taken.clear();
            Some(common_folder(listed))
        }
    };
    let name = |file: &Listed<'_>| {
        if let Some(naming) = earlier.get(file.name).filter(|_| keeps_earlier) {
            return naming.clone();
        }
        let path = key_of(&file.name.replace('/', "."));
        let numbered = (2..).map(|number| format!("{path:.50}-{number}."));
        let prefixes = [String::new(), format!("{path:.63}.")].into_iter().chain(numbered);
        let mut namings = prefixes.map(|prefix| Naming { root: root.clone(), prefix });
        let is_free = |naming: &Naming| file.ids(naming).iter().all(|id| !taken.contains(id));
        let naming = namings.find(is_free).unwrap_or_default();
        taken.extend(file.ids(&naming));
        naming
    };
    listed.iter().map(name).collect()
}

/// The deepest folder that holds all the files.
fn common_folder(listed: &[Listed<'_>]) -> String {
    let mut folder = listed.first().map_or("", |file| split_name(file.name).0);
    while !listed.iter().all(|file| file.name.starts_with(folder)) {
        folder = split_name(folder.trim_end_matches('/')).0;
    }
    folder.trim_end_matches('/').into()
}

fn schema(id: String, vocabulary: Vocabulary) -> Schema {
    let has_tiles = vocabulary.has_tiles;
    let has_shapes = vocabulary.has_shapes;
    let records = vocabulary.into_records();
    let vec2 = || Type::Vector { sort: Vector::Vec2, range: Range::default() };
    let component = |id: &str, help: &str, properties: Vec<Property>| ComponentSchema {
        record: RecordSchema::new(Name::new(id, help), properties),
        sparse: true,
        ..ComponentSchema::default()
    };
    let transform = if records.contains_key(&Owner::class("transform")) {
        "editor.transform"
    } else {
        "transform"
    };
    let place = vec![named("position", vec2()), named("rotation", number()), named("size", vec2())];
    let mut schema = Schema { id, ..Schema::default() };
    schema.components.push(ComponentSchema {
        role: Some(Role::Transform),
        sparse: false,
        ..component(transform, "Its middle, its anticlockwise turn and its size.", place)
    });
    if has_tiles {
        let properties = [named("tileset", text()), named("id", integer(32, false))]
            .into_iter()
            .chain(FLAGS.map(|flag| named(flag, Type::Boolean)));
        schema.components.push(component(TILE, "The tile that it shows.", properties.collect()));
    }
    if has_shapes {
        let properties = vec![
            named("form", choice(&FORMS.map(Into::into))),
            named("points", list(vec2().into(), Count::default())),
            named("text", text()),
        ];
        schema.components.push(component(
            SHAPE,
            "Its outline, if that is no rectangle.",
            properties,
        ));
    }
    for (owner, mut record) in records {
        match owner {
            Owner::Class(id) => {
                let own = (!record.properties.is_empty()).then(|| id.clone());
                schema.kinds.push(KindSchema {
                    name: record.name.clone(),
                    components: [transform.into()].into_iter().chain(own.clone()).collect(),
                });
                schema
                    .components
                    .extend(own.map(|_| ComponentSchema { record, ..ComponentSchema::default() }));
            }
            Owner::Type(_) => schema.types.push(TypeSchema { record, ..TypeSchema::default() }),
            Owner::Level if record.properties.is_empty() => {}
            Owner::Level => {
                let is_free = |key: &&str| {
                    find(key, record.properties.iter().map(|property| &*property.name.id)).is_none()
                };
                let key = ["id", "level_id"].into_iter().find(is_free).unwrap_or("precast.level");
                record.properties.insert(0, named(key, text()));
                schema.definitions.push(TableSchema {
                    record,
                    key: key.into(),
                    ..TableSchema::default()
                });
            }
        }
    }
    schema
}
