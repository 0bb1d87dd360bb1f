//! The walk that converts one value.

use super::defaults::{Basis, Encoder};
use super::error::{ConvertError, INVALID, TYPE_CHANGED};
use super::scalars;
use crate::memory::bits::has_bit;
use crate::model::{
    Contents, Field, Items, RecordShape, RecordView, RecordWriter, Reference, Structure, Target,
    View, Writer,
};

/// What conversion did with a field, other than carry its value over.
pub(crate) enum FieldOutcome {
    Added,
    Removed,
    /// Play had not touched it, and it took the basis's value, which differs from its own.
    Followed,
}

/// A save being loaded, or a layer being applied.
pub(crate) trait Converter<'a>: Encoder<'a> {
    /// True for a save, whose numbers must convert exactly and whose arrays may grow. A layer's values come out as
    /// compiling it again would give them.
    const IS_SAVE: bool = false;

    /// Converts a reference to one with a like target, into zeros.
    fn reference(
        &mut self,
        from: Reference,
        target: Target,
        to: Writer<'a, '_>,
    ) -> Result<(), ConvertError>;

    /// Refuses to drop an old field's value if the field may only have been renamed.
    fn may_drop(&self, field: &Field) -> Result<(), ConvertError>;

    fn note_field(&mut self, _: FieldOutcome, _record: &'a str, _field: &'a str) {}

    /// Whether any error can be [droppable](ConvertError::is_droppable).
    fn drops_definitions(&self) -> bool {
        false
    }

    /// Whether an old value would convert to the one that is `wanted`. It is asked only about untouched fields.
    fn converts_to(&mut self, _from: View<'a, '_>, _wanted: View<'a, '_>) -> bool {
        true
    }

    fn convert(
        &mut self,
        from: View<'a, '_>,
        mut to: Writer<'a, '_>,
        basis: Basis,
    ) -> Result<(), ConvertError> {
        let new = to.shape.structure();
        let are_arrays =
            [from.shape, to.shape].iter().all(|it| it.sequence().is_some_and(|it| it.is_fixed));
        // Only records and arrays keep what the basis has in the places that the old value lacks.
        if !are_arrays
            && !matches!((from.contents(), new), (Contents::Record(_), Structure::Record(_)))
        {
            to.clear();
        }
        match (from.contents(), new) {
            (Contents::Optional(None), Structure::Optional(_)) => Ok(()),
            (Contents::Optional(None), _) => {
                Err("it has no value, and is no longer optional".into())
            }
            (Contents::Optional(Some(inner)), _) => self.convert(inner, to, Basis::Nothing),
            (_, Structure::Optional(_)) => {
                if !self.convert_or_drop(from, to.some())? {
                    to.clear();
                }
                Ok(())
            }
            (Contents::Invalid, _) => Err(INVALID.into()),
            (Contents::Scalar(old), Structure::Scalar(new)) => {
                scalars::convert((old, from), (new, to), Self::IS_SAVE)
            }
            (Contents::Reference(old), Structure::Reference(new)) if old.target.is_like(new) => {
                self.reference(old, new, to)
            }
            (Contents::Record(fields), Structure::Record(_)) => {
                self.record(fields, to.fields(), basis, &[])
            }
            (Contents::Variant(_, fields), Structure::Union(union)) => {
                let tag = self.variant_tag(union, fields.record)?;
                self.record(fields, to.variant(tag), Basis::Nothing, &[])
            }
            (Contents::Items(items), Structure::Sequence(_)) if are_arrays => {
                convert_array(self, items, to, basis, Self::IS_SAVE)
            }
            (Contents::Items(items), Structure::Sequence(new)) if new.is_fixed => {
                convert_array(self, items, to, Basis::Nothing, false)
            }
            (Contents::Items(items), Structure::Sequence(new)) => {
                convert_small_list(self, items, to, new.capacity)
            }
            (
                Contents::Scalar(_)
                | Contents::Reference(_)
                | Contents::Record(_)
                | Contents::Variant(..)
                | Contents::Items(_),
                _,
            ) => Err(TYPE_CHANGED.into()),
        }
    }

    /// The tag that an old variant has in one of the game's unions.
    fn variant_tag(&self, union: usize, old: &RecordShape) -> Result<usize, ConvertError> {
        let id = &old.name.id;
        let successor = self.model().variant_successor(union, id);
        Ok(successor.ok_or_else(|| format!("it no longer has the variant `{id}`"))?.0)
    }

