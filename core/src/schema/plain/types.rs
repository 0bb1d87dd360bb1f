//! The built-in plain types, and the schema type of each.
#![allow(unsafe_code)]

use std::any::TypeId;

use glam::{DVec2, DVec3, IVec2, IVec3, Mat3, Mat4, Quat, UVec2, UVec3, Vec2, Vec3, Vec4};
use uuid::Uuid;

use super::layout::{Flag1, Flag2, Flag4, Flag8, Flag16};
use super::{
    Asset, Declarations, Def, Definition, Entity, FarLink, LevelId, Link, List, Map, Maybe, Nested,
    Plain, Record, Requirement, SmallList, SmallText, Tagged, Text, Union,
};
use crate::schema::identity::{DocumentId, InstanceId, SourceObjectId};
use crate::schema::{Count, Property, Range, Type, Vector};

macro_rules! plain {
    ($($([$($generics:tt)*])? for $ty:ty, $flag:ty => |$declarations:pat_param| $described:expr;)*) => {$(
        // SAFETY: each is a primitive, or a `repr(C)` or transparent struct with no gaps, laid out
        // as model/layout.rs lays out the type that it describes, and valid as zeros.
        unsafe impl<$($($generics)*)?> Plain for $ty {
            type Flag = $flag;
            fn describe($declarations: &mut Declarations) -> Property {
                const { assert!(align_of::<Self>() <= size_of::<$flag>()) };
                $described.into()
            }
        }
    )*};
}

fn integer(bits: u32, signed: bool) -> Type {
    Type::Integer { bits, signed, range: Range::default() }
}

fn vector(sort: Vector) -> Type {
    Type::Vector { sort, range: Range::default() }
}

fn string(capacity: Option<u32>) -> Type {
    Type::String { length: Count::default(), pattern: None, capacity }
}

fn items<T: Plain>(declarations: &mut Declarations) -> Box<Property> {
    Box::new(Property { native: Some(TypeId::of::<T>()), ..T::describe(declarations) })
}

fn list<T: Plain>(declarations: &mut Declarations, capacity: Option<u32>) -> Type {
    Type::List { items: items::<T>(declarations), count: Count::default(), unique: false, capacity }
}

const fn capacity<const N: usize>() -> Option<u32> {
    const { assert!(N >= 1 && N <= 255, "a `SmallList` or `SmallText` has a capacity from 1 to 255") };
    Some(N as u32)
}

plain! {
    for bool, Flag1 => |_| Type::Boolean;
    for u8, Flag1 => |_| integer(8, false);
    for i8, Flag1 => |_| integer(8, true);
    for u16, Flag2 => |_| integer(16, false);
    for i16, Flag2 => |_| integer(16, true);
    for u32, Flag4 => |_| integer(32, false);
    for i32, Flag4 => |_| integer(32, true);
    for u64, Flag8 => |_| integer(64, false);
    for i64, Flag8 => |_| integer(64, true);
    for f32, Flag4 => |_| Type::Number { bits: 32, range: Range::default() };
    for f64, Flag8 => |_| Type::Number { bits: 64, range: Range::default() };
    for Vec2, Flag4 => |_| vector(Vector::Vec2);
    for Vec3, Flag4 => |_| vector(Vector::Vec3);
    for Vec4, Flag16 => |_| vector(Vector::Vec4);
    for Quat, Flag16 => |_| vector(Vector::Quat);
    for IVec2, Flag4 => |d| <[i32; 2]>::describe(d);
    for IVec3, Flag4 => |d| <[i32; 3]>::describe(d);
    for UVec2, Flag4 => |d| <[u32; 2]>::describe(d);
    for UVec3, Flag4 => |d| <[u32; 3]>::describe(d);
    for DVec2, Flag8 => |d| <[f64; 2]>::describe(d);
    for DVec3, Flag8 => |d| <[f64; 3]>::describe(d);
    for Mat3, Flag4 => |d| <[Vec3; 3]>::describe(d);
    for Mat4, Flag16 => |d| <[Vec4; 4]>::describe(d);
    for Uuid, Flag1 => |_| Type::Uuid;
    for DocumentId, Flag1 => |_| Type::Uuid;
    for SourceObjectId, Flag1 => |_| Type::Uuid;
    for InstanceId, Flag1 => |_| Type::Uuid;
    for Text, Flag4 => |_| string(None);
    for Entity, Flag4 => |_| Type::Entity { requires: Vec::new() };
    for Asset, Flag4 => |_| Type::Asset { kind: None };
    for LevelId, Flag4 => |_| Type::Level;
    [R: Requirement] for Link<R>, Flag4 => |d| Type::Entity { requires: R::components(d) };
    [R: Requirement] for FarLink<R>, Flag4 => |d| Type::FarEntity { requires: R::components(d) };
    [T: Definition] for Def<T>, Flag4 => |d| Type::Definition { of: d.definition::<T>() };
    [T: Plain] for List<T>, Flag4 => |d| list::<T>(d, None);
    [T: Plain] for Map<T>, Flag4 => |d| Type::Map { items: items::<T>(d), count: Count::default() };
    [T: Record] for Nested<T>, Flag4 => |d| Type::Record { of: d.record::<T>(), boxed: true };
    [T: Union] for Nested<Tagged<T>>, Flag4 => |d| Type::Record { of: d.union::<T>(), boxed: true };
    [T: Union] for Tagged<T>, T::Flag => |d| Type::Record { of: d.union::<T>(), boxed: false };
    [const N: usize] for SmallText<N>, Flag1 => |_| string(capacity::<N>());
    [T: Plain, const N: usize] for SmallList<T, N>, T::Flag => |d| list::<T>(d, capacity::<N>());
    [T: Plain, const N: usize] for [T; N], T::Flag => |d| Type::Array { items: items::<T>(d), length: N as u32 };
}

// SAFETY: a value followed by a flag as wide as its alignment, which is how an optional is laid out.
unsafe impl<T: Plain> Plain for Maybe<T> {
    type Flag = T::Flag;
    const OPTIONAL: bool = true;
    fn describe(declarations: &mut Declarations) -> Property {
        const {
            assert!(
                !T::OPTIONAL,
                "JSON has one `null`, so a `Maybe` cannot hold a `Maybe`: use an enum"
            )
        };
        Property { optional: true, ..T::describe(declarations) }
    }
}
