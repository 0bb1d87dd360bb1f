//! A level's bounds, camera and static boxes.

use bytemuck::Pod;
use foldhash::HashMap;
use precast_core::catalog::{Bounds, Camera, Settings, StaticBox};
use precast_core::model::Floats;
use precast_core::pack::blobs::Names;
use precast_core::schema::Range;

use super::outline::LevelOutline;
use crate::decode::{EntityIndex, Noun, choice, duplicate, floats, text_order};
use crate::diagnostics::{Code, Fault, Span};
use crate::source::{Extent, Node, Reader, Tree};

/// The range of a level's positions, or of its sizes if `positive`. It is small enough that no sum
/// of them overflows.
pub(crate) fn measures(lanes: usize, positive: bool) -> Floats {
    const FARTHEST: i32 = 1_000_000_000;
    let above = positive.then(|| 0.into());
    let min = (!positive).then(|| (-FARTHEST).into());
    Floats::new(lanes, 32, &Range { above, min, max: Some(FARTHEST.into()), ..Range::default() })
}

/// Reads an `f32` or a vector of them.
pub(super) fn numbers<T: Pod>(
    node: Option<Node<'_>>,
    positive: bool,
    reader: &mut Reader<'_>,
) -> Option<T> {
    let lanes = floats(reader, &measures(size_of::<T>() / 4, positive), node?)?.map(|it| it as f32);
    Some(bytemuck::pod_read_unaligned(&bytemuck::bytes_of(&lanes)[..size_of::<T>()]))
}

pub(super) fn settings(node: Option<Node<'_>>, reader: &mut Reader<'_>) -> Settings {
    let Some(node) = node else { return Settings::default() };
    let mut tree = Tree::default();
    let source = reader.source;
    let [bounds, camera] =
        reader.fields(tree.read(&source.text, node.span(), Extent::ALL), ["bounds", "camera"], 2);
    Settings {
        bounds: bounds.and_then(|node| self::bounds(node, reader)).unwrap_or_default(),
        camera: camera.and_then(|node| self::camera(node, reader)).unwrap_or_default(),
    }
}

pub(super) fn bounds(node: Node<'_>, reader: &mut Reader<'_>) -> Option<Bounds> {
    let corners = reader.fields(node, ["min", "max"], 2);
    let [min, max] = corners.map(|corner| numbers(corner, false, reader));
    let bounds = Bounds { min: min?, max: max? };
    let source = reader.source;
    for (axis, (low, high)) in corners[0]?.items().zip(corners[1]?.items()).enumerate() {
        if bounds.min[axis] >= bounds.max[axis] {
            reader.report(high.span(), |place| {
                let message = format!("the bounds have no {}", ["width", "height"][axis]);
                Fault::new(Code::OutOfRange, place, message)
                    .help(format!("`max` must be above `min`, which is {} here", bounds.min[axis]))
                    .related(source.place(low.span()), "the minimum is here")
            });
        }
    }
    Some(bounds)
}

pub(super) fn camera(node: Node<'_>, reader: &mut Reader<'_>) -> Option<Camera> {
    let [center, extent] = reader.fields(node, ["center", "vertical_extent"], 2);
    let center = numbers(center, false, reader);
    let extent = numbers(extent, true, reader);
    Some(Camera::new(center?, extent?))
}

pub(super) fn static_box(
    shape: Option<Node<'_>>,
    center: Option<Node<'_>>,
    half_extent: Option<Node<'_>>,
    reader: &mut Reader<'_>,
) -> StaticBox {
    shape.and_then(|shape| choice(reader, ["box"].into_iter(), shape));
    let center = numbers(center, false, reader);
    let half_extent = numbers(half_extent, true, reader);
    StaticBox { center: center.unwrap_or_default(), half_extent: half_extent.unwrap_or_default() }
}

/// A level's boxes, in the order written.
#[derive(Default)]
pub(super) struct Boxes {
    boxes: Vec<StaticBox>,
    ids: Names,
    /// Where each id of a box or a settings object was first written.
    claimed: HashMap<Box<str>, Span>,
}

impl Boxes {
    /// Registers an id, and reports it if another object has it. All of a level's objects share one
    /// set of ids.
    pub fn claim(
        &mut self,
        id: &str,
        span: Span,
        entity_index: &EntityIndex,
        outline: &LevelOutline<'_>,
        reader: &mut Reader<'_>,
    ) {
        let source = reader.source;
        let entity = entity_index.ids.find(id).map(|ordinal| outline.entities[ordinal as usize]);
        let entity = entity.map(|entity| outline.format.id_span(&source.text, entity));
        let first = entity.unwrap_or_else(|| *self.claimed.entry(id.into()).or_insert(span));
        // A missing id has already been reported.
        if first != span && !id.is_empty() {
            reader.report(span, |place| duplicate(Noun::Id, id, place, source.place(first)));
        }
    }

    pub fn add(&mut self, id: &str, solid: StaticBox) {
        self.boxes.push(solid);
        self.ids.push(id);
    }

    /// The boxes and their ids, in id order.
    pub fn sorted(self) -> (Vec<StaticBox>, Names) {
        let order = text_order(&self.ids);
        let mut ids = Names::default();
        order.iter().for_each(|&index| ids.push(self.ids.get(index as usize)));
        (order.iter().map(|&index| self.boxes[index as usize]).collect(), ids)
    }
}

/// Reads the `collision` list of the level form.
pub(super) fn boxes(
    list: Option<Node<'_>>,
    entity_index: &EntityIndex,
    outline: &LevelOutline<'_>,
    reader: &mut Reader<'_>,
) -> Boxes {
    let mut tree = Tree::default();
    let source = reader.source;
    let mut boxes = Boxes::default();
    for item in list.into_iter().flat_map(Node::items) {
        let node = tree.read(&source.text, item.span(), Extent::ALL);
        let [id, shape, center, half_extent] =
            reader.fields(node, ["id", "shape", "center", "half_extent"], 4);
        let span = id.unwrap_or(node).span();
        let id = id.and_then(|id| reader.slug(id)).unwrap_or_default();
        boxes.claim(&id, span, entity_index, outline, reader);
        boxes.add(&id, static_box(shape, center, half_extent, reader));
    }
    boxes
}
