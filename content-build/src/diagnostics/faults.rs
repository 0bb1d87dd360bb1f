//! Gathers faults while compiling, and turns them into a report.

use std::path::Path;
use std::sync::Arc;

use super::code::Code;
use super::limits::{Gauge, Limit};
use super::locate;
use super::report::{Diagnostic, Location, Report, Severity};
use super::text::Place;
use super::trace::Trace;

/// An error or a warning whose position is still a byte range. `Faults::report` turns it into a
/// `Diagnostic`.
pub(crate) struct Fault {
    severity: Severity,
    code: Code,
    place: Place,
    message: String,
    help: String,
    related: Option<(Place, &'static str)>,
}

impl Fault {
    pub fn new(code: Code, place: Place, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { severity: Severity::Error, code, place, message, help: String::new(), related: None }
    }

    /// The fault of passing a limit. `what` says how much was found, as in "this level has 5
    /// entities".
    pub fn over(limit: Limit, gauge: &Gauge, place: Place, what: impl std::fmt::Display) -> Self {
        let name = limit.name();
        let value = gauge.limits.get(limit);
        let help = if value < limit.most() {
            format!("raise it with `--limit {name}=N`")
        } else {
            String::new()
        };
        Self::new(Code::Limit, place, format!("{what}, and the limit is {value}")).help(help)
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: help.into(), ..self }
    }

    pub fn related(self, place: Place, label: &'static str) -> Self {
        Self { related: Some((place, label)), ..self }
    }

    /// Moves a fault in generated JSON to the place in the imported file that the JSON came from, and
    /// names the object or the cell there.
    fn move_to_origin(&mut self) {
        let (place, owner) = origin(&self.place).unwrap_or((self.place.clone(), None));
        if let Some(owner) = owner.or_else(|| place.source.cells.describe(place.span)) {
            self.message = format!("{owner}: {}", self.message);
        }
        self.place = place;
        if let Some((related, _)) = &mut self.related
            && let Some((place, _)) = origin(related)
        {
            *related = place;
        }
    }
}

/// The place in an imported file that some generated JSON came from, and the object there.
fn origin(place: &Place) -> Option<(Place, Option<String>)> {
    let (origin, owner) = place.source.origins.as_ref()?.of(place.span.start)?;
    Some((origin, owner.cloned()))
}

/// Where each of these places is, in the file that the user wrote.
pub(crate) fn locations(places: impl Iterator<Item = Place>) -> Vec<Location> {
    let places = Vec::from_iter(places.map(|place| origin(&place).map_or(place, |it| it.0)));
    locate::all(&Vec::from_iter(&places))
}

/// Collects the faults of one job. Jobs are merged in a fixed order, so that the report is the same
/// on any number of threads.
pub(crate) struct Faults {
    kept: Vec<Fault>,
    /// The most errors, and the most warnings, that are kept. Further ones are only counted.
    capacity: usize,
    errors: usize,
    warnings: usize,
    /// How many faults were left unreported because they follow from one that was reported.
    suppressed: usize,
    trace: Option<Arc<Trace>>,
}

impl Faults {
    pub fn new(gauge: &Gauge) -> Self {
        let capacity = gauge.limits.get(Limit::Diagnostics);
        Self { kept: Vec::new(), capacity, errors: 0, warnings: 0, suppressed: 0, trace: None }
    }

    /// An empty collection with the same capacity, for work whose faults are merged later or
    /// dropped.
    pub fn fork(&self) -> Self {
        let trace = self.trace.clone();
        Self { kept: Vec::new(), errors: 0, warnings: 0, suppressed: 0, trace, ..*self }
    }

    /// Does `work` as a part of the job that has this trace.
    pub fn traced<R>(
        &mut self,
        trace: Option<&Arc<Trace>>,
        work: impl FnOnce(&mut Self) -> R,
    ) -> R {
        let mut own = Self { trace: trace.cloned(), ..self.fork() };
        let result = work(&mut own);
        trace.filter(|_| !own.is_empty()).inspect(|trace| trace.lock().has_faults = true);
        self.merge(own);
        result
    }

