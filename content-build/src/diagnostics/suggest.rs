//! Suggests the name that a mistyped one was meant to be.

/// How many bytes of a name are compared. No valid name is longer, and comparing takes quadratic
/// time.
const LONGEST: usize = 128;
const MOST_LISTED: usize = 8;

/// Text from content, in backticks and cut short if it is long.
pub(crate) fn quoted(text: &str) -> String {
    let end = text.floor_char_boundary(80);
    format!("`{}{}`", super::printable(&text[..end]), if end < text.len() { "..." } else { "" })
}

/// Each known name and its distance, nearest first. Case is ignored, and a swap is one edit.
fn ranked<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Vec<(usize, &'a str)> {
    let fold = |text: &str| text[..text.floor_char_boundary(LONGEST)].to_lowercase();
    let name = fold(name);
    let mut ranked: Vec<_> =
        known.into_iter().map(|known| (distance(&name, &fold(known)), known)).collect();
    ranked.sort_unstable();
    ranked.dedup();
    ranked
}

/// The edit distance, except that an abbreviation such as `bool` for `boolean` counts as close.
fn distance(name: &str, known: &str) -> usize {
    let edits = strsim::osa_distance(name, known);
    if name.len() >= 3 && known.starts_with(name) {
        edits.min(name.len().div_ceil(3).min(2))
    } else {
        edits
    }
}

fn is_near(name: &str, distance: usize) -> bool {
    distance <= name.len().min(LONGEST).div_ceil(3)
}

/// The known name that `name` is most likely a typo for.
pub(crate) fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let &(distance, known) = ranked(name, known).first()?;
    is_near(name, distance).then_some(known)
}

/// Help for an unknown name: the one that was likely meant, or else the nearest few.
#[doc(hidden)]
pub fn nearest_help<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let ranked = ranked(name, known);
    let listed: Vec<_> = ranked.iter().take(MOST_LISTED).map(|(_, known)| quoted(known)).collect();
    match ranked.as_slice() {
        [] => String::new(),
        [(distance, _), rest @ ..] if rest.is_empty() || is_near(name, *distance) => {
            format!("did you mean {}?", listed[0])
        }
        _ if ranked.len() > MOST_LISTED => format!("the nearest are {}", listed.join(", ")),
        _ => format!("use one of {}", listed.join(", ")),
    }
}

/// As [`nearest_help`], for a name that the schema could declare. One that is no typo is likely to be new.
pub(crate) fn schema_help<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known = Vec::from_iter(known);
    let help = nearest_help(name, known.iter().copied());
    match known.len() {
        _ if nearest(name, known.iter().copied()).is_some() => help,
        0 => "add it to the schema".into(),
        1 => format!("{help} If it is new, add it to the schema"),
        _ => format!("{help}; if it is new, add it to the schema"),
    }
}
