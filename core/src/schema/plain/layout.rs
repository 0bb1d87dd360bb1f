//! Compile-time layout arithmetic, with which the derives prove that a type matches its schema.

use bytemuck::{Pod, Zeroable};

use super::Plain;

/// Explicit padding: `N` zero bytes that content never sees.
///
/// Plain data may have no hidden padding. Where reordering fields does not close a gap, the
/// derive's error gives the `Pad` that does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Pad<const N: usize>([u8; N]);

impl<const N: usize> Pad<N> {
    /// The only value.
    pub const ZERO: Self = Self([0; N]);
}

impl<const N: usize> Default for Pad<N> {
    fn default() -> Self {
        Self::ZERO
    }
}

/// Fails to compile unless the type is really [`Pad`]. The derive sees only its name.
pub const fn is_pad<const N: usize>(_: std::marker::PhantomData<Pad<N>>) {}

/// An alignment as a type.
pub struct Align<const N: usize>;

/// Gives the [`Plain::Flag`] for an alignment.
#[diagnostic::on_unimplemented(message = "plain data is aligned to 16 bytes at most")]
pub trait Aligned {
    /// As many bytes as the alignment.
    type Flag: Pod + Send + Sync;
}

macro_rules! flags {
    ($($name:ident $bytes:literal),*) => {$(
        #[doc(hidden)]
        #[derive(Clone, Copy, Pod, Zeroable)]
        #[repr(C, align($bytes))]
        pub struct $name([u8; $bytes]);

        impl Aligned for Align<$bytes> {
            type Flag = $name;
        }
    )*};
}

flags!(Flag1 1, Flag2 2, Flag4 4, Flag8 8, Flag16 16);

/// A flag keeps its value in its first byte.
pub(super) fn flag<F: Pod>(value: u8) -> F {
    let mut flag = F::zeroed();
    bytemuck::bytes_of_mut(&mut flag)[0] = value;
    flag
}

pub(super) fn flag_value<F: Pod>(flag: &F) -> u8 {
    bytemuck::bytes_of(flag)[0]
}

/// The size and alignment that a type has in a pack.
#[derive(Clone, Copy)]
pub struct Extent {
    /// In bytes.
    pub size: usize,
    /// In bytes.
    pub align: usize,
}

impl Extent {
    /// The extent of `T`.
    pub const fn of<T: Plain>() -> Self {
        Self { size: size_of::<T>(), align: size_of::<T::Flag>() }
    }

    /// The alignment of a record whose fields have these.
    pub const fn align_of_record(fields: &[usize]) -> usize {
        let mut align = 1;
        let mut field = 0;
        while field < fields.len() {
            align = if fields[field] > align { fields[field] } else { align };
            field += 1;
        }
        align
    }

    /// The extent of a union whose variants have these fields.
    pub const fn of_union(variants: &[&[Self]]) -> Self {
        let mut size = 0usize;
        let mut align = 1;
        let mut variant = 0;
        while variant < variants.len() {
            let mut end = 0usize;
            let mut field = 0;
            while field < variants[variant].len() {
                let next = variants[variant][field];
                end = end.next_multiple_of(next.align) + next.size;
                align = if next.align > align { next.align } else { align };
                field += 1;
            }
            size = if end > size { end } else { size };
            variant += 1;
        }
        Self { size: align + size.next_multiple_of(align), align }
    }
}

/// A field of a Rust struct: its name, offset and extent, and whether it is a [`Pad`].
pub struct RustField(pub &'static str, pub usize, pub Extent, pub bool);

/// Fails the build unless the struct has no hidden padding and lies as its schema says.
///
/// `whole` is as Rust has it. That may be less aligned than in a pack, where a `Quat` or a `Vec4` always lies on
/// 16 bytes, so a gap is judged by where the pack has each field.
#[track_caller]
pub const fn assert_layout(name: &str, whole: Extent, fields: &[RustField]) {
    let mut end = 0;
    let mut data_end = 0usize;
    let mut align = 1;
    let mut index = 0;
    while index < fields.len() {
        let RustField(field, offset, extent, is_pad) = fields[index];
        let packed = data_end.next_multiple_of(extent.align);
        if packed > end {
            let message = Message::padding(name, packed - end, extent.align);
            message.text("before `").text(field).text("`").fail();
        }
        end = offset + extent.size;
        if !is_pad {
            if offset != packed {
                let message = Message::new(name).text("has more `Pad` before `");
                message.text(field).text("` than it needs: remove it").fail();
            }
            data_end = end;
            align = if extent.align > align { extent.align } else { align };
        }
        index += 1;
    }
    if whole.align > align {
        Message::new(name).text("has an alignment of its own: use `#[repr(C)]` alone").fail();
    }
    let size = data_end.next_multiple_of(align);
    if size > end {
        Message::padding(name, size - end, align).text("at the end").fail();
    }
    if whole.size != size {
        Message::new(name).text("has more `Pad` at the end than it needs: remove it").fail();
    }
}

/// Text put together at compile time, where `format!` does not work.
pub(crate) struct Message {
    bytes: [u8; 512],
    len: usize,
}

impl Message {
    pub(crate) const fn new(subject: &str) -> Self {
        Self { bytes: [0; 512], len: 0 }.text("`").text(subject).text("` ")
    }

    const fn padding(name: &str, bytes: usize, align: usize) -> Self {
        // Rust may see no gap there.
        let cause = match align {
            16 => "needs padding, since a pack aligns a `Quat` or a `Vec4` to 16 bytes",
            _ => "has padding",
        };
        let message = Self::new(name).text(cause);
        message.text(": reorder its fields, or add `_pad: Pad<").number(bytes).text(">` ")
    }

    pub(crate) const fn text(self, text: &str) -> Self {
        self.bytes(text.as_bytes())
    }

    const fn number(self, number: usize) -> Self {
        let message = if number >= 10 { self.number(number / 10) } else { self };
        message.bytes(&[b'0' + (number % 10) as u8])
    }

    const fn bytes(mut self, more: &[u8]) -> Self {
        let (_, free) = self.bytes.split_at_mut(self.len);
        if let Some((space, _)) = free.split_at_mut_checked(more.len()) {
            space.copy_from_slice(more);
            self.len += more.len();
        }
        self
    }

    #[track_caller]
    pub(crate) const fn fail(self) -> ! {
        match str::from_utf8(self.bytes.split_at(self.len).0) {
            Ok(message) => panic!("{}", message),
            Err(_) => unreachable!(),
        }
    }
}

#[cfg(test)]
mod tests {
    use glam::{Quat, Vec3};

    use super::*;

    #[test]
    #[should_panic = "`Pose` needs padding, since a pack aligns a `Quat` or a `Vec4` to 16 bytes: \
                      reorder its fields, or add `_pad: Pad<4>` before `rotation`"]
    fn a_gap_that_only_a_pack_has_is_explained() {
        let position = RustField("position", 0, Extent::of::<Vec3>(), false);
        let rotation = RustField("rotation", 12, Extent::of::<Quat>(), false);
        assert_layout("Pose", Extent { size: 28, align: 4 }, &[position, rotation]);
    }
}
