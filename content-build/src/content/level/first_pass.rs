//! The first pass over a level, by its form.

use super::survey::{KEYS, Survey, within};
use super::{Form, own, record, roster};
use crate::decode::{Roster, Scope};
use crate::diagnostics::Faults;
use crate::limits::Limit;
use crate::source::{Document, Reader};
use crate::text::Span;

pub(crate) fn survey<'a>(
    document: &'a Document,
    scope: &Scope<'_>,
    faults: &mut Faults,
) -> (Survey<'a>, Roster) {
    let mark = faults.mark();
    let mut reader = Reader::new(&document.source, faults);
    let form = Form::of(document, scope.model);
    let fields = [None; KEYS.len()];
    let mut survey = Survey {
        document,
        form,
        entities: Vec::new(),
        fields,
        fixtures: Vec::new(),
        uuid: None,
        uuid_span: Span::default(),
        clean: false,
    };
    let found = match form {
        Form::Level => {
            survey.fields = reader.top_fields(document.root(), KEYS, 6);
            let list = survey.fields[5]
                .and_then(|list| within(list, Limit::Entities, "entities", scope, &mut reader));
            roster::read(list, scope, &mut reader)
        }
        Form::Own => own::read(&mut survey, scope.model, &mut reader),
        Form::Record1 | Form::Record2 => record::read(&mut survey, scope, &mut reader),
    };
    let roster = found.sort(&mut survey, &mut reader);
    (Survey { clean: faults.mark() == mark, ..survey }, roster)
}
