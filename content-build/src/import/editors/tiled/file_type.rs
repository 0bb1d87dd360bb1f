//! Checks that a file is the map, tileset or template that it is used as.

use crate::diagnostics::{Code, quoted};
use crate::import::editors::element::Element;

/// Checks that a file's type is `wanted`. Old JSON files give no type, and are known by having
/// `key`.
pub(super) fn expect(top: Element<'_>, wanted: &str, key: &str) -> Option<()> {
    let said = top.object()?.tag().map_or_else(|| top.text_at("type"), Into::into);
    if said == wanted || (said.is_empty() && top.get(key).is_some()) {
        return Some(());
    }
    let help =
        if said.is_empty() { said } else { format!("it says that it is a {}", quoted(&said)) };
    top.refuse(Code::EditorFile, format!("this file is not a Tiled {wanted}"), help)
}
