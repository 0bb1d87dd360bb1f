//! Records, components and definitions.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Expr, Ident, Result};

use crate::component;
use crate::options::{Allowed, CAMEL_CASE, LABEL, NAME, Options, RETIRED, WAS, has_repr};
use crate::property::{Property, isolated, properties, record, value};

#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Record,
    Component,
    Definition,
}

const RECORD: [Allowed; 6] = [NAME, WAS, RETIRED, LABEL, CAMEL_CASE, ("rule", Some("check"))];

pub fn derive(input: &DeriveInput, used_as: Use) -> Result<TokenStream> {
    let ident = &input.ident;
    let name = input.ident.to_string();
    let (place, extra): (_, &[_]) = match used_as {
        Use::Record => ("a record", &[("tuple", None)]),
        Use::Component => ("a component", &component::OPTIONS),
        Use::Definition => (
            "a definition",
            &[("if_gone", Some("drop")), ("no_key", None), ("base", Some("\"copy-from\""))],
        ),
    };
    let Data::Struct(data) = &input.data else {
        return Err(Error::new_spanned(
            ident,
            format!("{place} is a struct: derive `Record` on an enum, and put it in a field"),
        ));
    };
    if !data.fields.is_empty() && !has_repr(&input.attrs, &["C", "transparent"]) {
        return Err(Error::new_spanned(
            ident,
            format!("`{ident}` needs a fixed layout: give it `#[repr(C)]`, and no other `repr`"),
        ));
    }
    let options = Options::parse(&input.attrs, place, &[&RECORD, extra].concat())?;
    let properties = properties(&data.fields, options.has("camel_case"))?;
    let key = properties.iter().find_map(|property| property.options.find("key"));
    if let Some(key) = key.filter(|_| used_as != Use::Definition) {
        let message = "only a definition has a key: remove `key`, or derive `Definition`";
        return Err(Error::new_spanned(key, message));
    }
    let id = options.type_id(ident)?;
    let record = record(&id, &options, &properties)?;
    // As a constant, the user's expression cannot return from the `unsafe impl` around it.
    let rule = options.value("rule");
    let rule = rule.map(|rule| quote!(__declarations.record_rule::<Self>(const { #rule });));
    let placed = properties.iter().map(|property| placed(ident, property));
    let assertion = quote_spanned!(ident.span()=> const _: () = ::precast::__private::assert_layout(#name, ::precast::__private::Extent { size: ::core::mem::size_of::<#ident>(), align: ::core::mem::align_of::<#ident>() }, &[#(#placed),*]););
    let aligns = properties.iter().filter(|property| !property.is_pad).map(|Property { ty, .. }| {
        quote_spanned!(ty.span()=> ::precast::__private::Extent::of::<#ty>().align)
    });
    let role = match used_as {
        Use::Record => quote!(),
        Use::Component => component::derive(ident, &options, &properties)?,
        Use::Definition => definition(ident, &options, &properties)?,
    };
    Ok(quote! {
        #assertion
        #[automatically_derived]
        unsafe impl ::precast::__private::Plain for #ident {
            type Flag = <::precast::__private::Align<{ ::precast::__private::Extent::align_of_record(&[#(#aligns),*]) }> as ::precast::__private::Aligned>::Flag;
            fn describe(__declarations: &mut ::precast::__private::Declarations) -> ::precast::__private::Property {
                ::precast::__private::Type::Record { of: __declarations.record::<Self>(), boxed: false }.into()
            }
        }
        #[automatically_derived]
        unsafe impl ::precast::__private::Record for #ident {
            const ID: &'static str = #id;
            fn record(__declarations: &mut ::precast::__private::Declarations) -> ::precast::__private::RecordSchema {
                #rule
                #record
            }
        }
        #role
    })
}

fn placed(ident: &Ident, property: &Property<'_>) -> TokenStream {
    let Property { member, ty, is_pad, .. } = property;
    let extent = if *is_pad {
        quote!({
            ::precast::__private::is_pad(::core::marker::PhantomData::<#ty>);
            ::precast::__private::Extent { size: ::core::mem::size_of::<#ty>(), align: 1 }
        })
    } else {
        quote_spanned!(ty.span()=> ::precast::__private::Extent::of::<#ty>())
    };
    quote!(::precast::__private::RustField(::core::stringify!(#member), ::core::mem::offset_of!(#ident, #member), #extent, #is_pad))
}

fn definition(
    ident: &Ident,
    options: &Options,
    properties: &[Property<'_>],
) -> Result<TokenStream> {
    let mut keys = Vec::from_iter(properties.iter().filter(|property| property.options.has("key")));
    match (options.find("no_key"), &keys[..]) {
        (Some(_), []) | (None, [_, ..]) => {}
        (Some(option), _) => {
            return Err(Error::new_spanned(
                option,
                "a field is marked `key`: remove one of the two",
            ));
        }
        (None, []) => keys.push(properties.iter().find(|it| it.id == "id").ok_or_else(|| {
            let how = "add `id: Text`, mark fields `#[precast(key)]`, or say `#[precast(no_key)]`";
            Error::new_spanned(ident, format!("`{ident}` needs a key: {how}"))
        })?),
    }
    // The schema's own check judges the parts of a key, since those may name other tables.
    let check = match keys[..] {
        [Property { ty, .. }] => {
            quote_spanned!(ty.span()=> const _: () = ::precast::__private::attributes::key::<#ty>();)
        }
        _ => TokenStream::new(),
    };
    let ids = keys.iter().map(|key| &key.id);
    let if_gone = if_gone(options)?;
    let base = match options.text("base")? {
        Some(key) => quote!(Some(#key)),
        None => quote!(None),
    };
    Ok(quote! {
        #check
        #[automatically_derived]
        impl ::precast::__private::Definition for #ident {
            const KEY: &'static [&'static str] = &[#(#ids),*];
            const BASE: ::core::option::Option<&'static str> = ::core::option::Option::#base;
            fn if_gone() -> ::precast::__private::IfGone {
                ::precast::__private::IfGone::#if_gone
            }
        }
    })
}

/// The variant of `IfGone` that the option asks for.
fn if_gone(options: &Options) -> Result<TokenStream> {
    let is =
        |expression: &Expr, word| matches!(expression, Expr::Path(it) if it.path.is_ident(word));
    match options.value("if_gone") {
        None => Ok(quote!(Refuse)),
        Some(word) if is(word, "refuse") => Ok(quote!(Refuse)),
        Some(word) if is(word, "drop") => Ok(quote!(Drop)),
        Some(Expr::Call(call)) if is(&call.func, "replace") && call.args.len() == 1 => {
            let key = isolated(quote!(::precast::__private::Value), value(&call.args[0]));
            Ok(quote!(Replace(#key)))
        }
        Some(other) => {
            Err(Error::new_spanned(other, "`if_gone` is `refuse`, `drop` or `replace(\"key\")`"))
        }
    }
}
