//! What a resource or a buffer's item of a written schema starts as.

use super::defaults::Encoder;
use super::error::ConvertError;
use crate::model::{Model, Shape, SpanType, Writer};
use crate::schema::plain::Span;
use crate::schema::value::Value;

/// The value serves every revision, so it can name nothing in one.
struct WithoutContent<'a>(&'a Model);

impl<'a> Encoder<'a> for WithoutContent<'a> {
    fn model(&self) -> &'a Model {
        self.0
    }

    fn write_key(&self, _: &str, _: Writer<'_, '_>) -> Option<()> {
        None
    }

    fn store_default(&mut self, _: &Value, _: SpanType) -> Result<Span, ConvertError> {
        Err("it lies in content".into())
    }
}

impl Model {
    /// A record with its fields' defaults, and zeros elsewhere. The error is the id of a field that would name
    /// something in content.
    #[doc(hidden)]
    pub fn initial_value<'m>(&'m self, shape: &'m Shape) -> Result<Vec<u8>, &'m str> {
        let mut bytes = vec![0; shape.size];
        let mut value = Writer::new(self, shape, &mut bytes);
        let mut to = value.fields();
        for field in &to.record.fields {
            let written = match &field.default {
                Some(default) => WithoutContent(self).encode(default, to.field(field)),
                None => WithoutContent(self).start_blank(to.field(field)),
            };
            written.map_err(|_| &*field.name.id)?;
        }
        Ok(bytes)
    }
}
