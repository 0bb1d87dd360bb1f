//! Runs a game's own rules over verified content. The compiler and the loader both call this.

use std::fmt::Display;
use std::ops::Range;

use super::typed::on_verified;
use super::{Catalog, Level};
use crate::memory::budget::Budget;
use crate::memory::try_collect;
use crate::model::{Contents, Items, RecordShape, RecordView, SpanSort, View};
use crate::pack::PackError;
use crate::pack::blobs::{ArchivedColumn, ArchivedGroup};
use crate::schema::finding::{Finding, Path, Problem, Step};
use crate::schema::plain::{Declarations, Def, Definition, Entity, Record, Rule};
use crate::schema::value::MAX_DEPTH;

type RecordRule = Box<dyn Fn(&[u8], &mut Review<'_>) + Send + Sync>;
type LevelRule = fn(Level<'_>, &mut Review<'_>);

impl Declarations {
    /// Gives a rule to a record that is declared already.
    pub fn record_rule<T: Record>(&mut self, rule: fn(&T, &mut Review<'_>)) {
        self.attach::<T>(&Rule::new::<RecordRule>(Box::new(on_verified(rule))));
    }

    /// Adds a rule for every level.
    pub fn level_rule(&mut self, rule: LevelRule) {
        self.level_rules.push(Rule::new(rule));
    }
}

/// What a rule was looking at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Subject {
    Definition { table: usize, row: usize },
    Component { ordinal: usize, component: usize, inherits: bool },
    Entity { ordinal: usize },
    Level,
}

#[derive(Clone, Copy)]
enum PathStep<'a> {
    Key(&'a str),
    Index(usize),
}

/// The path to the value under review. It lies on the stack, so that a review cannot run out of memory.
struct StackPath<'a> {
    steps: [PathStep<'a>; MAX_DEPTH + 1],
    len: usize,
}

/// Given to a game's rule, which reports through it what is wrong with content.
///
/// A `field` is a path from the value under review, such as `"speed"` or `"waves[2].count"`, or
/// `""` for all of it. The compiler turns it into a file, line and column.
pub struct Review<'a> {
    catalog: &'a Catalog,
    subject: Subject,
    path: StackPath<'a>,
    nested_rules: bool,
    report: &'a mut dyn FnMut(Subject, Finding),
}

