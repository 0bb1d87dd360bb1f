//! Reads `#[precast(...)]`, `#[repr(...)]` and doc comments.

use heck::{ToKebabCase, ToLowerCamelCase, ToSnakeCase};
use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{Attribute, Error, Expr, ExprLit, Ident, Lit, Meta, Result};

/// An option's name, and an example of its value if it takes one.
pub type Allowed = (&'static str, Option<&'static str>);

pub const NAME: Allowed = ("name", Some("\"id\""));
pub const WAS: Allowed = ("was", Some("\"old-id\""));
pub const RETIRED: Allowed = ("retired", Some("\"old_field\""));
pub const LABEL: Allowed = ("label", Some("\"Shown in editors\""));
pub const CAMEL_CASE: Allowed = ("camel_case", None);

pub struct Options {
    given: Vec<(Ident, Option<Expr>)>,
    /// The doc comment.
    pub help: String,
}

impl Options {
    /// Refuses any option that is not `allowed` on this `place`.
    pub fn parse(attributes: &[Attribute], place: &str, allowed: &[Allowed]) -> Result<Self> {
        let mut given: Vec<(Ident, _)> = Vec::new();
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("precast"))
        {
            attribute.parse_nested_meta(|meta| {
                let option = meta.path.require_ident()?.clone();
                let Some((_, example)) = allowed.iter().find(|(name, _)| option == name) else {
                    let names: Vec<_> = allowed.iter().map(|(name, _)| format!("`{name}`")).collect();
                    return Err(meta.error(format!("`{option}` is not an option of {place}: use {}", names.join(", "))));
                };
                let value = match (example, meta.input.peek(syn::Token![=])) {
                    (Some(_), true) => Some(meta.value()?.parse()?),
                    (None, false) => None,
                    (Some(example), false) => return Err(meta.error(format!("give a value, as in `{option} = {example}`"))),
                    (None, true) => return Err(meta.error(format!("`{option}` takes no value: write it alone"))),
                };
                if given.iter().any(|(earlier, _)| *earlier == option) {
                    return Err(meta.error(format!("`{option}` is given twice: remove one")));
                }
                given.push((option, value));
                Ok(())
            })?;
        }
        Ok(Self { given, help: doc_comment(attributes) })
    }

    /// The option's name as written, if it is given.
    pub fn find(&self, name: &str) -> Option<&Ident> {
        self.given.iter().map(|(option, _)| option).find(|option| *option == name)
    }

    pub fn has(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    pub fn value(&self, name: &str) -> Option<&Expr> {
        self.given.iter().find(|(option, _)| option == name)?.1.as_ref()
    }

    pub fn text(&self, name: &str) -> Result<Option<String>> {
        let text = |value| {
            string(value).ok_or_else(|| {
                Error::new_spanned(value, format!("`{name}` takes a string: put it in quotes"))
            })
        };
        self.value(name).map(text).transpose()
    }

    /// The ids that an option gives, as one string or an array of them.
    pub fn ids(&self, name: &str) -> Result<Vec<String>> {
        let given = match self.value(name) {
            Some(Expr::Array(array)) => array.elems.iter().collect(),
            other => Vec::from_iter(other),
        };
        let id = |value| {
            string(value).ok_or_else(|| {
                let message =
                    format!("`{name}` takes an id in quotes, or several, as in `[\"a\", \"b\"]`");
                Error::new_spanned(value, message)
            })
        };
        given.into_iter().map(id).collect()
    }

    /// The id of a type or a variant: `PlayerStart` becomes `player-start`.
    pub fn type_id(&self, ident: &Ident) -> Result<String> {
        Ok(self.text("name")?.unwrap_or_else(|| ident.unraw().to_string().to_kebab_case()))
    }

    /// The id of a field. The only field of a tuple struct is `value`.
    pub fn field_id(&self, ident: Option<&Ident>, camel_case: bool) -> Result<String> {
        let written = ident.map_or("value".into(), |ident| ident.unraw().to_string());
        Ok(self.text("name")?.unwrap_or_else(|| {
            if camel_case { written.to_lower_camel_case() } else { written.to_snake_case() }
        }))
    }

    /// An expression for the schema's `Name`.
    pub fn name(&self, id: &str) -> Result<TokenStream> {
        let label = self.text("label")?.unwrap_or_default();
        let help = &self.help;
        let was = self.ids("was")?;
        Ok(
            quote!(::precast::__private::Name { id: #id.into(), label: #label.into(), help: #help.into(), was: ::std::vec![#(#was.into()),*] }),
        )
    }
}

fn string(value: &Expr) -> Option<String> {
    let Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) = value else { return None };
    Some(text.value())
}

fn doc_comment(attributes: &[Attribute]) -> String {
    let lines = attributes.iter().filter_map(|attribute| match &attribute.meta {
        Meta::NameValue(pair) if pair.path.is_ident("doc") => string(&pair.value),
        _ => None,
    });
    lines.collect::<Vec<_>>().join(" ").split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Whether the type's `repr` is exactly one of `accepted`.
pub fn has_repr(attributes: &[Attribute], accepted: &[&str]) -> bool {
    let mut reprs = attributes.iter().filter(|attribute| attribute.path().is_ident("repr"));
    let only = reprs.next().filter(|_| reprs.next().is_none());
    let only = only.and_then(|repr| repr.parse_args::<Ident>().ok());
    only.is_some_and(|repr| accepted.iter().any(|name| repr == name))
}
