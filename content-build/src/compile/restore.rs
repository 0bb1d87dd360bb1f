//! Puts a World record into a running world: compiled in memory, then placed as any level is.

use precast_core::catalog::Catalog;
use precast_core::catalog::restore::{
    Destination, Placed, RestoreError, RestoreStatus, RestoredPack,
};
use precast_core::determinism::float_mode::StandardFloats;
use precast_core::pack::PackWriter;
use precast_core::pack::blobs::{Index, LevelEntry, NONE};
use precast_core::schema::identity::InstanceId;

use super::defaults::patterns;
use super::level::LevelFormat;
use super::{level, schema};
use crate::decode::{Defaults, NameSet, Scope, UnreadNames, keys_by_row};
use crate::diagnostics::{
    Code, Diagnostic, Expansion, Faults, Gauge, Limit, Limits, Location, printable,
};
use crate::import::parse_level;
use crate::source::Reader;
use crate::source::conventions::LEVEL_DEPTH;

/// An upper bound on the memory that compiling takes: a factor on the size of the record and its
/// rows, and a constant.
const PEAK: (usize, usize) = (5, 1 << 20);

/// Restores a World record 2, with its component values, as a new instance of a running world. `schema` is
/// the `schema.json` that it was written for, which must be the world's. Its definitions, assets and levels
/// are those of the world's revision.
///
/// The entities are created, their links resolved, and then all of them published at once. On any failure
/// the world, its hash and its bindings are as they were.
pub fn restore(
    record: &[u8],
    schema: &[u8],
    instance: InstanceId,
    world: &mut impl Destination,
) -> Result<Placed, RestoreError> {
    let _mode = StandardFloats::enter();
    let peak =
        record.len().saturating_add(schema.len()).saturating_mul(PEAK.0).saturating_add(PEAK.1);
    try_memory(peak)?;

    let catalog = world.catalog();
    let gauge = Gauge::new(Limits::default());
    if !gauge.admits(Limit::FileBytes, record.len().max(schema.len())) {
        let message = "a record or a schema may have 1 GiB at most";
        return Err(RestoreError::new(RestoreStatus::CapacityExceeded, message));
    }
    let patterns = check_schema(schema, catalog, &gauge)?;
    let key = format!("{:032x}", twox_hash::XxHash3_128::oneshot(record));
    let restored = match catalog.find_restored(&key) {
        Some(level) => RestoredPack::Known(level),
        None => {
            let scope = Scope { patterns, ..scope_of(catalog, &gauge, record.len()) };
            RestoredPack::New(compile(record, key, &scope, catalog)?)
        }
    };
    world.receive(restored, instance)
}

/// Checks that `bytes` can be allocated. The compiler's own allocations abort on failure, so its
/// peak is tried first.
fn try_memory(bytes: usize) -> Result<(), RestoreError> {
    let trial =
        precast_core::memory::try_vec::<u8>(bytes).map_err(|_| RestoreError::OUT_OF_MEMORY)?;
    drop(std::hint::black_box(trial));
    Ok(())
}

type Patterns = foldhash::HashMap<String, regex_lite::Regex>;

fn check_schema(bytes: &[u8], catalog: &Catalog, gauge: &Gauge) -> Result<Patterns, RestoreError> {
    let mut faults = Faults::new(gauge);
    let document = parse_level("schema", bytes.into(), usize::MAX, gauge, &mut faults).ok();
    let written = document.and_then(|document| schema::load(document, &mut faults));
    let expansion = Expansion::new(gauge, bytes.len());
    let patterns =
        written.as_ref().map(|written| patterns(written, gauge, &expansion, &mut faults));
    let Some((written, patterns)) = written.zip(patterns).filter(|_| !faults.has_errors()) else {
        return Err(refusal(faults, gauge, |_| RestoreStatus::InvalidSchema));
    };
    let names = ["this schema", "the world's"];
    match written.model.schema().difference(catalog.model().schema(), names) {
        Some(difference) => Err(RestoreError::new(RestoreStatus::InvalidSchema, difference)),
        None => Ok(patterns),
    }
}

/// A scope that holds all the names in a catalog.
fn scope_of<'a>(catalog: &'a Catalog, gauge: &'a Gauge, source_bytes: usize) -> Scope<'a> {
    let model = catalog.model();
    let sure = UnreadNames::default;
    let keys = |table| NameSet::listed(keys_by_row(catalog.raw_table(table)), sure());
    Scope {
        model,
        gauge,
        expansion: Expansion::new(gauge, source_bytes).into(),
        root: None,
        levels: NameSet::listed(catalog.levels().map(|(_, id)| id), sure()),
        assets: NameSet::listed(catalog.assets().map(|asset| asset.key()), sure()),
        asset_kinds: catalog.assets().map(|asset| asset.kind().into()).collect(),
        tables: (0..model.tables().len()).map(keys).collect(),
        patterns: Patterns::default(),
        defaults: Defaults::new(model),
        base: Some(catalog),
        far_targets: Default::default(),
        dropped: Default::default(),
        entity_indexes: Vec::new(),
        cached_indexes: Default::default(),
        patched_levels: Default::default(),
        migrating: false,
        keeps_link_spans: false,
    }
}

