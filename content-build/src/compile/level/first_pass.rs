//! The first pass over a level, which hands over to the reader of the level's format.

use super::format::LevelFormat;
use super::outline::{KEYS, LevelOutline, within_limit};
use super::{custom, level_form, world_record};
use crate::decode::{EntityIndex, Scope};
use crate::diagnostics::{Faults, Limit};
use crate::source::{Document, Node, Reader};

pub(crate) fn outline<'a>(
    document: &'a Document,
    scope: &Scope<'_>,
    faults: &mut Faults,
) -> (LevelOutline<'a>, EntityIndex) {
    let mark = faults.mark();
    let mut reader = Reader::new(&document.source, faults);
    let format = LevelFormat::of(document, scope.model);
    let mut outline = LevelOutline::new(document, format);
    let found = match format {
        LevelFormat::Level => {
            outline.fields = reader.top_fields(document.root(), KEYS, 6);
            let list = outline.fields[5].and_then(|list| {
                within_limit(list, Limit::Entities, "entities", scope, &mut reader)
            });
            level_form::read(
                list.into_iter().flat_map(Node::items).map(Node::span),
                scope,
                &mut reader,
            )
        }
        LevelFormat::Custom => custom::read(&mut outline, scope.model, &mut reader),
        LevelFormat::Record1 | LevelFormat::Record2 => {
            world_record::read(&mut outline, scope, &mut reader)
        }
    };
    let entity_index = found.into_index(&mut outline, &mut reader);
    (LevelOutline { is_clean: faults.mark() == mark, ..outline }, entity_index)
}
