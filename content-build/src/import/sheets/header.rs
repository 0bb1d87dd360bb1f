//! Finds the header row, and the property that each of its cells names.

use std::collections::BTreeSet;
use std::rc::Rc;

use foldhash::HashMap;
use precast_core::model::{Model, RecordShape};

use super::cell::{starts_like_note, unescaped};
use super::number::Number;
use super::sheet::{LOWEST_ROW, Sheet};
use crate::import::wanted::Wanted;
use crate::source::conventions::{ABSTRACT, BASE, PATCH, REMOVE};

const LONGEST_NAME: usize = 512;
const LANES: [&str; 4] = ["x", "y", "z", "w"];
/// The booleans that a record may have besides its properties.
pub(super) const FLAGS: [&str; 3] = [PATCH, REMOVE, ABSTRACT];

pub(super) fn is_note(header: &str) -> bool {
    header.starts_with('#')
}

#[inline]
pub(super) fn is_note_row(sheet: &Sheet, row: usize) -> bool {
    matches!(sheet.cells().row(row), [only] if starts_like_note(sheet.text(only)))
}

/// Whether a name is like `$patch`, where the sign is not punctuation.
fn is_reserved(name: &str) -> bool {
    name.strip_prefix('$').is_some_and(|rest| rest.starts_with(char::is_alphabetic))
}

/// As `folded`, but `$base` is not the property `base`.
fn loose(name: &str) -> String {
    format!("{}{}", if is_reserved(name) { "$" } else { "" }, folded(name))
}

/// A name without its case and punctuation.
pub(super) fn folded(name: &str) -> String {
    name.chars().filter(|it| it.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Step {
    /// A member's place among its object's, and its key.
    Key(usize, String),
    /// One number of a vector.
    Lane(usize),
}

/// The type that a column has, while each of some unions is of a variant.
#[derive(Clone)]
pub(super) struct Case<'m> {
    pub wanted: Wanted<'m>,
    /// The path of each union's tag, and the variant.
    pub when: Vec<(Vec<Step>, &'m str)>,
}

/// What a header names.
pub(crate) struct Target<'m> {
    pub path: Vec<Step>,
    pub(super) cases: Vec<Case<'m>>,
}

pub(super) enum Unresolved<'m> {
    /// The part of the header that names nothing, and the names that could stand there.
    Unknown(String, Rc<Members<'m>>),
    Ambiguous([&'m str; 2]),
}

/// A field, or a union's tag.
struct Member<'m> {
    id: &'m str,
    /// More than one if several variants have it.
    types: Vec<(Wanted<'m>, Option<&'m str>)>,
}

/// The members of a record or a union, by their exact and their folded names.
#[derive(Default)]
pub(super) struct Members<'m> {
    all: Vec<Member<'m>>,
    exact: HashMap<&'m str, usize>,
    loose: HashMap<String, Vec<usize>>,
}

impl<'m> Members<'m> {
    fn add(&mut self, id: &'m str, wanted: Wanted<'m>, variant: Option<&'m str>) {
        let at = *self.exact.entry(id).or_insert_with(|| {
            self.loose.entry(loose(id)).or_default().push(self.all.len());
            self.all.push(Member { id, types: Vec::new() });
            self.all.len() - 1
        });
        self.all[at].types.push((wanted, variant));
    }

    /// The names that an unknown one could have been meant as.
    pub fn like(&self, name: &str) -> impl Iterator<Item = &'m str> {
        self.all.iter().map(|it| it.id).filter(move |id| !is_reserved(id) || is_reserved(name))
    }

    fn find(&self, name: &str) -> Result<Option<usize>, Unresolved<'m>> {
        if let Some(&at) = self.exact.get(name) {
            return Ok(Some(at));
        }
        match self.loose.get(&loose(name)).map(Vec::as_slice) {
            Some(&[first, second, ..]) => {
                Err(Unresolved::Ambiguous([first, second].map(|at| self.all[at].id)))
            }
            found => Ok(found.map(|only| only[0])),
        }
    }
}

