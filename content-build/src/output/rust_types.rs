//! The Rust types of the tables that `init` has inferred from data.

use std::collections::{BTreeMap, BTreeSet};

use heck::{ToKebabCase, ToSnakeCase, ToUpperCamelCase};
use precast_core::model::{Model, RecordShape};
use precast_core::schema::{Property, RecordSchema, Type, TypeSchema};

/// The names that the file uses itself, and Rust's keywords.
const TAKEN: &str = "Definition Game List Map Maybe Nested Pad Record Self Tagged Text abstract as async await become box break \
    const continue crate do dyn else enum extern false final fn for gen if impl in let loop macro match mod move mut \
    override priv pub ref return self static struct super trait true try type typeof unsafe unsized use virtual where \
    while yield";

/// Gives each id an identifier of its own.
struct Namer(BTreeSet<String>);

impl Namer {
    fn new() -> Self {
        Self(TAKEN.split_whitespace().map(String::from).collect())
    }

    /// `stand_in` starts a name that would not start with a letter.
    fn name(&mut self, id: &str, case: fn(&str) -> String, stand_in: &str) -> String {
        let plain = id.replace(|it: char| !it.is_ascii_alphanumeric(), " ");
        let starts_well = plain.trim_start().starts_with(|it: char| it.is_ascii_alphabetic());
        let plain = if starts_well { plain } else { format!("{stand_in} {plain}") };
        let mut names = (1..).map(|number| {
            case(&if number > 1 { format!("{plain} {number}") } else { plain.clone() })
        });
        names.find(|name| self.0.insert(name.clone())).unwrap_or_default()
    }
}

fn attribute(indent: &str, options: impl IntoIterator<Item = Option<String>>) -> String {
    let options = Vec::from_iter(options.into_iter().flatten());
    if options.is_empty() {
        String::new()
    } else {
        format!("{indent}#[precast({})]\n", options.join(", "))
    }
}

/// The option that gives an id, unless the derive would choose it.
fn named(id: &str, by_default: &str) -> Option<String> {
    (id != by_default).then(|| format!("name = {id:?}"))
}

struct Generator<'a> {
    model: &'a Model,
    /// The identifier of each named type.
    types: BTreeMap<&'a str, String>,
}

/// A module whose types give the same packs as a schema that `init` has inferred from data.
#[doc(hidden)]
pub fn rust_types(model: &Model) -> String {
    let schema = model.schema();
    let mut namer = Namer::new();
    let mut name = |id: &str| namer.name(id, str::to_upper_camel_case, "table");
    let tables = Vec::from_iter(schema.definitions.iter().map(|table| name(&table.record.name.id)));
    let types =
        schema.types.iter().map(|it| (&*it.record.name.id, name(&it.record.name.id))).collect();
    let generator = Generator { model, types };
    let mut items = Vec::new();
    for ((table, shape), name) in schema.definitions.iter().zip(model.tables()).zip(&tables) {
        let option = table.key.is_empty().then(|| "no_key".into());
        items.push(generator.record(
            ("Definition", name),
            option,
            (&table.record, &shape.record),
            &table.key,
        ));
    }
    items.extend(schema.types.iter().filter_map(|named| generator.named(named)));
    let declared =
        String::from_iter(tables.iter().map(|name| format!("\n        .definition::<{name}>()")));
    items.push(format!("pub fn game() -> Game {{\n    Game::new({:?}){declared}\n}}\n", schema.id));
    let items = items.join("\n");
    let is_used =
        |name: &&str| items.split(|it: char| !it.is_alphanumeric()).any(|word| word == *name);
    let imports =
        Vec::from_iter(TAKEN.split_whitespace().take_while(|it| *it != "abstract").filter(is_used));
    format!("use precast::{{{}}};\n\n{items}", imports.join(", "))
}

impl Generator<'_> {
    fn named(&self, named: &TypeSchema) -> Option<String> {
        let id = &named.record.name.id;
        let name = &self.types[&**id];
        if let Some(shape) = self.model.record_of(self.model.named(id)?) {
            let option = named.record.tuple.then(|| "tuple".into());
            return Some(self.record(("Record", name), option, (&named.record, shape), &[]));
        }
        let mut namer = Namer(BTreeSet::from(["Self".into()]));
        let variant = |variant: &RecordSchema| {
            let own = namer.name(&variant.name.id, str::to_upper_camel_case, "variant");
            let attribute =
                attribute("    ", [self::named(&variant.name.id, &own.to_kebab_case())]);
            format!("{attribute}    {own}({}),\n", self.spell(&variant.properties[0]))
        };
        let variants = String::from_iter(named.variants.iter().map(variant));
        let attribute =
            attribute("", [self::named(id, &name.to_kebab_case()), Some("untagged".into())]);
        Some(format!(
            "#[derive(Clone, Copy, Record)]\n{attribute}pub enum {name} {{\n{variants}}}\n"
        ))
    }

    fn record(
        &self,
        (derive, name): (&str, &str),
        option: Option<String>,
        (record, shape): (&RecordSchema, &RecordShape),
        key: &[String],
    ) -> String {
        let mut namer = Namer::new();
        let mut fields = String::new();
        let ends = shape.fields.iter().skip(1).map(|next| next.offset).chain([shape.size]);
        for ((property, field), end) in record.properties.iter().zip(&shape.fields).zip(ends) {
            let id = &property.name.id;
            let own = namer.name(id, str::to_snake_case, "field");
            let is_key = (key.contains(id) && id != "id").then(|| "key".into());
            fields += &attribute("    ", [named(id, &own), is_key]);
            fields += &format!("    pub {own}: {},\n", self.spell(property));
            if let gap @ 1.. = end - field.range().end {
                fields += &format!(
                    "    pub {}: Pad<{gap}>,\n",
                    namer.name("pad", str::to_snake_case, "")
                );
            }
        }
        let attribute = attribute("", [named(&record.name.id, &name.to_kebab_case()), option]);
        format!(
            "#[derive(Clone, Copy, {derive})]\n{attribute}#[repr(C)]\npub struct {name} {{\n{fields}}}\n"
        )
    }

    fn spell(&self, property: &Property) -> String {
        let value = match &property.ty {
            Type::Boolean => "bool".into(),
            Type::Integer { bits, signed, .. } => {
                format!("{}{bits}", if *signed { 'i' } else { 'u' })
            }
            Type::Number { bits, .. } => format!("f{bits}"),
            Type::List { items, .. } => format!("List<{}>", self.spell(items)),
            Type::Map { items, .. } => format!("Map<{}>", self.spell(items)),
            Type::Record { of, boxed } => {
                let name = &self.types[&**of];
                let is_union =
                    self.model.named(of).is_some_and(|it| self.model.union_of(it).is_some());
                let value = if is_union { format!("Tagged<{name}>") } else { name.clone() };
                if *boxed { format!("Nested<{value}>") } else { value }
            }
            // Data gives no other type.
            _ => "Text".into(),
        };
        if property.optional { format!("Maybe<{value}>") } else { value }
    }
}
