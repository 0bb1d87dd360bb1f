//! A game's types, as a header for C and C++.
#![warn(clippy::wildcard_enum_match_arm)]

use std::collections::{BTreeMap, BTreeSet};

use heck::{ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};
use precast_core::model::{Form, Model, RecordShape, Scalar, Shape};

use crate::diagnostics::steers_terminal;

/// The keywords of C and C++, and common predefined macros. An id that is one of them gets a `_`.
const RESERVED: &str = "alignas alignof and and_eq asm assert auto bitand bitor bool break case catch char char16_t char32_t char8_t class \
co_await co_return co_yield compl complex concept const const_cast consteval constexpr constinit continue decltype default delete do double \
dynamic_cast else enum errno explicit export extern false far float for friend goto if inline int int16_t int32_t int64_t int8_t linux long mutable \
namespace near new noexcept not not_eq nullptr offsetof operator or or_eq private protected public register reinterpret_cast requires restrict \
return short signed size_t sizeof static static_assert static_cast stderr stdin stdout struct switch template this thread_local throw true try \
typedef typeid typename typeof uint16_t uint32_t uint64_t uint8_t union unix unsigned using virtual void volatile wchar_t while xor xor_eq";

/// Macros of standard C, POSIX, Windows and compilers. A host that defines one could not name a
/// field with the same name.
const SYSTEM_MACROS: &str = "cdecl h_addr h_errno hyper i386 imaginary interface math_errhandling noreturn pascal s_addr s_host \
sa_handler sa_sigaction small st_atime st_ctime st_mtime typeof_unqual";

/// A header with a struct for each component, definition and named type, assertions of their layout, the number of
/// each component, kind, table, named type and choice, and the schema for `precast_game_create`.
pub fn c_header(model: &Model) -> String {
    write_header(model).0
}

/// The names that a header has given, for C++ to add to.
pub(super) struct Naming<'a> {
    header: Header<'a>,
    pub guard: String,
    /// The struct of each component, and then of each table.
    pub roots: Vec<String>,
    /// The struct of each named type.
    pub types: Vec<String>,
}

impl Naming<'_> {
    /// A name for one more type.
    pub fn type_name(&mut self, id: &str) -> String {
        self.header.type_name(id)
    }

    /// A declaration of `name`, whose shape the header has already met.
    pub fn declare(&mut self, shape: &Shape, name: &str) -> String {
        self.header.declare(shape, name, name)
    }
}

pub(super) fn write_header(model: &Model) -> (String, Naming<'_>) {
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
        members: BTreeSet::new(),
        text: String::new(),
    };
    let schema = header.constant("SCHEMA");
    // A host's own `game.h` is likely to have the guard `GAME_H`.
    let guard = format!("PRECAST_GENERATED_{}_H", schema.trim_end_matches("_SCHEMA"));
    let components = model.components().iter().map(|component| &component.record);
    header.numbers("component", components.clone().map(|record| &*record.name.id));
    header.numbers("kind", model.kinds().iter().map(|kind| &*kind.id));
    header.numbers("table", model.tables().iter().map(|table| &*table.record.name.id));
    let roots = components.chain(model.tables().iter().map(|table| &table.record));
    let roots = roots.map(|record| header.record(record, &record.name.id)).collect();
    header.pool_items();
    // These come last, so that a type which no entity holds cannot take a name from one that does.
    let types = &model.schema().types;
    header.numbers("type", types.iter().map(|named| &*named.record.name.id));
    let types = (types.iter().zip(model.types()))
        .map(|(named, shape)| header.declare(shape, "", &named.record.name.id).trim_end().into())
        .collect();
    header.pool_items();
    let compact = model.schema().to_compact();
    let lines = compact.as_bytes().chunks(100);
    let literal = String::from_iter(lines.map(|line| format!(" \\\n    \"{}\"", escaped(line))));
    let (hide, restore) = macro_shield(&header.members);
    let declarations = &header.text;
    let text = format!(
        "/* Written by `precast c-header` from a schema. Do not edit it. */
#ifndef {guard}
#define {guard}

#include <assert.h>

#include \"precast.h\"

/* A macro of the host's that is named as a field is set aside until the end. */
{hide}{declarations}
{restore}
/* For `precast_game_create({schema}, sizeof {schema} - 1, &game)`. */
#define {schema}{literal}

#endif
"
    );
    (text, Naming { header, guard, roots, types })
}

/// The lines that set aside any macros with these names, and those that bring them back.
fn macro_shield(names: &BTreeSet<String>) -> (String, String) {
    // No macro can be named `defined`, and `#undef` refuses the name.
    let names = || names.iter().filter(|name| *name != "defined");
    let hide = names().map(|name| format!("#pragma push_macro(\"{name}\")\n#undef {name}\n"));
    let restore = names().map(|name| format!("#pragma pop_macro(\"{name}\")\n"));
    (hide.collect(), restore.collect())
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
        let taken = || RESERVED.split(' ').chain(SYSTEM_MACROS.split(' '));
        while taken().any(|word| word == name) || !self.0.insert(name.clone()) {
            name.push('_');
        }
        name
    }
}