    /// `untouched` has a bit for each old field that takes the basis's value instead of its own.
    fn record(
        &mut self,
        from: RecordView<'a, '_>,
        mut to: RecordWriter<'a, '_>,
        basis: Basis,
        untouched: &[u64],
    ) -> Result<(), ConvertError> {
        let (old, new) = (from.record, to.record);
        let is_untouched = |at: usize| has_bit(untouched, at);
        let mut matched = 0;
        let mut refusal = None;
        for (index, field) in new.fields.iter().enumerate() {
            let found = predecessor(old, field, index);
            let (to, basis) = (to.field(field), basis.of_field(index));
            matched += usize::from(found.is_some());
            let converted = match found.map(|at| (from.field(&old.fields[at]), is_untouched(at))) {
                Some((from, false)) => convert_or_keep(self, from, to, basis),
                Some((from, true)) => {
                    if !self.converts_to(from, to.view()) {
                        self.note_field(FieldOutcome::Followed, &new.name.id, &field.name.id);
                    }
                    Ok(())
                }
                None => {
                    // A record with no id stands in for a whole component that is new, which is noted already.
                    if !old.name.id.is_empty() {
                        self.note_field(FieldOutcome::Added, &new.name.id, &field.name.id);
                    }
                    self.fill(field, to, basis)
                }
            };
            match converted.map_err(|error| error.under(format_args!(".{}", field.name.id))) {
                // A later field may yet drop the whole record, and then this error does not matter.
                Err(error) if !error.is_droppable && self.drops_definitions() => {
                    _ = refusal.get_or_insert(error)
                }
                converted => converted?,
            }
        }
        refusal.map_or(Ok(()), Err)?;
        if matched == old.fields.len() {
            return Ok(());
        }
        for (at, field) in old.fields.iter().enumerate() {
            let takes_it = |index: usize| predecessor(old, &new.fields[index], index) == Some(at);
            if !new.field_successor(&field.name.id).is_some_and(takes_it) {
                if !is_untouched(at) {
                    let step = format_args!(".{}", field.name.id);
                    self.may_drop(field).map_err(|error| error.under(step))?;
                }
                self.note_field(FieldOutcome::Removed, &old.name.id, &field.name.id);
            }
        }
        Ok(())
    }

    /// Converts a value that its holder can do without. Returns `false`, and leaves zeros, if it was dropped.
    fn convert_or_drop(
        &mut self,
        from: View<'a, '_>,
        mut to: Writer<'a, '_>,
    ) -> Result<bool, ConvertError> {
        match self.convert(from, to.reborrow(), Basis::Nothing) {
            Err(error) if error.is_droppable => {
                to.clear();
                Ok(false)
            }
            converted => converted.map(|()| true),
        }
    }
}

/// As `convert`, but a value that is dropped gives way to the basis's, if there is one.
fn convert_or_keep<'a>(
    converter: &mut impl Converter<'a>,
    from: View<'a, '_>,
    mut to: Writer<'a, '_>,
    basis: Basis,
) -> Result<(), ConvertError> {
    let may_keep = basis != Basis::Nothing && converter.drops_definitions();
    let kept = may_keep.then(|| to.view().bytes().to_vec());
    match (converter.convert(from, to.reborrow(), basis), kept) {
        (Err(error), Some(kept)) if error.is_droppable => to.set_bytes(&kept),
        (converted, _) => converted?,
    }
    Ok(())
}

fn at_item(index: usize) -> impl Fn(ConvertError) -> ConvertError {
    move |error| error.under(format_args!("[{index}]"))
}

fn convert_array<'a>(
    converter: &mut impl Converter<'a>,
    from: Items<'a, '_>,
    mut to: Writer<'a, '_>,
    basis: Basis,
    may_grow: bool,
) -> Result<(), ConvertError> {
    let len = from.len();
    let mut items = to.items();
    if len > items.len() || (len < items.len() && !may_grow) {
        return Err(ConvertError::wrong_length(len));
    }
    for (index, (from, to)) in from.zip(&mut items).enumerate() {
        convert_or_keep(converter, from, to, basis).map_err(at_item(index))?;
    }
    if basis == Basis::Nothing && items.len() > 0 {
        // This lets a recipe give the new items other values.
        converter.try_leave_zeros();
        items.try_for_each(|item| converter.start_blank(item)).map_err(at_item(len))?;
    }
    Ok(())
}

fn convert_small_list<'a>(
    converter: &mut impl Converter<'a>,
    from: Items<'a, '_>,
    mut to: Writer<'a, '_>,
    capacity: usize,
) -> Result<(), ConvertError> {
    if from.len() > capacity {
        return Err(ConvertError::wrong_length(from.len()));
    }
    let mut len = 0;
    for (index, from) in from.enumerate() {
        len += usize::from(converter.convert_or_drop(from, to.item(len)).map_err(at_item(index))?);
    }
    to.set_len(len);
    Ok(())
}

/// The index of the old record's field that has a new field's id, or else an id that the new field had. It is most
/// likely the new field's own `index`.
pub(crate) fn predecessor(old: &RecordShape, field: &Field, index: usize) -> Option<usize> {
    let is_in_place = old.fields.get(index).is_some_and(|known| known.name.id == field.name.id);
    let mut ids = [&field.name.id].into_iter().chain(&field.name.was);
    if is_in_place { Some(index) } else { ids.find_map(|id| old.field(id)) }
}
