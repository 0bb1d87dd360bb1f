//! Short lists in which a later entry overrides an earlier one.

/// Puts `item` in place of the first entry that is the `same`, or else at the end.
pub(crate) fn replace_or_push<T>(items: &mut Vec<T>, item: T, same: impl Fn(&T) -> bool) {
    match items.iter().position(same) {
        Some(at) => items[at] = item,
        None => items.push(item),
    }
}

/// The value of the last entry with this key.
pub(crate) fn last_for<K: PartialEq, T: Copy>(settings: &[(K, T)], key: K) -> Option<T> {
    settings.iter().rfind(|setting| setting.0 == key).map(|setting| setting.1)
}