impl<'a> Review<'a> {
    /// The content, for reading text, lists and definitions.
    pub fn catalog(&self) -> &'a Catalog {
        self.catalog
    }

    /// Reports a number that does not fit with the others, as `out-of-range`.
    pub fn out_of_range(&mut self, field: &str, message: impl Display) {
        self.found(self.subject, Problem::OutOfRange, field, &message);
    }

    /// Reports any other fault, as `game-rule`.
    pub fn refuse(&mut self, field: &str, message: impl Display) {
        self.found(self.subject, Problem::GameRule, field, &message);
    }

    /// In a level's rule, reports a fault of one entity. `field` is a path from its object in the file.
    pub fn refuse_entity(&mut self, entity: Entity, field: &str, message: impl Display) {
        let subject = match self.subject {
            Subject::Level => Subject::Entity { ordinal: entity.index() },
            other => other,
        };
        self.found(subject, Problem::GameRule, field, &message);
    }

    /// In a level's rule, reports a definition that does not fit the level. `field` is a path from its record.
    pub fn refuse_definition<T: Definition>(
        &mut self,
        definition: Def<T>,
        field: &str,
        message: impl Display,
    ) {
        let subject = if self.subject == Subject::Level {
            let table = self.catalog.model.table_of::<T>();
            Subject::Definition { table, row: definition.index() }
        } else {
            self.subject
        };
        self.found(subject, Problem::GameRule, field, &message);
    }

    fn found(&mut self, subject: Subject, problem: Problem, field: &str, message: &dyn Display) {
        let steps = self.path.steps.iter().take(self.path.len).map(|step| match *step {
            PathStep::Key(key) => Step::Key(key.into()),
            PathStep::Index(index) => Step::Index(index),
        });
        let path = Path(steps.chain(Path::parse(field).0).collect());
        (self.report)(subject, Finding::new(problem, path, message.to_string()));
    }

    fn new(catalog: &'a Catalog, report: &'a mut dyn FnMut(Subject, Finding)) -> Self {
        let nested_rules = catalog.model.has_nested_rules();
        let path = StackPath { steps: [PathStep::Index(0); _], len: 0 };
        Self { catalog, subject: Subject::Level, path, nested_rules, report }
    }

    fn definitions(&mut self, table: usize, rows: Range<usize>, include: &dyn Fn(Subject) -> bool) {
        let raw = self.catalog.raw_table(table);
        for row in rows.map(|at| raw.nth(at)) {
            self.subject = Subject::Definition { table, row };
            if let Some(record) = raw.record(row).filter(|_| include(self.subject)) {
                self.record(record);
            }
        }
    }

    fn components(
        &mut self,
        level: Level<'_>,
        (group, column): (&ArchivedGroup, &ArchivedColumn),
        rows: Range<usize>,
        include: &dyn Fn(Subject) -> bool,
    ) -> Result<(), PackError> {
        let component = column.component();
        let record = &self.catalog.model.components()[component].record;
        let mut bytes = try_collect(std::iter::repeat_n(0, record.size))?;
        for row in rows {
            let ordinal = group.ordinals[row].to_native() as usize;
            let inherits = column.inherited(row) != 0;
            self.subject = Subject::Component { ordinal, component, inherits };
            if include(self.subject) {
                level.read_row(column, row, &mut bytes);
                self.record(RecordView::new(&self.catalog.model, record, &bytes));
            }
        }
        Ok(())
    }

    fn level(&mut self, level: Level<'_>) {
        self.subject = Subject::Level;
        for rule in &self.catalog.model.level_rules {
            rule.check::<LevelRule>()(level, self);
        }
    }

    fn record(&mut self, fields: RecordView<'a, '_>) {
        if let Some(rule) = &fields.record.rule {
            rule.check::<RecordRule>()(fields.bytes(), self);
        }
        if self.nested_rules {
            fields
                .iter()
                .for_each(|(field, value)| self.inside(PathStep::Key(&field.name.id), value));
        }
    }

    fn inside(&mut self, step: PathStep<'a>, value: View<'a, '_>) {
        self.path.steps[self.path.len.min(MAX_DEPTH)] = step;
        self.path.len += 1;
        self.value(value);
        self.path.len -= 1;
    }

    fn items(&mut self, items: Items<'a, '_>) {
        items.enumerate().for_each(|(index, item)| self.inside(PathStep::Index(index), item));
    }

    fn value(&mut self, value: View<'a, '_>) {
        match value.contents() {
            Contents::Scalar(_) | Contents::Optional(None) | Contents::Invalid => {}
            Contents::Record(fields) | Contents::Variant(_, fields) => self.record(fields),
            Contents::Optional(Some(inner)) => self.value(inner),
            Contents::Items(items) => self.items(items),
            Contents::Reference(reference) => {
                let Some(ty) = reference.target.span() else { return };
                let catalog = self.catalog;
                let items = catalog.views(ty, reference.span());
                match ty.sort {
                    SpanSort::Text => {}
                    SpanSort::Boxed => items.for_each(|item| self.value(item)),
                    SpanSort::List => self.items(items),
                    SpanSort::Map => {
                        for (key, item) in catalog.keys(ty, reference.span()).zip(items) {
                            self.inside(PathStep::Key(key), item);
                        }
                    }
                }
            }
        }
    }
}

impl Catalog {
    /// Whether a rule may apply to a record, or to a value in it.
    fn has_rules_for(&self, record: &RecordShape) -> bool {
        record.rule.is_some() || self.model.has_nested_rules()
    }

