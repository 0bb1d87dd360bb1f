//! Why a value cannot be converted.

pub(crate) const INVALID: &str = "no valid value is stored for it";
pub(crate) const TYPE_CHANGED: &str = "its type has changed";

pub(crate) struct ConvertError {
    /// From the outermost value down, such as `.items[2].count`.
    pub path: String,
    pub cause: String,
    /// Whether the value names a definition that is gone, and the game would rather lose the value than the save.
    pub is_droppable: bool,
}

impl<T: Into<String>> From<T> for ConvertError {
    fn from(cause: T) -> Self {
        Self { path: String::new(), cause: cause.into(), is_droppable: false }
    }
}

impl ConvertError {
    /// Puts a step in front of the path.
    pub fn under(self, step: std::fmt::Arguments<'_>) -> Self {
        Self { path: format!("{step}{}", self.path), ..self }
    }

    pub(super) fn too_large(number: impl std::fmt::Display) -> Self {
        format!("{number} no longer fits its type").into()
    }

    pub(super) fn wrong_length(len: usize) -> Self {
        format!("its {len} items no longer fit").into()
    }
}
