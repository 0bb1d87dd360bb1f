//! Runs the game's own rules on a draft of the pack, and finds their faults in the sources.

use precast_core::catalog::{Catalog, Subject};
use precast_core::finding::{Finding, Path, Step};
use precast_core::pack::PackError;

use super::level::Key;
use super::{definitions, in_parallel, level, schema};
use crate::diagnostics::Faults;
use crate::limits::Gauge;
use crate::source::{Document, Extent, Reader, Span, Tree};

pub(crate) struct Sources<'a> {
    pub tables: &'a [definitions::Outline<'a>],
    pub faulty_rows: &'a [&'a [bool]],
    pub levels: &'a [(level::Survey<'a>, level::Decoded)],
}

/// A rule sees only values that have no other fault, so that one cause is reported once.
pub(crate) fn run(
    catalog: &Catalog,
    sources: &Sources<'_>,
    gauge: &Gauge,
    faults: &mut Faults,
) -> Result<(), PackError> {
    let mark = faults.mark();
    let sound = |subject| matches!(subject, Subject::Definition { table, row } if !sources.faulty_rows[table][row]);
    let of_definition = |subject, mut finding: Finding, faults: &mut Faults| {
        if let Subject::Definition { table, row } = subject
            && sound(subject)
        {
            let origin = sources.tables[table].rows[row];
            finding.path.0.drain(..usize::from(origin.is_bare).min(finding.path.0.len()));
            report(origin.document, origin.span, &finding, faults);
        }
    };
    catalog.review_definitions(&sound, &mut |subject, finding| {
        of_definition(subject, finding, faults)
    });
    let definitions_hold = faults.mark() == mark;

    let ids: Vec<_> = catalog.levels().map(|(id, _)| id).collect();
    let reviewed =
        in_parallel(sources.levels, gauge, faults, |index, (survey, decoded), faults| {
            let document = survey.document;
            let sound = |subject| match subject {
                Subject::Component { ordinal, component, inherits } => {
                    !decoded.faulty.contains(&(ordinal, component))
                        && (definitions_hold || !inherits)
                }
                _ => decoded.clean,
            };
            catalog.verified_level(ids[index])?.review(&sound, &mut |subject, mut finding| {
                let entity = |ordinal: usize| survey.entities.get(ordinal).copied();
                let span = match subject {
                    Subject::Definition { .. } => return of_definition(subject, finding, faults),
                    _ if survey.form == level::Form::Own => None,
                    Subject::Component { ordinal, component, .. } => {
                        let (model, named) =
                            (catalog.model(), decoded.named[ordinal].map(|named| named as usize));
                        let key = survey.form.key_of(model, named, component);
                        let id = (key == Key::Components).then(|| {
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
            })
        });
    reviewed.into_iter().collect()
}

fn report(document: &Document, span: Span, finding: &Finding, faults: &mut Faults) {
    // Reading no deeper than the path keeps a finding about a huge level cheap.
    let (mut tree, extent) = (Tree::default(), Extent::levels(finding.path.0.len()));
    schema::report(
        &mut Reader::new(&document.source, faults),
        tree.read(&document.source.text, span, extent),
        finding,
    );
}
