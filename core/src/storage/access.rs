//! What a query reads and writes, worked out at compile time.

use crate::schema::plain::layout::Message;

/// Components go by their schema ids, because `TypeId`s cannot be compared in a constant.
/// No two components of a game share an id.
#[derive(Clone, Copy)]
pub enum Access {
    Read(&'static str),
    Write(&'static str),
    All(&'static [Access]),
}

impl Access {
    pub(super) const NONE: Self = Self::All(&[]);

    /// A component that both touch and at least one writes.
    pub(super) const fn conflict(self, other: Self) -> Option<&'static str> {
        match (self, other) {
            (Self::All([]), _) | (_, Self::All([])) | (Self::Read(_), Self::Read(_)) => None,
            (Self::All([first, rest @ ..]), other) | (other, Self::All([first, rest @ ..])) => {
                if let Some(id) = first.conflict(other) {
                    Some(id)
                } else {
                    Self::All(rest).conflict(other)
                }
            }
            (Self::Read(a) | Self::Write(a), Self::Read(b) | Self::Write(b)) => {
                if same(a.as_bytes(), b.as_bytes()) { Some(a) } else { None }
            }
        }
    }

    /// Fails the build if a query would borrow a component twice, once mutably.
    #[track_caller]
    pub(super) const fn assert_no_aliasing(self) {
        if let Self::All([first, rest @ ..]) = self {
            if let Some(id) = first.conflict(Self::All(rest)) {
                Message::new(id)
                    .text("is in this query twice, once as `&mut`: ask for it once")
                    .fail();
            }
            first.assert_no_aliasing();
            Self::All(rest).assert_no_aliasing();
        }
    }

    pub(super) const fn writes(self) -> bool {
        self.conflict(self).is_some()
    }

    /// Fails the build if anything is written.
    #[track_caller]
    pub(super) const fn assert_read_only(self) {
        if let Some(id) = self.conflict(self) {
            Message::new(id)
                .text("is `&mut` in a read-only query: use `query` instead of `read`")
                .fail();
        }
    }
}

/// Fails the build if a loop over slices involves a sparse component or a list.
#[track_caller]
pub(super) const fn assert_dense(sparse: bool) {
    if sparse {
        Message::new("slices")
            .text("cannot involve a sparse component or a list: use `for_each`")
            .fail();
    }
}

const fn same(a: &[u8], b: &[u8]) -> bool {
    let mut agreed = 0;
    while agreed < a.len() && agreed < b.len() && a[agreed] == b[agreed] {
        agreed += 1;
    }
    agreed == a.len() && agreed == b.len()
}