/// The names that the columns of one table can have.
pub(crate) struct Names<'m> {
    pub(super) model: &'m Model,
    table: usize,
    /// By the id of the record or the union, and `None` for the table.
    members: HashMap<Option<&'m str>, Rc<Members<'m>>>,
}

impl<'m> Names<'m> {
    pub fn new(model: &'m Model, table: usize) -> Self {
        Self { model, table, members: HashMap::default() }
    }

    /// The members of a record or a union, or with `None`, of the table.
    fn members_of(&mut self, wanted: Option<Wanted<'m>>) -> Rc<Members<'m>> {
        let (model, table) = (self.model, &self.model.tables()[self.table]);
        let (id, tag, records): (_, _, Vec<&RecordShape>) = match wanted {
            Some(Wanted::Record(record)) => (Some(&*record.name.id), None, vec![record]),
            Some(Wanted::Union(union)) => {
                let variants = union.variants.iter().map(|&it| &model.records()[it]);
                (Some(&*union.name.id), Some(&*union.tag), variants.collect())
            }
            Some(_) => return Rc::default(),
            None => {
                let shapes = model.shapes_of(&table.record);
                let variants =
                    shapes.iter().flat_map(|union| &union.variants).map(|&it| &model.records()[it]);
                (
                    None,
                    shapes.map(|union| &*union.tag),
                    [&table.record].into_iter().chain(variants).collect(),
                )
            }
        };
        let members = self.members.entry(id).or_insert_with(|| {
            let mut members = Members::default();
            tag.into_iter().for_each(|tag| members.add(tag, Wanted::Key, None));
            for record in records {
                let is_shared = std::ptr::eq(record, &table.record);
                for (index, field) in
                    record.fields.iter().enumerate().filter(|it| Some(it.0) != record.flattened)
                {
                    let wanted = match Wanted::in_cell(model, &field.shape) {
                        Wanted::Text if is_shared && table.is_key(index) => Wanted::Key,
                        other => other,
                    };
                    members.add(
                        &field.name.id,
                        wanted,
                        tag.filter(|_| !is_shared).map(|_| &*record.name.id),
                    );
                }
            }
            FLAGS
                .iter()
                .filter(|_| id.is_none())
                .for_each(|flag| members.add(flag, Wanted::Boolean, None));
            let bases = [BASE].into_iter().chain(table.base_key.as_deref());
            for key in bases.filter(|key| id.is_none() && table.record.field(key).is_none()) {
                members.add(key, Wanted::Key, None);
            }
            Rc::new(members)
        });
        members.clone()
    }

    /// The path that a header names, if it names one.
    pub fn path_of(&mut self, header: &str) -> Option<Vec<Step>> {
        self.resolve(header).ok().flatten().map(|target| target.path)
    }

    /// What a header names, or `None` for a note.
    pub(super) fn resolve(&mut self, header: &str) -> Result<Option<Target<'m>>, Unresolved<'m>> {
        let mut rest = unescaped(header.trim());
        let mut members = self.members_of(None);
        if is_note(rest) && !members.exact.contains_key(rest) {
            return Ok(None);
        } else if rest.len() > LONGEST_NAME {
            return Err(Unresolved::Unknown(rest.into(), Rc::default()));
        }
        let mut path = Vec::new();
        let mut cases = vec![Case { wanted: Wanted::Unknown, when: Vec::new() }];
        loop {
            let outer = cases.swap_remove(0);
            let (step, inner) = match outer.wanted {
                Wanted::Map(item) => {
                    let wanted = Wanted::in_cell(self.model, item);
                    let (key, inner) =
                        rest.split_once('.').filter(|_| has_members(wanted)).unwrap_or((rest, ""));
                    cases = vec![Case { wanted, ..outer }];
                    (Step::Key(0, key.into()), inner)
                }
                Wanted::Floats(lanes) => {
                    let lane = LANES[..lanes].iter().position(|lane| *lane == folded(rest));
                    cases = vec![Case { wanted: Wanted::Floats(1), ..outer }];
                    (
                        Step::Lane(lane.ok_or_else(|| {
                            let mut known = Members::default();
                            LANES[..lanes]
                                .iter()
                                .for_each(|it| known.add(it, Wanted::Floats(1), None));
                            Unresolved::Unknown(rest.into(), known.into())
                        })?),
                        "",
                    )
                }
                _ => {
                    let (at, inner) = split(&members, rest)?;
                    let tag = || [&path[..], &[Step::Key(0, members.all[0].id.into())]].concat();
                    let case = |&(wanted, variant): &(_, Option<&'m str>)| Case {
                        wanted,
                        when: outer
                            .when
                            .iter()
                            .cloned()
                            .chain(variant.map(|it| (tag(), it)))
                            .collect(),
                    };
                    cases = members.all[at].types.iter().map(case).collect();
                    (Step::Key(at, members.all[at].id.into()), inner)
                }
            };
            path.push(step);
            if inner.is_empty() {
                return Ok(Some(Target { path, cases }));
            }
            cases.retain(|case| has_members(case.wanted));
            // Variants can each have a record of their own under one name.
            let has_it =
                |case: &Case<'m>| split(&self.members_of(Some(case.wanted)), inner).is_ok();
            let first = cases.iter().position(has_it).unwrap_or(0);
            cases.swap(0, first);
            (rest, members) = (inner, self.members_of(Some(cases[0].wanted)));
        }
    }
}

fn has_members(wanted: Wanted<'_>) -> bool {
    matches!(wanted, Wanted::Record(_) | Wanted::Union(_) | Wanted::Map(_) | Wanted::Floats(2..))
}

/// The member that a name starts with, and the rest of the name. Any punctuation may stand for the dot.
fn split<'m, 'n>(
    members: &Rc<Members<'m>>,
    name: &'n str,
) -> Result<(usize, &'n str), Unresolved<'m>> {
    if let Some(at) = members.find(name)? {
        return Ok((at, ""));
    }
    let dots = name.rmatch_indices('.');
    for (end, mark) in dots.chain(name.rmatch_indices(|it: char| !it.is_alphanumeric())) {
        let inner = name[end + mark.len()..].trim_start();
        if let Some(at) = members.find(&name[..end])?
            && members.all[at].types.iter().any(|&(wanted, _)| has_members(wanted))
            && !inner.is_empty()
        {
            return Ok((at, inner));
        }
    }
    Err(Unresolved::Unknown(name.into(), members.clone()))
}

/// The index of the header among the rows that are not empty, and how many properties it names.
pub(super) fn find(sheet: &Sheet, names: &mut Names<'_>) -> (usize, usize) {
    let width = |row| sheet.cells().row(row).len();
    let (mut best, mut most) = (0, (0, 0));
    for row in 0..sheet.cells().rows.len().min(LOWEST_ROW) {
        let mut paths = BTreeSet::new();
        let (mut unknown, mut has_number) = (0, false);
        for text in sheet.cells().row(row).iter().map(|cell| sheet.text(cell)) {
            match names.resolve(text) {
                Ok(target) => paths.extend(target.map(|it| it.path)),
                Err(_) => {
                    unknown += 1;
                    has_number |= Number::parse(text.trim()).is_some();
                }
            }
        }
        let score = (paths.len(), width(row).min(2));
        // A header with misspelt names has records under it, and they must not be passed over as titles.
        let is_wide = |above| 2 * width(above) > width(row);
        if most >= (1, 2) && score > most && is_wide(best) && (best + 1..row).any(is_wide) {
            break;
        } else if score > most && !(has_number && most.0 > 0) {
            (best, most) = (row, score);
        }
        // Looking further could take a repeat of the header for it.
        if best == row && paths.len() >= unknown.max(2) {
            break;
        }
    }
    (best, most.0)
}
