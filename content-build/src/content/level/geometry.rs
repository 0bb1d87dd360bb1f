//! A level's bounds, camera and static boxes.

use bytemuck::Pod;
use precast_core::catalog::{Bounds, Camera, Settings, StaticBox};
use precast_core::model::Floats;
use precast_core::pack::blobs::Names;
use precast_core::schema::Range;

use super::roster::id_span;
use crate::decode::{Doubts, NameSet, Noun, choice, duplicate, floats, text_order};
use crate::diagnostics::{Code, Fault};
use crate::source::{Extent, Node, Reader, Span, Tree};

/// Reads an `f32` or a vector of them.
pub(super) fn numbers<T: Pod>(
    node: Option<Node<'_>>,
    positive: bool,
    reader: &mut Reader<'_>,
) -> Option<T> {
    let (mut value, range) =
        (T::zeroed(), Range { above: positive.then(|| 0.into()), ..Range::default() });
    floats(
        reader,
        &Floats::new(size_of::<T>() / 4, 32, &range),
        node?,
        bytemuck::bytes_of_mut(&mut value),
    )?;
    Some(value)
}

pub(super) fn settings(node: Option<Node<'_>>, reader: &mut Reader<'_>) -> Settings {
    let Some(node) = node else { return Settings::default() };
    let (mut tree, source) = (Tree::default(), reader.source);
    let [bounds, camera] =
        reader.fields(tree.read(&source.text, node.span(), Extent::ALL), ["bounds", "camera"], 2);
    Settings {
        bounds: bounds.and_then(|node| self::bounds(node, reader)).unwrap_or_default(),
        camera: camera.and_then(|node| self::camera(node, reader)).unwrap_or_default(),
    }
}

fn bounds(node: Node<'_>, reader: &mut Reader<'_>) -> Option<Bounds> {
    let corners = reader.fields(node, ["min", "max"], 2);
    let [min, max] = corners.map(|corner| numbers(corner, false, reader));
    let (bounds, source) = (Bounds { min: min?, max: max? }, reader.source);
    for (axis, (low, high)) in corners[0]?.items().zip(corners[1]?.items()).enumerate() {
        if bounds.min[axis] >= bounds.max[axis] {
            reader.report(high.span(), |place| {
                Fault::new(
                    Code::OutOfRange,
                    place,
                    format!("the bounds have no {}", ["width", "height"][axis]),
                )
                .help(format!("`max` must be above `min`, which is {} here", bounds.min[axis]))
                .related(source.place(low.span()), "the minimum is here")
            });
        }
    }
    Some(bounds)
}

fn camera(node: Node<'_>, reader: &mut Reader<'_>) -> Option<Camera> {
    let [center, extent] = reader.fields(node, ["center", "vertical_extent"], 2);
    let (center, extent) = (numbers(center, false, reader), numbers(extent, true, reader));
    Some(Camera { center: center?, vertical_extent: extent? })
}

/// The boxes and their ids, in id order. Boxes and entities share one scope of ids.
pub(super) fn boxes(
    list: Option<Node<'_>>,
    entity_ids: &NameSet,
    entities: &[Span],
    reader: &mut Reader<'_>,
) -> (Vec<StaticBox>, Names) {
    let (mut tree, source) = (Tree::default(), reader.source);
    let (mut boxes, mut ids, mut id_spans) = (Vec::new(), Names::default(), Vec::new());
    for item in list.into_iter().flat_map(Node::items) {
        let node = tree.read(&source.text, item.span(), Extent::ALL);
        let [id, shape, center, half_extent] =
            reader.fields(node, ["id", "shape", "center", "half_extent"], 4);
        let (span, id) =
            (id.unwrap_or(node).span(), id.and_then(|id| reader.slug(id)).unwrap_or_default());
        if let Some(entity) = entity_ids.find(&id) {
            reader.report(span, |place| {
                duplicate(
                    Noun::Id,
                    &id,
                    place,
                    source.place(id_span(&source.text, entities[entity as usize])),
                )
            });
        }
        shape.and_then(|shape| choice(reader, ["box"].into_iter(), shape));
        let (center, half_extent) =
            (numbers(center, false, reader), numbers(half_extent, true, reader));
        boxes.push(StaticBox {
            center: center.unwrap_or_default(),
            half_extent: half_extent.unwrap_or_default(),
        });
        ids.push(&id);
        id_spans.push(span);
    }
    let order = text_order(&ids);
    let sorted = NameSet::new(
        &ids,
        &order,
        Doubts::default(),
        Noun::Id,
        |index| source.place(id_spans[index]),
        reader.faults,
    );
    (order.iter().map(|&index| boxes[index as usize]).collect(), sorted.names)
}
