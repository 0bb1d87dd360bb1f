//! Opens the new pack, runs the game's own rules on it, and finds their faults in the sources.

use std::sync::Arc;

use precast_core::catalog::{Catalog, Subject};
use precast_core::layers::{Culprit, Refusal};
use precast_core::pack::{Archive, PackError};
use precast_core::schema::finding::{Finding, Path, Step};

use super::assembled::Assembled;
use super::definitions::FaultyRows;
use super::family::place_at;
use super::inputs::Inputs;
use super::keys::RecordSource;
use super::layer::Layer;
use super::level::EntityKey;
use super::parallel::in_parallel;
use super::{level, schema};
use crate::diagnostics::{Code, Fault, Faults, Place, Span};
use crate::source::{Document, Extent, Reader, Tree};

/// What is needed to trace a rule's finding back to a place in a source file.
pub(super) struct Sources<'a> {
    pub assembled: &'a Assembled<'a>,
    pub faulty_rows: &'a FaultyRows,
    pub layer: Option<&'a Layer<'a>>,
    /// The place in `precast.json` for faults that have no place of their own.
    pub project: Place,
}

struct Shared(Arc<Vec<u8>>);

impl AsRef<[u8]> for Shared {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

/// Runs the game's rules on the pack without copying it, and returns it. A layer is first mounted
/// on its base, as in a game.
pub(super) fn check_rules(
    pack: Vec<u8>,
    inputs: &Inputs<'_>,
    sources: &Sources<'_>,
    faults: &mut Faults,
) -> Option<Vec<u8>> {
    let model = &inputs.schema.model;
    let pack = Arc::new(pack);
    let mut check = || {
        let catalog = inputs.draft(Archive::open(Box::new(Shared(pack.clone())))?)?;
        if let Some(layer) = sources.layer {
            layer.check_removals(&catalog, faults)?;
        }
        if model.has_rules() {
            run_rules(&catalog, sources, faults)?;
        }
        Ok(())
    };
    if (model.has_rules() || inputs.base.is_some())
        && let Err(Refusal { error: why, culprit }) = check()
    {
        let is_layer = matches!(why, PackError::Layer { .. });
        let code = if is_layer { Code::IncompatibleLayer } else { Code::DamagedPack };
        let place = culprit.and_then(|culprit| sources.place_of(&culprit));
        faults
            .error(|| Fault::new(code, place.unwrap_or(sources.project.clone()), why.to_string()));
        return None;
    }
    Some(Arc::unwrap_or_clone(pack))
}

impl Sources<'_> {
    fn origin(&self, table: usize, row: usize) -> Option<RecordSource<'_>> {
        let own = self.layer.map_or(Some(row), |layer| layer.own_row(table, row))?;
        self.assembled.tables[table].rows.get(own).copied()
    }

    /// Where the layer writes what a mount has refused, if it does.
    fn place_of(&self, culprit: &Culprit) -> Option<Place> {
        match culprit {
            Culprit::Record { table, keys, path } => {
                let origin =
                    keys.iter().find_map(|key| self.assembled.tables[*table].origin(key))?;
                Some(place_at(origin, path))
            }
            Culprit::Entity { level, id } => {
                let patch =
                    self.assembled.patches.iter().find(|it| it.level.id().index() == *level)?;
                Some(patch.document.source.place(patch.span_of(id)))
            }
        }
    }

    /// Reports that a definition or level of the base breaks a rule once the layer is mounted.
    fn report_beneath(&self, what: &str, finding: &Finding, faults: &mut Faults) {
        let message = format!("with this layer, the {what} breaks a rule of the game: {finding}");
        faults.error(|| Fault::new(Code::GameRule, self.project.clone(), message));
    }
}

/// Runs the rules on each value that has no other fault, so that one cause is reported once.
fn run_rules(
    catalog: &Catalog,
    sources: &Sources<'_>,
    faults: &mut Faults,
) -> Result<(), PackError> {
    let mark = faults.mark();
    let Assembled { levels, scope, .. } = sources.assembled;
    let is_sound = |subject| matches!(subject, Subject::Definition { table, row } if !sources.faulty_rows.contains(&(table, row)));
    let of_definition = |subject, mut finding: Finding, faults: &mut Faults| {
        if let Subject::Definition { table, row } = subject
            && is_sound(subject)
        {
            let Some(origin) = sources.origin(table, row) else {
                return sources.report_beneath(&catalog.describe(table, row), &finding, faults);
            };
            finding.path.0.drain(..usize::from(origin.is_bare()).min(finding.path.0.len()));
            report(origin.document, origin.span, &finding, faults);
        }
    };
    catalog.review_definitions(&is_sound, &mut |subject, finding| {
        of_definition(subject, finding, faults)
    });
    let definitions_hold = faults.mark() == mark;

    let ids: Vec<_> = catalog.levels().map(|(id, _)| id).collect();
    // These are the base's, and those from the cache.
    let is_compiled = |at: usize| levels.binary_search_by_key(&at, |it| it.1.ordinal).is_ok();
    let others = Vec::from_iter(ids.iter().filter(|id| !is_compiled(id.index())));
    let reviewed = in_parallel(&others, scope.gauge, faults, |_, &&id, faults| {
        let what = format!("level `{}`", catalog.level_name(id));
        catalog.verified_level(id)?.review(&|_| definitions_hold, &mut |_, finding| {
            sources.report_beneath(&what, &finding, faults)
        })
    });
    reviewed.into_iter().collect::<Result<(), _>>()?;
    let reviewed = in_parallel(levels, scope.gauge, faults, |_, (outline, decoded), faults| {
        let document = outline.document;
        let is_sound = |subject| match subject {
            Subject::Component { ordinal, component, inherits } => {
                !decoded.faulty.contains(&(ordinal, component)) && (definitions_hold || !inherits)
            }
            _ => decoded.is_clean,
        };
        catalog.verified_level(ids[decoded.ordinal])?.review(
            &is_sound,
            &mut |subject, mut finding| {
                let entity = |ordinal: usize| outline.entities.get(ordinal).copied();
                let span = match subject {
                    Subject::Definition { .. } => return of_definition(subject, finding, faults),
                    _ if outline.format == level::LevelFormat::Custom => None,
                    Subject::Component { ordinal, component, .. } => {
                        let model = catalog.model();
                        let named = decoded.named[ordinal].map(|named| named as usize);
                        let key = outline.format.key_of(model, named, component);
                        let id = (key == EntityKey::Components).then(|| {
                            Step::Key(model.components()[component].record.name.id.clone())
                        });
                        finding.path =
                            Path::default().key(key.name()).join(id).join(finding.path.0);
                        entity(ordinal)
                    }
                    Subject::Entity { ordinal } => entity(ordinal),
                    _ => None,
                };
                report(document, span.unwrap_or(document.root().span()), &finding, faults);
            },
        )
    });
    reviewed.into_iter().collect()
}

fn report(document: &Document, span: Span, finding: &Finding, faults: &mut Faults) {
    // Reading no deeper than the path keeps a finding about a huge level cheap.
    let mut tree = Tree::default();
    let extent = Extent::depth(finding.path.0.len());
    let node = tree.read(&document.source.text, span, extent);
    schema::report(&mut Reader::new(&document.source, faults), node, finding);
}
