//! Orders as an input script writes them, with keys and ids in place of references.

use super::packet::PacketWriter;
use crate::catalog::Catalog;
use crate::model::Writer;
use crate::schema::value::Value;
use crate::values::{Encoder, Find};

impl PacketWriter {
    /// Adds an order of the type with this id. The error is a message.
    pub fn push_written(
        &mut self,
        id: &str,
        value: &Value,
        entities: &[String],
        catalog: &Catalog,
        find: Find<'_>,
    ) -> Result<(), String> {
        let ty = self.types.specs.iter().position(|spec| spec.ty.id == id);
        let ty =
            ty.ok_or_else(|| match &*Vec::from_iter(self.types.specs.iter().map(|it| it.ty.id)) {
                [] => "the game declares no orders".to_owned(),
                known => format!("the game has no order `{id}`; it has `{}`", known.join("`, `")),
            })?;
        let model = catalog.model();
        let shape = self.types.specs[ty].ty.shape(model);
        let mut bytes = vec![0; shape.size];
        let encoder = Encoder { catalog, find };
        encoder.value(value, Writer::new(model, shape, &mut bytes), id)?;
        let entities: Vec<_> =
            entities.iter().map(|id| encoder.entity(id)).collect::<Result<_, _>>()?;
        self.push_bytes(ty, &bytes, &entities).map_err(|error| error.to_string())
    }
}
