//! Decodes the objects of a World record that are no entities: its settings and its static boxes.
//!
//! Each is marked by a component with that role. `precast.settings` and `precast.collision` are
//! built in, and can hold all that the level form can. A schema may have components of its own in
//! those roles.

use precast_core::catalog::Settings;
use precast_core::model::{Model, RecordShape};
use precast_core::pack::blobs::LevelBlob;
use precast_core::schema::Role;
use precast_core::schema::value::Value;

use super::geometry::Boxes;
use super::outline::{LevelOutline, RoleObject};
use super::{geometry, header};
use crate::decode::{BlobBuilder, Decoder, EntityIndex};
use crate::diagnostics::{Code, Fault, Source, Span, quoted};
use crate::source::conventions::{COLLISION, LevelNaming, SETTINGS, role_of};
use crate::source::{Document, Extent, Node, Reader, Tree, canonical};

pub(super) const BUILT_IN: [&str; 2] = [SETTINGS, COLLISION];
pub(crate) const SETTINGS_KEYS: [&str; 7] =
    ["id", "seed", "mode", "preload", "bounds", "camera", "grids"];
pub(crate) const COLLISION_KEYS: [&str; 3] = ["shape", "center", "half_extent"];

/// The level id of a World record, and where it is written. It is in the settings, or else comes
/// from the file's name.
pub(super) fn level_id(document: &Document, model: &Model) -> (String, Span) {
    let source = &document.source;
    let mut tree = Tree::default();
    let roles =
        model.components().iter().filter(|component| component.role == Some(Role::Settings));
    let ids = Vec::from_iter(roles.map(|component| &*component.record.name.id).chain([SETTINGS]));
    // Searching the text for the component's id saves tokenising every object twice.
    let may_be = |object: &Node<'_>| {
        ids.iter()
            .chain(&["\\u"])
            .any(|id| memchr::memmem::find(object.raw().as_bytes(), id.as_bytes()).is_some())
    };
    for object in document.root().items_at("entities").filter(may_be) {
        let components = tree.read(&source.text, object.span(), Extent::depth(3)).get("components");
        let Some((id, settings)) = ids.iter().find_map(|&id| Some((id, components?.get(id)?)))
        else {
            continue;
        };
        let default = || {
            let record = &model.components()[model.component(id)?].record;
            record.fields[record.field("id")?].default.as_ref()?.as_str().map(str::to_owned)
        };
        let named = settings.get("id").map_or_else(
            || default().zip(Some(settings.span())),
            |id| Some((id.string()?.into_owned(), id.span())),
        );
        if let Some(named) = named.filter(|named| !named.0.is_empty()) {
            return named;
        }
        break;
    }
    let of_file = || LevelNaming::default().id_of_file(&source.name);
    (document.file_id.clone().unwrap_or_else(of_file), document.root().span().first_byte())
}

/// Fills in all of a level except its entities.
pub(super) fn decode(
    outline: &LevelOutline<'_>,
    entity_index: &EntityIndex,
    decoder: &mut Decoder<'_, '_>,
    level: &mut LevelBlob,
) -> (Settings, Boxes) {
    let mut tree = Tree::default();
    let source = decoder.reader.source;
    let mut first_settings = None;
    let mut settings = Settings::DEFAULT;
    let mut boxes = Boxes::default();
    for &RoleObject { span, role } in &outline.role_objects {
        let object = tree.read(&source.text, span, Extent::ALL);
        let id = object.get(outline.format.id_key()).unwrap_or(object);
        let label = id.string().unwrap_or_default();
        boxes.claim(&label, id.span(), entity_index, outline, &mut decoder.reader);
        if role == Role::Settings && *first_settings.get_or_insert(id.span()) != id.span() {
            let first = source.place(first_settings.unwrap_or_default());
            decoder.reader.report(id.span(), |place| {
                Fault::new(Code::DuplicateId, place, "a second object has the level's settings")
                    .help("keep one of them")
                    .related(first, "this is the first")
            });
        }
        let Some(own) = own_component(object, role, decoder) else { continue };
        let read = |node: Node<'_>, decoder: &mut Decoder<'_, '_>| match role {
            Role::Settings => settings = read_settings(node, decoder, level),
            _ => {
                let [shape, center, half_extent] =
                    decoder.reader.fields(node, COLLISION_KEYS, COLLISION_KEYS.len());
                let solid = geometry::static_box(shape, center, half_extent, &mut decoder.reader);
                boxes.add(&label, solid);
            }
        };
        as_built_in(own, object, decoder, read);
    }
    (settings, boxes)
}

fn read_settings(node: Node<'_>, decoder: &mut Decoder<'_, '_>, level: &mut LevelBlob) -> Settings {
    let [id, seed, mode, preload, bounds, camera, grids] =
        decoder.reader.fields(node, SETTINGS_KEYS, 0);
    id.and_then(|id| decoder.reader.key(id));
    header::read([seed, mode, preload, grids], decoder, level);
    let reader = &mut decoder.reader;
    let bounds = bounds.and_then(|node| geometry::bounds(node, reader));
    let camera = camera.and_then(|node| geometry::camera(node, reader));
    Settings {
        bounds: bounds.unwrap_or(Settings::DEFAULT.bounds),
        camera: camera.unwrap_or(Settings::DEFAULT.camera),
    }
}