    /// How many of a table's rows need reviewing: all or none.
    fn rows_with_rules(&self, table: usize) -> usize {
        let table = self.raw_table(table);
        if self.has_rules_for(&table.model.record) { table.rows().len() } else { 0 }
    }

    /// Runs the rules of each definition that `include` accepts.
    #[doc(hidden)]
    pub fn review_definitions(
        &self,
        include: &dyn Fn(Subject) -> bool,
        report: &mut dyn FnMut(Subject, Finding),
    ) {
        let mut review = Review::new(self, report);
        for table in 0..self.model.tables().len() {
            review.definitions(table, 0..self.rows_with_rules(table), include);
        }
    }
}

impl<'a> Level<'a> {
    fn columns_with_rules(self) -> impl Iterator<Item = (&'a ArchivedGroup, &'a ArchivedColumn)> {
        let components = self.catalog.model.components().iter().enumerate();
        let ruled =
            components.filter(move |(_, component)| self.catalog.has_rules_for(&component.record));
        ruled.flat_map(move |(component, _)| self.columns(component))
    }

    /// Runs the rules of each component that `include` accepts, then those of the level.
    #[doc(hidden)]
    pub fn review(
        self,
        include: &dyn Fn(Subject) -> bool,
        report: &mut dyn FnMut(Subject, Finding),
    ) -> Result<(), PackError> {
        let mut review = Review::new(self.catalog, report);
        for (group, column) in self.columns_with_rules() {
            review.components(self, (group, column), 0..group.ordinals.len(), include)?;
        }
        if include(Subject::Level) {
            review.level(self);
        }
        Ok(())
    }
}

/// A rule is game code of unknown cost, so this is a guess at the bytes that could be copied instead.
const RULE_COST: usize = 256;

/// Refuses the definitions if they break a rule.
pub(crate) async fn approve_definitions(
    catalog: &Catalog,
    budget: &mut Budget<'_>,
) -> Result<(), PackError> {
    for table in 0..catalog.model.tables().len() {
        let approve = |rows| {
            first_breach(catalog, None, |review| {
                review.definitions(table, rows, &|_| true);
                Ok(())
            })
        };
        budget.try_rows(catalog.rows_with_rules(table), RULE_COST, approve).await?;
    }
    Ok(())
}

/// Refuses a level if it breaks a rule.
pub(super) async fn approve_level(
    level: Level<'_>,
    budget: &mut Budget<'_>,
) -> Result<(), PackError> {
    let catalog = level.catalog;
    for (group, column) in level.columns_with_rules() {
        let approve = |rows| {
            first_breach(catalog, Some(level), |review| {
                review.components(level, (group, column), rows, &|_| true)
            })
        };
        budget.try_rows(group.ordinals.len(), RULE_COST, approve).await?;
    }
    budget.spend(catalog.model.level_rules.len() * level.entity_count()).await;
    first_breach(catalog, Some(level), |review| {
        review.level(level);
        Ok(())
    })
}

fn first_breach(
    catalog: &Catalog,
    level: Option<Level<'_>>,
    run: impl FnOnce(&mut Review<'_>) -> Result<(), PackError>,
) -> Result<(), PackError> {
    let mut first = None;
    run(&mut Review::new(catalog, &mut |subject, finding| {
        _ = first.get_or_insert((subject, finding))
    }))?;
    let Some((subject, finding)) = first else { return Ok(()) };
    let level_name = level.map_or("", Level::name);
    let part = match subject {
        Subject::Definition { table, row } => catalog.describe(table, row),
        Subject::Component { ordinal, .. } | Subject::Entity { ordinal } => {
            let id =
                level.and_then(|level| level.names().ok()?.of(Entity::authored(ordinal as u32)));
            format!("entity `{}` of level `{level_name}`", id.unwrap_or("?"))
        }
        Subject::Level => format!("level `{level_name}`"),
    };
    Err(PackError::BrokenRule { part, cause: finding.to_string() })
}
