//! The second pass over inheritance: decodes what each relative gives, after its base, and has core merge the two.

use std::collections::BTreeMap;
use std::rc::Rc;

use foldhash::HashMap;
use precast_core::layers::{Base, InheritError, InheritanceNode, flatten};
use precast_core::model::{RecordWriter, TableModel};
use precast_core::pack::blobs::{Data, TableBlob};
use precast_core::pack::changes::{self, Family};
use precast_core::schema::finding::{Path, Step};
use precast_core::schema::value::Value;

use super::keys::RecordSource;
use super::relatives::{Relative, marks};
use super::table_outline::TableOutline;
use crate::decode::{BlobBuilder, Decoder, Head, NameSet, Part, Scope, outcome};
use crate::diagnostics::{Code, Fault, Faults, Place, quoted};
use crate::source::{Extent, Reader, Tree};

/// A table's relatives, decoded.
pub(super) struct DecodedFamily {
    /// `None` if decoding has stopped.
    pub family: Option<Family>,
    /// For each of the family's relatives, its index in the outline, and where it belongs unless it has a fault.
    places: Vec<(usize, Option<InheritanceNode>)>,
    /// The definitions that each row refers to, itself or through a base.
    pub uses: Vec<(usize, (usize, usize))>,
}

/// What a relative's `base` names.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Parent<'a> {
    /// An index in the outline's relatives.
    Relative(usize),
    /// One of the pack's own records, which has no base.
    Row(usize),
    /// A record of the packs beneath a layer, by its key.
    Beneath(&'a str),
}

/// Decodes the relatives of one table.
struct Decoding<'a> {
    table: usize,
    model: &'a TableModel,
    outline: &'a TableOutline<'a>,
    scope: &'a Scope<'a>,
    by_key: HashMap<&'a str, usize>,
    /// The outcome of each record that is a base, or `None` if it has a fault.
    outcomes: BTreeMap<Parent<'a>, Option<Rc<Value>>>,
}