/// Checks each of an object's components, and returns the one with its role unless any has a fault.
/// The others may only be the transform and required components, which an editor gives every
/// object.
fn own_component<'n>(
    object: Node<'n>,
    role: Role,
    decoder: &mut Decoder<'_, '_>,
) -> Option<Node<'n>> {
    let scope = decoder.scope;
    let model = decoder.scope.model;
    let mark = decoder.reader.faults.mark();
    let mut own = None;
    for (id, node) in decoder.reader.entries(object.get("components")?) {
        let component = model.component(&id).map(|at| &model.components()[at]);
        let component = component.filter(|component| !component.runtime);
        let is_own = own.is_none() && role_of(model, &id) == Some(role);
        own = own.or(is_own.then_some(node));
        let is_common = component.is_some_and(|it| it.required || it.role == Some(Role::Transform));
        if !is_own && !is_common {
            let message = format!("this object is no entity, so it cannot have {}", quoted(&id));
            let help = "move that component to an object of its own";
            decoder.reader.error(node.key().span(), Code::UnknownField, &message, help);
        } else if let Some(component) = component {
            // The component is decoded only to check it, so its bytes are thrown away.
            let reader = Reader::new(decoder.reader.source, decoder.reader.faults);
            let mut unused = BlobBuilder::new(scope, 0);
            Decoder::new(reader, decoder.entity_index, &mut unused)
                .check_component(component, node);
            decoder.blob.absorb(&unused);
            decoder.blob.spend(component.record.size)?;
            decoder.blob.link_spans.extend(unused.link_spans);
        }
    }
    own.filter(|_| decoder.reader.faults.mark() == mark)
}

/// Calls `read` on a role's component. A schema's own component is first rewritten with the
/// built-in one's keys, and faults in the rewritten text are reported at the component.
fn as_built_in(
    node: Node<'_>,
    object: Node<'_>,
    decoder: &mut Decoder<'_, '_>,
    read: impl FnOnce(Node<'_>, &mut Decoder<'_, '_>),
) {
    let model = decoder.scope.model;
    let id = node.key().string().unwrap_or_default();
    let Some(component) = model.component(&id).filter(|_| !BUILT_IN.contains(&&*id)) else {
        return read(node, decoder);
    };
    let component = &model.components()[component];
    let transform = model.transform().map(|at| &model.components()[at].record);
    let own = filled(&component.record, Some(node), &mut decoder.reader);
    let placed = transform.map(|record| {
        let written = object.get("components").and_then(|all| all.get(&record.name.id));
        filled(record, written, &mut decoder.reader)
    });
    let words = if component.role == Some(Role::Settings) {
        as_built_in_settings(&own)
    } else {
        as_built_in_collision(&own, &placed.unwrap_or_default())
    };

    let source = Source::new("", canonical(&words));
    let mut tree = Tree::default();
    let mut faults = decoder.reader.faults.fork();
    let mut blob = BlobBuilder::new(decoder.scope, 0);
    let translated = tree.read(&source.text, Span::default(), Extent::ALL);
    read(translated, &mut Decoder::new(Reader::new(&source, &mut faults), None, &mut blob));
    decoder.reader.faults.merge(faults.moved_to(&decoder.reader.source.place(node.key().span())));
}

/// A component's fields, with defaults for those left out.
fn filled(record: &RecordShape, node: Option<Node<'_>>, reader: &mut Reader<'_>) -> Value {
    let fields = record.fields.iter().filter_map(|field| {
        let written =
            node.and_then(|node| node.get(&field.name.id)).map(|value| reader.value(value));
        Some((&field.name.id, written.or_else(|| field.default.clone())?))
    });
    Value::object(fields.filter(|(_, value)| *value != Value::Null && value.as_str() != Some("")))
}

/// The value at the first of `paths` that exists. A vector may also be written as two numbers, such
/// as `center_x` and `center_y`.
fn first_of(value: &Value, paths: &[&str]) -> Option<Value> {
    let at = |path: &str| path.split('.').try_fold(value, Value::get).cloned();
    paths.iter().find_map(|path| {
        at(path).or_else(|| {
            Some(Value::List(vec![at(&format!("{path}_x"))?, at(&format!("{path}_y"))?]))
        })
    })
}

fn present<const N: usize>(members: [(&str, Option<Value>); N]) -> Value {
    Value::object(members.into_iter().filter_map(|(key, value)| Some((key, value?))))
}

fn as_built_in_settings(own: &Value) -> Value {
    let Settings { bounds, camera } = Settings::DEFAULT;
    let or = |paths: &[&str], default: Value| Some(first_of(own, paths).unwrap_or(default));
    let bounds = present([
        ("min", or(&["bounds.min", "settings.bounds.min", "bounds_min", "min"], bounds.min.into())),
        ("max", or(&["bounds.max", "settings.bounds.max", "bounds_max", "max"], bounds.max.into())),
    ]);
    let center = ["camera.center", "settings.camera.center", "camera_center", "center"];
    let extent = [
        "camera.vertical_extent",
        "settings.camera.vertical_extent",
        "camera_vertical_extent",
        "vertical_extent",
    ];
    let camera = present([
        ("center", or(&center, camera.center.into())),
        ("vertical_extent", or(&extent, camera.vertical_extent.into())),
    ]);
    let [id, seed, mode, preload, grids] =
        ["id", "seed", "mode", "preload", "grids"].map(|key| (key, own.get(key).cloned()));
    present([id, seed, mode, preload, grids, ("bounds", Some(bounds)), ("camera", Some(camera))])
}

fn as_built_in_collision(own: &Value, transform: &Value) -> Value {
    let loose =
        || Some(Value::List(vec![transform.get("x")?.clone(), transform.get("y")?.clone()]));
    let center =
        first_of(own, &["center"]).or_else(|| first_of(transform, &["position"])).or_else(loose);
    let flat = |value| {
        if let Value::List(lanes) = value { Value::list(lanes.into_iter().take(2)) } else { value }
    };
    let shape = own.get("shape").cloned().unwrap_or("box".into());
    present([
        ("shape", Some(shape)),
        ("center", center.map(flat)),
        ("half_extent", first_of(own, &["half_extent"]).map(flat)),
    ])
}
