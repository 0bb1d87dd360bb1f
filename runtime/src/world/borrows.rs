//! Borrows several resources, or several buffers, at once.

use std::any::type_name;

use precast_core::schema::plain::{Plain, Record};
use precast_core::storage::{BufferMut, Paged};

use super::state::buffers::Buffers;
use super::state::resources::Resources;

/// A tuple of `&T` and `&mut T`, with each `T` a different type, that can be borrowed from [`Resources`] or [`Buffers`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be borrowed from `{From}`",
    note = "name a tuple of two to six references, as in `(&Score, &mut Clock)`"
)]
pub trait Borrows<From: 'static> {
    /// The tuple that is given.
    type Items<'a>;
    #[doc(hidden)]
    fn borrow(from: &mut From) -> Self::Items<'_>;
}

/// `&T` or `&mut T`. Only this crate can name it.
pub trait Reference {
    type Value: Plain;
    type One<'a>;
    type Many<'a>;
    fn one(value: &mut Self::Value) -> Self::One<'_>;
    fn many(items: &mut Paged) -> Self::Many<'_>;
}

impl<T: Plain> Reference for &T {
    type Value = T;
    type One<'a> = &'a T;
    type Many<'a> = &'a [T];

    fn one(value: &mut T) -> &T {
        value
    }

    fn many(items: &mut Paged) -> &[T] {
        items.items()
    }
}

impl<T: Plain> Reference for &mut T {
    type Value = T;
    type One<'a> = &'a mut T;
    type Many<'a> = BufferMut<'a, T>;

    fn one(value: &mut T) -> &mut T {
        value
    }

    fn many(items: &mut Paged) -> BufferMut<'_, T> {
        items.writer()
    }
}

#[track_caller]
fn disjoint<Tuple, T, const N: usize>(all: &mut [T], positions: [usize; N]) -> [&mut T; N] {
    let Ok(found) = all.get_disjoint_mut(positions) else {
        panic!("`{}` names one type twice", type_name::<Tuple>());
    };
    found
}

macro_rules! tuples {
    ($(($($name:ident $value:ident),*))*) => {$(
        impl<$($name: Reference<Value: Record>),*> Borrows<Resources> for ($($name,)*) {
            type Items<'a> = ($($name::One<'a>,)*);

            #[track_caller]
            fn borrow(from: &mut Resources) -> Self::Items<'_> {
                let positions = [$(from.position::<$name::Value>()),*];
                let [$($value),*] = disjoint::<Self, _, _>(&mut from.values, positions);
                ($($name::one(&mut $value.1.items_mut()[0]),)*)
            }
        }

        impl<$($name: Reference),*> Borrows<Buffers> for ($($name,)*) {
            type Items<'a> = ($($name::Many<'a>,)*);

            #[track_caller]
            fn borrow(from: &mut Buffers) -> Self::Items<'_> {
                let positions = [$(from.position::<$name::Value>()),*];
                let [$($value),*] = disjoint::<Self, _, _>(&mut from.all, positions);
                ($($name::many($value.1.as_deref_mut().expect("`position` has found it")),)*)
            }
        }
    )*};
}

tuples!((A a, B b)(A a, B b, C c)(A a, B b, C c, D d)(A a, B b, C c, D d, E e)(A a, B b, C c, D d, E e, F f));

impl Resources {
    /// Several at once, as in `let (rules, score) = t.resources.fetch::<(&Rules, &mut Score)>()`.
    #[track_caller]
    pub fn fetch<B: Borrows<Self>>(&mut self) -> B::Items<'_> {
        B::borrow(self)
    }
}

impl Buffers {
    /// Several at once: a slice for each `&T`, and a [`BufferMut`] for each `&mut T`.
    #[track_caller]
    pub fn fetch<B: Borrows<Self>>(&mut self) -> B::Items<'_> {
        B::borrow(self)
    }
}
