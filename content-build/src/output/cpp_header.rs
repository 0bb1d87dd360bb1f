//! What C++ needs beyond the C header: a type for each number, and the traits that join the two.

use precast_core::model::{Model, RecordShape, Structure};

use super::c_header::write_header;

/// All of [`c_header`](crate::c_header), and then the traits through which `precast.hpp` finds the number of each
/// component, kind, table and named type. It is still a valid C header.
pub fn cpp_header(model: &Model) -> String {
    let (c_header, mut naming) = write_header(model);
    let kinds = model.kinds().iter().map(|kind| naming.type_name(&format!("kind {}", kind.id)));
    let kinds = Vec::from_iter(kinds);
    let roots = std::mem::take(&mut naming.roots);
    let (components, tables) = roots.split_at(model.components().len());

    let mut traits = Traits::default();
    for (number, (component, name)) in model.components().iter().zip(components).enumerate() {
        traits.define_if_empty(name, &component.record);
        if component.is_list() {
            let item = naming.declare(&component.value_record().fields[0].shape, "Item");
            traits.add("List", name, number, &format!(" typedef {item}; "));
        } else {
            let body = if component.sparse { " using Sparse = void; " } else { "" };
            traits.add("Component", name, number, body);
        }
    }
    for (number, name) in kinds.iter().enumerate() {
        traits.define_empty(name);
        traits.add("Kind", name, number, "");
    }
    for (number, (table, name)) in model.tables().iter().zip(tables).enumerate() {
        traits.define_if_empty(name, &table.record);
        traits.add("Table", name, number, "");
    }
    for (number, (shape, name)) in model.types().iter().zip(&naming.types).enumerate() {
        if let Structure::Record(index) = shape.structure() {
            traits.define_if_empty(name, &model.records()[index]);
        }
        traits.add("Type", name, number, "");
    }

    let Traits { empty_structs, specializations } = traits;
    let guard = format!("{}PP", naming.guard);
    format!(
        "{c_header}
#if defined(__cplusplus) && !defined({guard})
#define {guard}

#include \"precast.hpp\"

/* The kinds, and the records that have no fields. */
{empty_structs}
namespace precast::traits {{
{specializations}}}

#endif
"
    )
}

#[derive(Default)]
struct Traits {
    empty_structs: String,
    specializations: String,
}

impl Traits {
    fn define_empty(&mut self, name: &str) {
        self.empty_structs += &format!("struct {name} {{}};\n");
    }

    /// C has no empty struct, so its header has only chosen the name.
    fn define_if_empty(&mut self, name: &str, record: &RecordShape) {
        if record.fields.is_empty() {
            self.define_empty(name);
        }
    }

    fn add(&mut self, template: &str, name: &str, number: usize, body: &str) {
        self.specializations +=
            &format!("template <> struct {template}<::{name}> : Number<{number}> {{{body}}};\n");
    }
}
