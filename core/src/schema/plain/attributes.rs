//! What `#[precast(...)]` on a field does to its property. The bounds turn an attribute on the
//! wrong type into a compile error.
#![allow(missing_docs)]

use glam::{DVec2, DVec3, IVec2, IVec3, Mat3, Mat4, Quat, UVec2, UVec3, Vec2, Vec3, Vec4};

use super::{
    Asset, Def, Definition, Entity, Link, List, Map, Maybe, Plain, SmallList, SmallText, Text,
};
use crate::schema::{Count, Property, Range, Type};

#[diagnostic::on_unimplemented(
    message = "`range`, `above` and `below` apply to numbers and vectors, not to `{Self}`"
)]
pub trait Ranged {}
#[diagnostic::on_unimplemented(
    message = "`length` applies to text, lists and maps, not to `{Self}`"
)]
pub trait Counted {}
#[diagnostic::on_unimplemented(message = "`pattern` applies to text, not to `{Self}`")]
pub trait Textual {}
#[diagnostic::on_unimplemented(message = "`unique` applies to lists, not to `{Self}`")]
pub trait Listed {}
#[diagnostic::on_unimplemented(message = "`asset_kind` applies to an `Asset`, not to `{Self}`")]
pub trait HoldsAsset {}
#[diagnostic::on_unimplemented(
    message = "a definition's key is a `Text`, a `SmallText` or an integer, not `{Self}`"
)]
pub trait Key {}

#[diagnostic::on_unimplemented(
    message = "`indexed` names an `Entity` or a `Link`, or a `Maybe` of one, not `{Self}`"
)]
pub trait HoldsLink {}
#[diagnostic::on_unimplemented(message = "the field of a `list` is a `List<T>`, not `{Self}`")]
pub trait HoldsItems: sealed::Sealed {
    type Item: Plain;
}
#[diagnostic::on_unimplemented(
    message = "`inherits` names a `Def` or a `Maybe<Def>`, not `{Self}`"
)]
pub trait HoldsDefinition: sealed::Sealed {
    type Definition: Definition;
}

/// Seals the two traits above, since bytes are read as the types that they name.
mod sealed {
    pub trait Sealed {}
    impl<T> Sealed for super::List<T> {}
    impl<T> Sealed for super::Def<T> {}
    impl<T: super::Definition> Sealed for super::Maybe<super::Def<T>> {}
}

#[diagnostic::do_not_recommend]
impl<T: Plain> HoldsItems for List<T> {
    type Item = T;
}

#[diagnostic::do_not_recommend]
impl<T: Definition> HoldsDefinition for Def<T> {
    type Definition = T;
}

#[diagnostic::do_not_recommend]
impl<T: Definition> HoldsDefinition for Maybe<Def<T>> {
    type Definition = T;
}

macro_rules! mark {
    ($marker:ident: $($([$($generics:tt)*])? for $ty:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($($generics)*)?> $marker for $ty {}
    )*};
}

/// On a container, these attributes apply to its items.
macro_rules! mark_containers {
    ($($marker:ident),*) => {$(
        mark!($marker: [T: $marker + Plain] for Maybe<T>, [T: $marker] for List<T>, [T: $marker] for Map<T>,
            [T: $marker + Plain, const N: usize] for SmallList<T, N>, [T: $marker, const N: usize] for [T; N]);
    )*};
}

mark!(Ranged: for u8, for i8, for u16, for i16, for u32, for i32, for u64, for i64, for f32, for f64,
    for Vec2, for Vec3, for Vec4, for Quat,
    for IVec2, for IVec3, for UVec2, for UVec3, for DVec2, for DVec3, for Mat3, for Mat4);
mark!(Key: for u8, for i8, for u16, for i16, for u32, for i32, for u64, for i64, for Text, [const N: usize] for SmallText<N>);
mark!(Textual: for Text, [const N: usize] for SmallText<N>);
mark!(HoldsAsset: for Asset);
mark!(HoldsLink: for Entity, [R] for Link<R>, [T: HoldsLink + Plain] for Maybe<T>);
mark_containers!(Ranged, Textual, HoldsAsset);
mark!(Listed: [T] for List<T>, [T: Plain, const N: usize] for SmallList<T, N>, [T: Listed + Plain] for Maybe<T>);
mark!(Counted: for Text, [const N: usize] for SmallText<N>, [T] for List<T>, [T] for Map<T>,
    [T: Plain, const N: usize] for SmallList<T, N>, [T: Counted + Plain] for Maybe<T>);

fn innermost(mut ty: &mut Type) -> &mut Type {
    while let Type::List { items, .. } | Type::Map { items, .. } | Type::Array { items, .. } = ty {
        ty = &mut items.ty;
    }
    ty
}

pub fn range<T: Ranged>(property: &mut Property, mut bounds: Range) {
    // JSON has no infinity, and a bound there bounds nothing.
    let Range { min, above, max, below } = &mut bounds;
    for (bound, open) in [
        (min, -f64::INFINITY),
        (above, -f64::INFINITY),
        (max, f64::INFINITY),
        (below, f64::INFINITY),
    ] {
        bound.take_if(|bound| bound.as_f64() == Some(open));
    }
    if let Type::Integer { range, .. } | Type::Number { range, .. } | Type::Vector { range, .. } =
        innermost(&mut property.ty)
    {
        *range = bounds;
    }
}

pub fn length<T: Counted>(property: &mut Property, bounds: Count) {
    if let Type::String { length: count, .. } | Type::List { count, .. } | Type::Map { count, .. } =
        &mut property.ty
    {
        *count = bounds;
    }
}

pub fn pattern<T: Textual>(property: &mut Property, expression: &str) {
    if let Type::String { pattern, .. } = innermost(&mut property.ty) {
        *pattern = Some(expression.into());
    }
}

pub fn unique<T: Listed>(property: &mut Property) {
    if let Type::List { unique, .. } = &mut property.ty {
        *unique = true;
    }
}

pub fn asset_kind<T: HoldsAsset>(property: &mut Property, name: &str) {
    if let Type::Asset { kind } = innermost(&mut property.ty) {
        *kind = Some(name.into());
    }
}

pub const fn key<T: Key>() {}

pub const fn indexed<T: HoldsLink>() {}