/// `faulty` has the table's other rows that have a fault, in order.
pub(super) fn decode(
    (table, outline): (usize, &TableOutline<'_>),
    faulty: &[usize],
    scope: &Scope<'_>,
    faults: &mut Faults,
) -> DecodedFamily {
    let model = &scope.model.tables()[table];
    let relatives = &outline.relatives;
    let by_key = relatives.iter().map(|it| &*it.key).zip(0..).collect();
    let mut decoding = Decoding { table, model, outline, scope, by_key, outcomes: BTreeMap::new() };
    let parents = Vec::from_iter(relatives.iter().map(|it| decoding.parent(it, faults)));
    let order = bases_first(relatives, &parents, faults);
    let mut is_base = vec![false; relatives.len()];
    for parent in parents.iter().flatten().flatten() {
        if let &Parent::Relative(index) = parent {
            is_base[index] = true;
        }
    }

    let mut blob = BlobBuilder::new(scope, table);
    let size = model.record.size;
    let mut rows = blob.reserve(order.len(), size).unwrap_or_default();
    let mut decoded = DecodedFamily { family: None, places: Vec::new(), uses: Vec::new() };
    let mut stored = Vec::new();
    let mut position = vec![0; relatives.len()];
    let mut used: Vec<Vec<(usize, usize)>> = Vec::new();
    for (&index, row) in order.iter().zip(rows.chunks_exact_mut(size)) {
        let relative = &relatives[index];
        let parent = parents[index].filter(|_| !relative.is_faulty);
        let beneath = parent.and_then(|parent| match parent {
            Some(Parent::Row(row)) if faulty.binary_search(&row).is_ok() => None,
            Some(parent) => decoding.outcome(parent, &mut blob, faults).map(Some),
            None => Some(None),
        });
        let mark = faults.mark();
        let members = beneath
            .as_ref()
            .map(|it| decoding.members(relative, it.as_deref(), (&mut blob, row), faults));
        let beneath = beneath.filter(|_| faults.mark() == mark);
        if is_base[index] {
            let own = beneath
                .as_ref()
                .and_then(|it| decoding.over(it.as_deref(), relative.origin, &mut blob, faults));
            decoding.outcomes.insert(Parent::Relative(index), own);
        }
        let base = match parent.flatten() {
            Some(Parent::Relative(index)) => Some(Base::Relative(position[index])),
            Some(Parent::Row(row)) => Some(Base::Row(row)),
            Some(Parent::Beneath(_)) | None => None,
        };
        let row = decoding.own_row(&relative.key).filter(|_| !relative.is_abstract);
        let mut own = Vec::from_iter(blob.definitions_used.iter_mut().flat_map(|it| it.drain(..)));
        match base {
            Some(Base::Relative(at)) => own.extend(used.get(at).into_iter().flatten()),
            Some(Base::Row(row)) => own.push((table, row)),
            None => {}
        }
        // An abstract record has no row for a fault to lead back to, so its descendants take on its references.
        decoded.uses.extend(row.into_iter().flat_map(|row| own.iter().map(move |&it| (row, it))));
        blob.spend(size_of_val(&*own));
        used.push(row.map_or(own, |row| vec![(table, row)]));
        position[index] = stored.len();
        decoded.places.push((index, beneath.map(|_| InheritanceNode { row, base })));
        stored.push(changes::Relative {
            key: relative.key.clone(),
            base: relative.base.as_ref().map(|(key, _)| key.clone()),
            is_abstract: relative.is_abstract,
            was: Vec::new(),
            members: members.unwrap_or_default(),
        });
    }
    let pools = blob.finish(&format!("table `{}`", model.record.name.id), &outline.place, faults);
    let values = pools.map(|pools| TableBlob { rows: Data(rows), pools });
    decoded.family = values.map(|values| Family { table: table as u32, relatives: stored, values });
    decoded
}

impl<'a> Decoding<'a> {
    /// The row of one of the pack's own records, which a layer adds and does not patch.
    fn own_row(&self, key: &str) -> Option<usize> {
        match &self.outline.layer {
            Some(layer) => layer.added.get(key).copied(),
            None => self.scope.tables[self.table].find(key).map(|row| row as usize),
        }
    }

    /// `None` if its base cannot be found.
    fn parent(
        &self,
        relative: &'a Relative<'a>,
        faults: &mut Faults,
    ) -> Option<Option<Parent<'a>>> {
        let Some((key, span)) = &relative.base else { return Some(None) };
        let own = self.by_key.get(&**key).map(|&index| Parent::Relative(index));
        let beneath = || {
            self.outline.has_beneath(self.scope, self.table, key).then_some(Parent::Beneath(key))
        };
        let found = own.or_else(|| self.own_row(key).map(Parent::Row)).or_else(beneath);
        let keys = &self.scope.tables[self.table];
        if found.is_none() && (relative.is_faulty || keys.unread.may_include(key)) {
            faults.suppress();
        } else if found.is_none() {
            faults.error(|| {
                let abstracts = keys.excluded.iter().flat_map(|(names, _)| names.iter());
                let known = NameSet::listed(
                    keys.iter().chain(abstracts).filter(|it| *it != relative.key),
                    Default::default(),
                );
                let message = format!("unknown {} {}", self.model.record.name.id, quoted(key));
                let place = relative.origin.document.source.place(*span);
                Fault::new(Code::UnknownReference, place, message)
                    .help(known.help(key).unwrap_or_default())
            });
        }
        found.map(Some)
    }

    /// What a base has come to, unless it has a fault.
    fn outcome(
        &mut self,
        parent: Parent<'a>,
        blob: &mut BlobBuilder<'_>,
        faults: &Faults,
    ) -> Option<Rc<Value>> {
        if let Some(known) = self.outcomes.get(&parent) {
            return known.clone();
        }
        let found = match parent {
            Parent::Relative(_) => None,
            Parent::Row(row) => self.over(None, self.outline.rows[row], blob, faults),
            Parent::Beneath(key) => {
                let beneath = self.outline.beneath(self.scope, self.table, key)?;
                match self.outline.layer.as_ref()?.patched.get(key) {
                    Some(&row) => self.over(Some(&beneath), self.outline.rows[row], blob, faults),
                    None => Some(Rc::new(beneath)),
                }
            }
        };
        self.outcomes.entry(parent).or_insert(found).clone()
    }

    /// The outcome of a record or a patch over what is beneath it.
    fn over(
        &self,
        beneath: Option<&Value>,
        origin: RecordSource<'_>,
        blob: &mut BlobBuilder<'_>,
        faults: &Faults,
    ) -> Option<Rc<Value>> {
        let source = &origin.document.source;
        let mut tree = Tree::default();
        // Its faults are reported where it is decoded.
        let mut given = Reader::new(source, &mut faults.fork()).value(tree.read(
            &source.text,
            origin.span,
            Extent::ALL,
        ));
        if origin.is_bare() {
            let other = (0..2).find(|&index| !self.model.is_key(index))?;
            given = Value::object([(&self.model.record.fields[other].name.id, given)]);
        }
        let merged = outcome(self.scope.model, &self.model.record, beneath, given);
        blob.spend(size_of_value(&merged))?;
        Some(Rc::new(merged))
    }

    /// Decodes the values that a relative gives into its row.
    fn members(
        &self,
        relative: &Relative<'_>,
        beneath: Option<&Value>,
        (blob, row): (&mut BlobBuilder<'a>, &mut [u8]),
        faults: &mut Faults,
    ) -> Vec<changes::Member> {
        let Relative { origin, is_abstract, .. } = *relative;
        let source = &origin.document.source;
        let mut tree = Tree::default();
        let node = tree.read(&source.text, origin.span, Extent::ALL);
        let keys = Vec::from_iter(self.model.keys.iter().map(|key| key.index));
        let marks = marks(self.model);
        origin.with_outer_key(self.model, &mut Tree::default(), |outer_key| {
            let head = Head {
                marks: &marks,
                ignore: origin.ignored_key(),
                keys: &keys,
                gives_key: true,
                outer_key,
            };
            let out = RecordWriter::new(self.scope.model, &self.model.record, row);
            Decoder::new(Reader::new(source, faults), None, blob).patch(
                Part { node, beneath, is_abstract },
                head,
                out,
            )
        })
    }
}

/// Roughly how much memory a value takes. It is the same on every platform.
fn size_of_value(value: &Value) -> usize {
    32 + match value {
        Value::Text(text) => text.len(),
        Value::List(items) => items.iter().map(size_of_value).sum(),
        Value::Object(members) => {
            members.iter().map(|(key, it)| key.len() + size_of_value(it)).sum()
        }
        _ => 0,
    }
}

/// The indexes of the relatives, each after its base. It reports each loop.
fn bases_first(
    relatives: &[Relative<'_>],
    parents: &[Option<Option<Parent<'_>>>],
    faults: &mut Faults,
) -> Vec<usize> {
    let mut order = Vec::new();
    let mut is_met = vec![false; relatives.len()];
    for start in 0..relatives.len() {
        let mut chain = Vec::new();
        let mut next = Some(start);
        while let Some(index) = next.filter(|&index| !is_met[index]) {
            is_met[index] = true;
            chain.push(index);
            next = if let Some(Some(Parent::Relative(base))) = parents[index] {
                Some(base)
            } else {
                None
            };
        }
        if let Some(first) = chain.iter().position(|&index| Some(index) == next) {
            faults.error(|| {
                loop_of(Vec::from_iter(chain[first..].iter().map(|&index| &relatives[index])))
            });
        }
        order.extend(chain.into_iter().rev());
    }
    order
}

fn loop_of(records: Vec<&Relative<'_>>) -> Fault {
    const MOST_SHOWN: usize = 12;
    let place = |it: &Relative<'_>| {
        it.origin.document.source.place(it.base.as_ref().map_or(it.origin.span, |it| it.1))
    };
    let (first, last) = (records[0], records[records.len() - 1]);
    if records.len() == 1 {
        let message = format!("{} is its own base", quoted(&first.key));
        return Fault::new(Code::InheritanceLoop, place(first), message)
            .help("name another record, or none");
    }
    let mut keys = Vec::from_iter(records.iter().take(MOST_SHOWN).map(|it| quoted(&it.key)));
    keys.extend(
        (records.len() > MOST_SHOWN).then(|| format!("{} more", records.len() - MOST_SHOWN)),
    );
    let message =
        format!("these bases go round in a loop: {}, and back to {}", keys.join(" to "), keys[0]);
    Fault::new(Code::InheritanceLoop, place(first), message)
        .help("take the base away from one of them")
        .related(place(last), "the loop closes here")
}

impl DecodedFamily {
    /// A base pack's table with the rows of its relatives filled in. Those that have a fault are added to `faulty`.
    pub fn fill(
        &self,
        flat: TableBlob,
        outline: &TableOutline<'_>,
        scope: &Scope<'_>,
        (faulty, faults): (&mut Vec<usize>, &mut Faults),
    ) -> Option<TableBlob> {
        let family = self.family.as_ref()?;
        let table = family.table as usize;
        let kin = Vec::from_iter(self.places.iter().map(|&(_, kin)| kin));
        let flattened =
            flatten(scope.model, (&flat, family), &kin, &mut |bytes| scope.expansion.spend(bytes));
        let what =
            format!("with inheritance, table `{}`", scope.model.tables()[table].record.name.id);
        scope.expansion.check(scope.gauge, &what, &outline.place, faults).then_some(())?;
        let Some(flattened) = flattened else {
            faults.error(|| {
                Fault::new(Code::Limit, outline.place.clone(), format!("{what} is too large"))
            });
            return None;
        };
        for (at, misfit) in flattened.misfits {
            let Relative { key, origin, .. } = &outline.relatives[self.places[at].0];
            faulty.extend(scope.tables[table].find(key).map(|row| row as usize));
            match misfit {
                InheritError::Skipped => faults.suppress(),
                InheritError::Missing(paths) => paths.iter().for_each(|path| {
                    faults.error(|| {
                        let place = origin.document.source.place(origin.span.first_byte());
                        Fault::new(Code::MissingField, place, format!("missing field `{path}`"))
                            .help("give it here or in a base, or mark this record `\"$abstract\": true`")
                    })
                }),
                InheritError::Refused { path, cause } => faults.error(|| {
                    let message = format!("`{}` does not fit its base: {cause}", path.trim_start_matches('.'));
                    Fault::new(Code::OutOfRange, place_at(*origin, &path), message)
                }),
            }
        }
        Some(flattened.blob)
    }
}

/// The place in a record of a path such as `.stats.hp`, or of as much of it as is written.
pub(super) fn place_at(origin: RecordSource<'_>, path: &str) -> Place {
    let source = &origin.document.source;
    let mut tree = Tree::default();
    let record = tree.read(&source.text, origin.span, Extent::ALL);
    // The first step may be a flattened union, which is not written.
    let steps = path.split('.').skip(1).map(|key| Step::Key(key.into())).collect::<Vec<_>>();
    let found =
        [0, 1].map(|skipped| record.follow(&Path(steps.iter().skip(skipped).cloned().collect())));
    let found = found.into_iter().max_by_key(|node| node.index()).unwrap_or(record);
    source.place(if found.index() == record.index() {
        found.span().first_byte()
    } else {
        found.span()
    })
}