/// A pack of one level, numbered as the catalog's next restored pack.
fn compile(
    record: &[u8],
    key: String,
    scope: &Scope<'_>,
    catalog: &Catalog,
) -> Result<Vec<u8>, RestoreError> {
    let gauge = scope.gauge;
    let mut faults = Faults::new(scope.gauge);
    let document = parse_level("record", record.into(), LEVEL_DEPTH, gauge, &mut faults).ok();
    let Some(document) = document.filter(|document| {
        level::is_readable(document, scope.model, &mut Reader::new(&document.source, &mut faults))
    }) else {
        return Err(refusal(faults, gauge, status_of));
    };
    if LevelFormat::of(&document, scope.model) != LevelFormat::Record2 {
        let is_older =
            document.root().get("version").is_some_and(|version| version.raw().parse() == Ok(1.0));
        let status =
            if is_older { RestoreStatus::UnsupportedVersion } else { RestoreStatus::Malformed };
        let message = "only a World record 2 can be restored; `migrate` makes one";
        return Err(RestoreError::new(status, message));
    }
    let (outline, entity_index) = level::outline(&document, scope, &mut faults);
    // With defaults, rows can be far larger than their text.
    let archetypes = entity_index.archetype_of.iter();
    let components = archetypes.flat_map(|&at| &entity_index.archetypes[at as usize].components);
    let sizes = components.map(|&at| scope.model.components()[at].record.size);
    let rows = sizes.fold(record.len(), usize::saturating_add);
    try_memory(rows.saturating_mul(PEAK.0))?;

    let ordinal = catalog.next_restored_id().index();
    let decoded =
        level::decode(&outline, &entity_index, ordinal, scope, &Default::default(), &mut faults);
    let Some((blob, names)) = decoded.blobs.filter(|_| !faults.has_errors()) else {
        return Err(refusal(faults, gauge, status_of));
    };
    let mut writer = PackWriter::default();
    let entry = LevelEntry {
        document: outline.uuid.unwrap_or_default().into_bytes(),
        id: outline.uuid.unwrap_or_default().to_string(),
        blob: writer.add(blob),
        names: writer.add(names),
    };
    let index = Index { id: key, start: NONE, levels: vec![entry], ..Index::default() };
    writer
        .finish(scope.model, index)
        .map_err(|why| RestoreError::new(RestoreStatus::CapacityExceeded, why))
}

fn status_of(Diagnostic { code, message, location, .. }: &Diagnostic) -> RestoreStatus {
    let is_uuid = location.path == "document"
        || (location.path.ends_with("].uuid") && !location.path.contains("components"));
    match code {
        Code::UnsupportedVersion => RestoreStatus::UnsupportedVersion,
        Code::OtherSchema => RestoreStatus::InvalidSchema,
        Code::Limit => RestoreStatus::CapacityExceeded,
        Code::UnknownReference | Code::IncompatibleReference | Code::MissingAsset => {
            RestoreStatus::UnresolvedReference
        }
        Code::InvalidId | Code::DuplicateId if is_uuid => RestoreStatus::InvalidIdentity,
        Code::MissingField
            if ["`uuid`", "`document`"].iter().any(|key| message.ends_with(key))
                && !location.path.contains("components") =>
        {
            RestoreStatus::InvalidIdentity
        }
        _ => RestoreStatus::Malformed,
    }
}

/// Turns a report into one error: that of the diagnostic with the lowest status, which belongs to
/// the earliest stage.
fn refusal(
    faults: Faults,
    gauge: &Gauge,
    status_of: fn(&Diagnostic) -> RestoreStatus,
) -> RestoreError {
    let report = faults.report("".as_ref(), gauge);
    let Some(first) = report.diagnostics.iter().min_by_key(|diagnostic| status_of(diagnostic))
    else {
        return RestoreError::new(RestoreStatus::Malformed, "the record could not be compiled");
    };
    let Location { file, line, column, path, .. } = &first.location;
    let at = if path.is_empty() { "" } else { ": " };
    let help = if first.help.is_empty() { "" } else { "; " };
    let message =
        format!("{file}:{line}:{column}: {path}{at}{}{help}{}", first.message, first.help);
    RestoreError::new(status_of(first), printable(&message))
}