struct Header<'a> {
    model: &'a Model,
    prefix: String,
    names: Names,
    /// The name of each struct that has been written, by whether it is a union and by its index.
    structs: BTreeMap<(bool, usize), String>,
    /// The pools whose item types are still to be written, each with the name of the field that
    /// owns it. They wait, since an item may be of the type that holds the pool.
    pools: BTreeMap<usize, String>,
    /// The name of every field and variant.
    members: BTreeSet<String>,
    text: String,
}

impl Header<'_> {
    fn constant(&mut self, name: &str) -> String {
        self.names.claim(&format!("{} {name}", self.prefix).to_shouty_snake_case())
    }

    fn type_name(&mut self, id: &str) -> String {
        self.names.claim(&format!("{} {id}", self.prefix).to_upper_camel_case())
    }

    fn member(&mut self, scope: &mut Names, id: &str) -> String {
        let name = scope.claim(&id.to_snake_case());
        self.members.insert(name.clone());
        name
    }

    fn pool_items(&mut self) {
        while let Some((pool, owner)) = self.pools.pop_first() {
            self.declare(&self.model.pools()[pool].item, "", &owner);
        }
    }

    fn numbers<'n>(&mut self, group: &str, ids: impl Iterator<Item = &'n str>) {
        let mut lines = String::new();
        for (number, id) in ids.enumerate() {
            lines += &format!("    {} = {number},\n", self.constant(&format!("{group} {id}")));
        }
        if !lines.is_empty() {
            self.text += &format!("\nenum {{\n{lines}}};\n");
        }
    }

    /// Writes a record's struct, and returns its name. C has no empty struct, so none is written
    /// for a record with no fields.
    fn record(&mut self, record: &RecordShape, id: &str) -> String {
        let name = self.type_name(id);
        let mut members = Names::default();
        let mut body = String::new();
        let mut checks = String::new();
        for field in &record.fields {
            let member = self.member(&mut members, &field.name.id);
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
        let union = &self.model.unions()[index];
        let records = self.model.records();
        let mut members = Names::default();
        let variants = union.variants.iter().map(|&variant| &records[variant]);
        self.numbers(&union.name.id, variants.clone().map(|variant| &*variant.name.id));
        let mut body = String::new();
        for variant in variants.filter(|variant| !variant.fields.is_empty()) {
            let name = self.record(variant, &format!("{} {}", union.name.id, variant.name.id));
            body += &format!("        {name} {};\n", self.member(&mut members, &variant.name.id));
        }
        let name = self.type_name(&union.name.id);
        let mut check = String::new();
        if !body.is_empty() {
            body = format!("    union {{\n{body}    }} as;\n");
            check =
                format!("static_assert(offsetof({name}, as) == {}, \"layout\");\n", union.align);
        } else if size > 1 {
            body = format!("    uint8_t unused[{}];\n", size - 1);
        }
        body.insert_str(0, "    uint8_t tag;\n");
        self.write(&name, &union.name.help, &body, size, &check);
        name
    }

    /// The name of a named type's struct, which `write` writes unless that has been done.
    fn once(&mut self, key: (bool, usize), write: impl FnOnce(&mut Self) -> String) -> String {
        let name = self.structs.get(&key).cloned().unwrap_or_else(|| write(self));
        self.structs.entry(key).or_insert(name).clone()
    }

    /// A declaration of `member`. The constants of an enum in it are named after `owner`.
    fn declare(&mut self, shape: &Shape, member: &str, owner: &str) -> String {
        let bits = 8 * shape.size;
        let model = self.model;
        let ty = match &shape.form {
            Form::Scalar(Scalar::Boolean) => "bool".into(),
            Form::Scalar(Scalar::Integer(integer)) => {
                format!("{}int{bits}_t", if integer.signed { "" } else { "u" })
            }
            Form::Scalar(Scalar::Floats(floats)) if floats.lanes > 1 => {
                format!("PrecastVec{}", floats.lanes)
            }
            Form::Scalar(Scalar::Floats(_)) => if bits == 32 { "float" } else { "double" }.into(),
            Form::Scalar(Scalar::Enum(choices)) => {
                self.numbers(owner, choices.iter().map(String::as_str));
                format!("uint{bits}_t")
            }
            Form::Scalar(Scalar::Uuid) => return format!("uint8_t {member}[16]"),
            Form::Text(_) => "PrecastSpan".into(),
            Form::List { pool, .. } | Form::Map { pool, .. } | Form::Boxed { pool } => {
                self.pools.insert(*pool, owner.into());
                "PrecastSpan".into()
            }
            Form::Entity { .. } => "PrecastEntity".into(),
            Form::FarEntity { .. } => "PrecastFarLink".into(),
            Form::Asset { .. } | Form::Level | Form::Definition { .. } => "uint32_t".into(),
            Form::Scalar(Scalar::SmallText(_)) => {
                format!("struct {{ uint8_t length; char text[{}]; }}", shape.text_capacity())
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
            &Form::Record(index) => {
                let record = &model.records()[index];
                self.once((false, index), |header| header.record(record, &record.name.id))
            }
            &Form::Union(index) => {
                self.once((true, index), |header| header.union(index, shape.size))
            }
        };
        format!("{ty} {member}")
    }
}

/// Help text as a C comment, changed so that it cannot end the comment or join lines.
fn comment(help: &str, indent: &str) -> String {
    let text = help.replace(|character: char| steers_terminal(character) || character == '\\', " ");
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