    /// The build's gauge, which notes the job's marks in its trace too.
    pub fn gauge(&self, build: &Gauge) -> Gauge {
        build.with_marks(self.trace.as_ref().map(|trace| trace.marks.clone()))
    }

    /// The trace of the job, if its result may be cached.
    #[inline]
    pub fn trace(&self) -> Option<&Arc<Trace>> {
        self.trace.as_ref()
    }

    /// Moves every fault to `place`. It is for faults in temporary text, which the user cannot
    /// open.
    pub fn moved_to(mut self, place: &Place) -> Self {
        self.kept.iter_mut().for_each(|fault| (fault.place, fault.related) = (place.clone(), None));
        self
    }

    /// Gives each error that has no related place this one.
    pub fn related(mut self, place: &Place, label: &'static str) -> Self {
        let errors = self.kept.iter_mut().filter(|fault| fault.severity == Severity::Error);
        errors.for_each(|fault| _ = fault.related.get_or_insert_with(|| (place.clone(), label)));
        self
    }

    /// Makes a warning of each error, with this help.
    pub fn softened(mut self, help: &str) -> Self {
        for fault in self.kept.iter_mut().filter(|fault| fault.severity == Severity::Error) {
            (fault.severity, fault.help) = (Severity::Warning, help.into());
        }
        Self { errors: 0, suppressed: 0, warnings: self.warnings + self.errors, ..self }
    }

    pub fn prefixed(mut self, words: &str) -> Self {
        self.kept
            .iter_mut()
            .for_each(|fault| fault.message = format!("{words}: {}", fault.message));
        self
    }

    /// Counts an error. `fault` is called only if the error can be shown, since building a message
    /// is slow.
    #[cold]
    pub fn error(&mut self, fault: impl FnOnce() -> Fault) {
        if self.errors < self.capacity {
            self.kept.push(fault());
        }
        self.errors += 1;
    }

    pub fn warning(&mut self, fault: impl FnOnce() -> Fault) {
        if self.warnings < self.capacity {
            self.kept.push(Fault { severity: Severity::Warning, ..fault() });
        }
        self.warnings += 1;
    }

    /// Notes a failure that follows from an error that is already reported, and so needs no
    /// message.
    pub fn suppress(&mut self) {
        self.suppressed += 1;
    }

    /// A count of all failures, reported or suppressed. Compare it before and after a step to see
    /// whether the step failed.
    pub fn mark(&self) -> usize {
        self.errors + self.suppressed
    }

    pub fn is_empty(&self) -> bool {
        self.kept.is_empty()
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    pub fn merge(&mut self, other: Self) {
        let mut kept = [self.errors, self.warnings];
        for fault in other.kept {
            let kept = &mut kept[fault.severity as usize];
            self.kept.extend((*kept < self.capacity).then_some(fault));
            *kept += 1;
        }
        self.errors += other.errors;
        self.warnings += other.warnings;
        self.suppressed += other.suppressed;
    }

    pub fn report(mut self, root: &Path, gauge: &Gauge) -> Report {
        self.kept.iter_mut().for_each(Fault::move_to_origin);
        // If there are too many to show, warnings are dropped before errors.
        self.kept.sort_by_key(|fault| fault.severity);
        self.kept.truncate(self.capacity);
        self.kept.sort_by(|a, b| a.place.order().cmp(&b.place.order()));
        gauge.admits(Limit::Diagnostics, self.errors + self.warnings);

        let mut places = Vec::new();
        for fault in &self.kept {
            places.push(&fault.place);
            places.extend(fault.related.as_ref().map(|(place, _)| place));
        }
        let mut locations = locate::all(&places).into_iter();
        let diagnostics = self.kept.into_iter().map(|fault| Diagnostic {
            severity: fault.severity,
            code: fault.code,
            message: fault.message,
            location: locations.next().unwrap_or_default(),
            help: fault.help,
            related: fault.related.as_ref().and_then(|_| locations.next()),
            related_label: fault.related.map_or("", |(_, label)| label),
        });
        let Self { errors, warnings, .. } = self;
        Report {
            ok: errors == 0,
            diagnostics: diagnostics.collect(),
            errors,
            warnings,
            limits: gauge.uses(),
            root: root.to_owned(),
        }
    }
}
