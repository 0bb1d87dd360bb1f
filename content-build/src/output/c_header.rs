//! A game's types, as a header for C and C++.

use std::collections::{BTreeMap, BTreeSet};

use heck::{ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};
use precast_core::model::{Form, Model, RecordShape, Shape};

/// Words of C or C++, and macros of their standard headers, that an id may well be.
const RESERVED: &str = "alignas alignof and and_eq asm assert auto bitand bitor bool break case catch char char16_t char32_t char8_t class \
co_await co_return co_yield compl complex concept const const_cast consteval constexpr constinit continue decltype default delete do double \
dynamic_cast else enum errno explicit export extern false far float for friend goto if inline int int16_t int32_t int64_t int8_t linux long mutable \
namespace near new noexcept not not_eq nullptr offsetof operator or or_eq private protected public register reinterpret_cast requires restrict \
return short signed size_t sizeof static static_assert static_cast stderr stdin stdout struct switch template this thread_local throw true try \
typedef typeid typename typeof uint16_t uint32_t uint64_t uint8_t union unix unsigned using virtual void volatile wchar_t while xor xor_eq";

/// A header with a struct for each component, definition and named type, assertions of their layout, the number of
/// each component, kind, table and choice, and the schema for `precast_game_create`.
pub fn c_header(model: &Model) -> String {
    let id = &model.schema().id;
    let is_usable =
        id.starts_with(char::is_alphabetic) && !id.to_ascii_lowercase().starts_with("precast");
    let prefix = format!("{}{id}", if is_usable { "" } else { "game_" });
    let mut header = Header {
        model,
        prefix,
        names: Names::default(),
        structs: BTreeMap::new(),
        pools: BTreeMap::new(),
        text: String::new(),
    };
    let [guard, schema] = ["H", "SCHEMA"].map(|name| header.constant(name));
    header.text = format!(
        "/* Written by `precast c-header` from a schema. Do not edit it. */\n#ifndef {guard}\n#define {guard}\n\n#include <assert.h>\n\n#include \"precast.h\"\n"
    );
    header.numbers(
        "component",
        model.components().iter().map(|component| &*component.record.name.id),
    );
    header.numbers("kind", model.kinds().iter().map(|kind| &*kind.id));
    header.numbers("table", model.tables().iter().map(|table| &*table.record.name.id));
    let roots = model
        .components()
        .iter()
        .map(|component| &component.record)
        .chain(model.tables().iter().map(|table| &table.record));
    roots.for_each(|record| _ = header.record(record, &record.name.id));
    while let Some((pool, owner)) = header.pools.pop_first() {
        header.declare(&model.pools()[pool].item, "", &owner);
    }
    let literal = model
        .schema()
        .to_compact()
        .into_bytes()
        .chunks(100)
        .map(|line| format!(" \\\n    \"{}\"", escaped(line)))
        .collect::<String>();
    format!(
        "{}\n/* For `precast_game_create({schema}, sizeof {schema} - 1, &game)`. */\n#define {schema}{literal}\n\n#endif\n",
        header.text
    )
}

/// The identifiers of one scope.
#[derive(Default)]
struct Names(BTreeSet<String>);

impl Names {
    /// A valid identifier that is like `wanted`, and unlike all before it.
    fn claim(&mut self, wanted: &str) -> String {
        let mut name = wanted.replace(|character: char| !character.is_ascii_alphanumeric(), "_");
        if !name.starts_with(char::is_alphabetic) {
            name.insert_str(0, "field_");
        }
        while RESERVED.split(' ').any(|word| word == name) || !self.0.insert(name.clone()) {
            name.push('_');
        }
        name
    }
}

struct Header<'a> {
    model: &'a Model,
    prefix: String,
    names: Names,
    /// The name of each record and union that has been written.
    structs: BTreeMap<(bool, usize), String>,
    /// The owner of each pool whose items are still to be written. They wait, since they may be of the type that holds them.
    pools: BTreeMap<usize, String>,
    text: String,
}

