//! Short lists in which a later entry overrides an earlier one.

pub(crate) fn replace_or_push<T>(items: &mut Vec<T>, item: T, same: impl Fn(&T) -> bool) {
    match items.iter().position(same) {
        Some(at) => items[at] = item,
        None => items.push(item),
    }
}

pub(crate) fn last_for<K: PartialEq, T: Copy>(settings: &[(K, T)], key: K) -> Option<T> {
    settings.iter().rfind(|setting| setting.0 == key).map(|setting| setting.1)
}
