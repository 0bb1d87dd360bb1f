//! Loads the model from `schema.json`. When a game's own types give the model, it checks that the
//! file is up to date instead.

use std::sync::Arc;

use precast_core::model::Model;
use precast_core::schema::Schema;
use precast_core::schema::finding::{Finding, Problem};

use crate::diagnostics::{Code, Fault, Faults, Gauge, Limits, Source, nearest, nearest_help};
use crate::import::{NamedFile, parse_json, read_json};
use crate::source::{Document, Node, Reader, Root, schema_json};

/// A model, and the JSON that faults in it are reported against.
pub(crate) struct LoadedSchema {
    pub model: Arc<Model>,
    pub document: Document,
}

pub(crate) fn read(file: &NamedFile, root: &Root<'_>, faults: &mut Faults) -> Option<LoadedSchema> {
    load(read_json(root, file, usize::MAX, faults).ok()?, faults)
}

pub(crate) fn load(document: Document, faults: &mut Faults) -> Option<LoadedSchema> {
    let model = parse(&document, faults)?;
    Some(LoadedSchema { model: Arc::new(model), document })
}

fn parse(document: &Document, faults: &mut Faults) -> Option<Model> {
    let mark = faults.mark();
    let mut reader = Reader::new(&document.source, faults);
    let findings = match Schema::from_value(&reader.value(document.root())).and_then(Model::new) {
        Ok(model) => return (faults.mark() == mark).then_some(model),
        Err(findings) => findings,
    };
    for finding in findings.iter().filter(|finding| !follows_from_a_typo(finding, document.root()))
    {
        report(&mut reader, document.root(), finding);
    }
    None
}

/// Whether a missing field is only misspelt, which is reported as an unknown one.
fn follows_from_a_typo(finding: &Finding, root: Node<'_>) -> bool {
    let (Problem::MissingField, Some((missing, _))) = (finding.problem, &finding.unknown) else {
        return false;
    };
    let mut keys = root.follow(&finding.path).members().filter_map(|(key, _)| key.string());
    // The other keys of a property that lacks `type` are never reported as unknown, so `type` must
    // be reported as missing.
    missing != "type" && keys.any(|key| nearest(&key, [missing.as_str()]).is_some())
}

/// Reports a finding at its path from `node`.
pub(crate) fn report(reader: &mut Reader<'_>, node: Node<'_>, finding: &Finding) {
    let node = node.follow(&finding.path);
    let span =
        if finding.problem == Problem::UnknownField { node.key().span() } else { node.span() };
    reader.report(span, |place| {
        let unknown = finding.unknown.as_ref();
        let help =
            unknown.map(|(name, known)| nearest_help(name, known.iter().map(String::as_str)));
        Fault::new(finding.problem.into(), place, &finding.message).help(help.unwrap_or_default())
    });
}

/// Takes the model from a game's types, and reports a `schema.json` that `renew` should rewrite.
pub(crate) fn of_game(
    model: &Arc<Model>,
    renew: &str,
    file: Option<&NamedFile>,
    root: &Root<'_>,
    faults: &mut Faults,
) -> Option<LoadedSchema> {
    if let Some(file) = file {
        check_fresh(model, renew, file, root, faults);
    }
    of_model(model, "<the game's types>", faults)
}

pub(crate) fn of_model(
    model: &Arc<Model>,
    name: &str,
    faults: &mut Faults,
) -> Option<LoadedSchema> {
    let source = Source::new(name, schema_json(model));
    let document = Document::well_formed(source, usize::MAX, &own_limits(), faults).ok()?;
    Some(LoadedSchema { model: model.clone(), document })
}

/// A game's schema is not content, so the limits set for content do not bind it.
fn own_limits() -> Gauge {
    Gauge::new(Limits::default())
}

fn check_fresh(model: &Model, renew: &str, file: &NamedFile, root: &Root<'_>, faults: &mut Faults) {
    let stale = |place, message: String| {
        Fault::new(Code::StaleSchema, place, message).help(format!("renew it with `{renew}`"))
    };
    let bytes = match root.read(&file.name) {
        Ok(Some(bytes)) => bytes,
        Ok(None) => {
            return faults.error(|| {
                stale(file.place.clone(), format!("`{}` has not been written yet", file.name))
            });
        }
        Err(fault) => return faults.error(|| *fault),
    };
    // The file's own faults are dropped, since renewing it fixes them all.
    let mut ignored = Faults::new(root.gauge);
    let document = parse_json(&file.name, bytes, usize::MAX, &own_limits(), &mut ignored).ok();
    let Some((written, document)) =
        document.and_then(|document| Some((parse(&document, &mut ignored)?, document)))
    else {
        return faults
            .error(|| stale(file.place.clone(), format!("`{}` is not a valid schema", file.name)));
    };
    let names = [file.name.as_str(), "the game"];
    let place = document.source.place(document.root().span().first_byte());
    if let Some(difference) = written.schema().difference(model.schema(), names) {
        faults.error(|| stale(place, format!("the schema is out of date: {difference}")));
    } else if schema_json(&written) != schema_json(model) {
        faults.warning(|| {
            stale(place, "the schema's help text, runtime types or `rules` are out of date".into())
        });
    }
}