impl Header<'_> {
    fn constant(&mut self, name: &str) -> String {
        self.names.claim(&format!("{} {name}", self.prefix).to_shouty_snake_case())
    }

    fn type_name(&mut self, id: &str) -> String {
        self.names.claim(&format!("{} {id}", self.prefix).to_upper_camel_case())
    }

    fn numbers<'n>(&mut self, group: &str, ids: impl Iterator<Item = &'n str>) {
        let lines: String = ids
            .enumerate()
            .map(|(number, id)| {
                format!("    {} = {number},\n", self.constant(&format!("{group} {id}")))
            })
            .collect();
        if !lines.is_empty() {
            self.text += &format!("\nenum {{\n{lines}}};\n");
        }
    }

    /// C has no empty struct, so a record of no size is left out.
    fn record(&mut self, record: &RecordShape, id: &str) -> String {
        let (name, mut members, mut body, mut checks) =
            (self.type_name(id), Names::default(), String::new(), String::new());
        for field in &record.fields {
            let member = members.claim(&field.name.id.to_snake_case());
            let declared = self.declare(&field.shape, &member, &format!("{id} {}", field.name.id));
            body += &format!("{}    {declared};\n", comment(&field.name.help, "    "));
            checks += &format!(
                "static_assert(offsetof({name}, {member}) == {}, \"layout\");\n",
                field.offset
            );
        }
        if !body.is_empty() {
            self.write(&name, &record.name.help, &body, record.size, &checks);
        }
        name
    }

    fn write(&mut self, name: &str, help: &str, body: &str, size: usize, checks: &str) {
        let help = comment(help, "");
        self.text += &format!(
            "\n{help}typedef struct {name} {{\n{body}}} {name};\nstatic_assert(sizeof({name}) == {size}, \"layout\");\n{checks}"
        );
    }

    fn union(&mut self, index: usize, size: usize) -> String {
        let (union, records, mut members) =
            (&self.model.unions()[index], self.model.records(), Names::default());
        let variants = union.variants.iter().map(|&variant| &records[variant]);
        self.numbers(&union.name.id, variants.clone().map(|variant| &*variant.name.id));
        let mut body = String::new();
        for variant in variants.filter(|variant| !variant.fields.is_empty()) {
            let name = self.record(variant, &format!("{} {}", union.name.id, variant.name.id));
            body +=
                &format!("        {name} {};\n", members.claim(&variant.name.id.to_snake_case()));
        }
        let name = self.type_name(&union.name.id);
        let (body, check) = match body.is_empty() {
            true => (
                format!(
                    "    uint8_t tag;\n{}",
                    if size > 1 { format!("    uint8_t unused[{}];\n", size - 1) } else { body }
                ),
                String::new(),
            ),
            false => (
                format!("    uint8_t tag;\n    union {{\n{body}    }} as;\n"),
                format!("static_assert(offsetof({name}, as) == {}, \"layout\");\n", union.align),
            ),
        };
        self.write(&name, &union.name.help, &body, size, &check);
        name
    }

    /// A declaration of `member`. The constants of an enum in it are named after `owner`.
    fn declare(&mut self, shape: &Shape, member: &str, owner: &str) -> String {
        let (bits, model) = (8 * shape.size, self.model);
        let ty = match &shape.form {
            Form::Boolean => "bool".into(),
            Form::Integer(integer) => {
                format!("{}int{bits}_t", if integer.signed { "" } else { "u" })
            }
            Form::Floats(floats) if floats.lanes > 1 => format!("PrecastVec{}", floats.lanes),
            Form::Floats(_) => if bits == 32 { "float" } else { "double" }.into(),
            Form::Enum(choices) => {
                self.numbers(owner, choices.iter().map(String::as_str));
                format!("uint{bits}_t")
            }
            Form::Uuid => return format!("uint8_t {member}[16]"),
            Form::Text(_) | Form::List { .. } | Form::Map { .. } | Form::Boxed { .. } => {
                self.pools.extend(shape.form.pool().map(|pool| (pool, owner.into())));
                "PrecastSpan".into()
            }
            Form::Entity { .. } => "PrecastEntity".into(),
            Form::FarEntity { .. } => "PrecastFarLink".into(),
            Form::Asset { .. } | Form::Level | Form::Definition { .. } => "uint32_t".into(),
            Form::SmallText(_) => {
                format!("struct {{ uint8_t length; char text[{}]; }}", shape.size - 1)
            }
            Form::SmallList { item, capacity, .. } => format!(
                "struct {{ uint8_t length; {}; }}",
                self.declare(item, &format!("items[{capacity}]"), owner)
            ),
            Form::Array { item, length } => {
                return self.declare(item, &format!("{member}[{length}]"), owner);
            }
            Form::Optional(inner) => {
                format!("struct {{ {}; bool present; }}", self.declare(inner, "value", owner))
            }
            Form::Record(index) | Form::Union(index) => {
                let key = (matches!(shape.form, Form::Union(_)), *index);
                let name = self.structs.get(&key).cloned().unwrap_or_else(|| match key {
                    (true, _) => self.union(*index, shape.size),
                    (false, _) => {
                        self.record(&model.records()[*index], &model.records()[*index].name.id)
                    }
                });
                self.structs.entry(key).or_insert(name).clone()
            }
        };
        format!("{ty} {member}")
    }
}

/// Text from a schema cannot end the comment, or join lines.
fn comment(help: &str, indent: &str) -> String {
    let text =
        help.replace(|character: char| crate::steers_terminal(character) || character == '\\', " ");
    let text =
        text.replace("*/", "* /").replace("/*", "/ *").replace("??", "? ?").replace("??", "? ?");
    if text.is_empty() { text } else { format!("{indent}/* {text} */\n") }
}

fn escaped(bytes: &[u8]) -> String {
    let is_plain = |byte: u8| (b' '..=b'~').contains(&byte) && !b"\"\\?".contains(&byte);
    bytes
        .iter()
        .map(|&byte| if is_plain(byte) { char::from(byte).into() } else { format!("\\{byte:03o}") })
        .collect()
}
