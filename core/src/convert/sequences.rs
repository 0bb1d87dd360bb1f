//! Converts arrays and small lists, whose lengths may have changed.

use std::slice::{ChunksExact, ChunksExactMut};

use super::{Basis, Convert, Flaw, INVALID};
use crate::model::{Form, Model, RecordShape, Shape};

pub(super) fn convert<'a, C: Convert<'a>>(
    converter: &mut C,
    (old, from): (&'a Shape, &[u8]),
    (new, to): (&'a Shape, &mut [u8]),
    basis: Basis,
) -> Result<(), Flaw> {
    let (old_item, from) = inline_items(old, from).ok_or(INVALID)?;
    let at = |index: usize| move |flaw: Flaw| flaw.under(format_args!("[{index}]"));
    if let Form::Array { item, length } = &new.form {
        let may_grow = C::IS_PLAYED && matches!(old.form, Form::Array { .. });
        let len = from.len();
        if len > *length || (len < *length && !may_grow) {
            return Err(misfit(len));
        }
        let (kept, added) = to.split_at_mut(len * item.size);
        for (index, (from, to)) in from.zip(kept.chunks_exact_mut(item.size)).enumerate() {
            converter.convert_or_keep(old_item, from, item, to, basis).map_err(at(index))?;
        }
        if basis == Basis::Nothing && !added.is_empty() {
            // A recipe may still give the new items other values.
            converter.leave_zeros();
            for to in added.chunks_exact_mut(item.size) {
                blank(converter, item, to).map_err(at(len))?;
            }
        }
        return Ok(());
    }
    let (item, _) = room_for(from.len(), new, to)?;
    let mut len = 0;
    for (index, from) in from.enumerate() {
        let to = &mut to[new.align + len * item.size..][..item.size];
        len += usize::from(converter.convert_or_drop(old_item, from, item, to).map_err(at(index))?);
    }
    to[0] = len as u8;
    Ok(())
}

/// Makes a new item of zeros and its fields' defaults.
pub(super) fn blank<'a>(
    converter: &mut impl Convert<'a>,
    shape: &'a Shape,
    to: &mut [u8],
) -> Result<(), Flaw> {
    let model = converter.catalog().model();
    let (record, start) = match &shape.form {
        Form::Record(record) => (&model.records()[*record], 0),
        Form::Union(union) => model.variant(*union, 0),
        Form::Array { item, .. } => {
            return to.chunks_exact_mut(item.size).try_for_each(|to| blank(converter, item, to));
        }
        _ if can_be_blank(model, shape) => return Ok(()),
        _ => {
            return Err(
                "it is new, and must name something, so give it a default or make it optional"
                    .into(),
            );
        }
    };
    record.fields.iter().try_for_each(|field| {
        let to = &mut to[start..][field.range()];
        match &field.default {
            Some(default) => converter.encode(default, &field.shape, to),
            None => blank(converter, &field.shape, to),
        }
    })
}

/// Whether an array of these can grow with nothing to take its new items from.
pub(crate) fn can_be_blank(model: &Model, shape: &Shape) -> bool {
    let fields = |record: &RecordShape| {
        record.fields.iter().all(|it| it.default.is_some() || can_be_blank(model, &it.shape))
    };
    match &shape.form {
        Form::Record(record) => fields(&model.records()[*record]),
        Form::Union(union) => fields(model.variant(*union, 0).0),
        Form::Array { item, .. } => can_be_blank(model, item),
        form => !form.has_no_empty_value(),
    }
}

/// The items of an array or a small list, unless its length is not valid.
pub(crate) fn inline_items<'s, 'b>(
    shape: &'s Shape,
    bytes: &'b [u8],
) -> Option<(&'s Shape, ChunksExact<'b, u8>)> {
    match &shape.form {
        Form::Array { item, .. } => Some((item, bytes.chunks_exact(item.size))),
        Form::SmallList { item, .. } => Some((
            item,
            bytes[shape.align..].get(..usize::from(bytes[0]) * item.size)?.chunks_exact(item.size),
        )),
        _ => None,
    }
}

/// Sets the length of a small list that is all zeros, or checks that of an array, and gives its items.
pub(super) fn room_for<'s, 'b>(
    len: usize,
    shape: &'s Shape,
    to: &'b mut [u8],
) -> Result<(&'s Shape, ChunksExactMut<'b, u8>), Flaw> {
    match &shape.form {
        Form::Array { item, length } if len == *length => {
            Ok((item, to.chunks_exact_mut(item.size)))
        }
        Form::SmallList { item, capacity, .. } if len <= *capacity => {
            to[0] = len as u8;
            Ok((item, to[shape.align..][..len * item.size].chunks_exact_mut(item.size)))
        }
        _ => Err(misfit(len)),
    }
}

fn misfit(len: usize) -> Flaw {
    format!("its {len} items no longer fit").into()
}
