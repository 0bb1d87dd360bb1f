//! Enums: a choice of names, or with fields a tagged union.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{DataEnum, DeriveInput, Error, Result};

use crate::options::{CAMEL_CASE, LABEL, NAME, Options, RETIRED, WAS, has_repr};
use crate::property::{properties, record};

pub fn derive(input: &DeriveInput, data: &DataEnum) -> Result<TokenStream> {
    if !(1..=256).contains(&data.variants.len()) {
        return Err(Error::new_spanned(&input.ident, "an enum in content has 1 to 256 variants"));
    }
    if let Some((_, number)) =
        data.variants.iter().find_map(|variant| variant.discriminant.as_ref())
    {
        let message = "a variant is stored as its position: remove the discriminant";
        return Err(Error::new_spanned(number, message));
    }
    if data.variants.iter().all(|variant| variant.fields.is_empty()) {
        choice(input, data)
    } else {
        union(input, data)
    }
}

fn choice(input: &DeriveInput, data: &DataEnum) -> Result<TokenStream> {
    let ident = &input.ident;
    if !has_repr(&input.attrs, &["u8"]) {
        return Err(Error::new_spanned(
            ident,
            format!("`{ident}` needs a fixed layout: give it `#[repr(u8)]`, and no other `repr`"),
        ));
    }
    if let Some(attribute) =
        input.attrs.iter().find(|attribute| attribute.path().is_ident("precast"))
    {
        let message = "an enum without fields has no options: put `name` on a variant instead";
        return Err(Error::new_spanned(attribute, message));
    }
    let mut ids = Vec::new();
    let mut was = Vec::new();
    for (position, variant) in data.variants.iter().enumerate() {
        let options = Options::parse(&variant.attrs, "a variant", &[NAME, WAS])?;
        ids.push(options.type_id(&variant.ident)?);
        was.extend(options.ids("was")?.iter().map(|old| quote!((#position, #old.into()))));
    }
    Ok(quote! {
        #[automatically_derived]
        unsafe impl ::precast::__private::Plain for #ident {
            type Flag = <::precast::__private::Align<1> as ::precast::__private::Aligned>::Flag;
            fn describe(_: &mut ::precast::__private::Declarations) -> ::precast::__private::Property {
                let choices = ::precast::__private::Choices { ids: ::std::vec![#(#ids.into()),*], was: ::std::vec![#(#was),*] };
                ::precast::__private::Type::Enum { choices }.into()
            }
        }
        #[automatically_derived]
        impl ::core::convert::From<#ident> for ::precast::__private::Value {
            fn from(choice: #ident) -> Self {
                [#(#ids),*][choice as usize].into()
            }
        }
    })
}

fn union(input: &DeriveInput, data: &DataEnum) -> Result<TokenStream> {
    let ident = &input.ident;
    let options = Options::parse(
        &input.attrs,
        "an enum with fields",
        &[NAME, WAS, LABEL, CAMEL_CASE, ("tag", Some("\"type\"")), ("untagged", None)],
    )?;
    let id = options.type_id(ident)?;
    let untagged = options.find("untagged");
    let tag = match (options.text("tag")?, untagged) {
        (None, None) => "type".into(),
        (None, Some(_)) => String::new(),
        (Some(tag), None) if !tag.is_empty() => tag,
        _ => {
            return Err(Error::new_spanned(
                options.find("tag"),
                "give a tag that is not empty, or `untagged` alone",
            ));
        }
    };
    let mut records = Vec::new();
    let mut extents = Vec::new();
    let mut packs = Vec::new();
    let mut unpacks = Vec::new();
    for (number, variant) in (0..=u8::MAX).zip(&data.variants) {
        let own = Options::parse(&variant.attrs, "a variant", &[NAME, WAS, RETIRED, LABEL])?;
        let properties = properties(&variant.fields, options.has("camel_case"))?;
        if let Some(pad) = properties.iter().find(|property| property.is_pad) {
            let message = "`Tagged` pads a variant itself: remove this field";
            return Err(Error::new_spanned(pad.ty, message));
        }
        if untagged.is_some() && properties.len() != 1 {
            return Err(Error::new_spanned(
                variant,
                "each variant of an `untagged` enum has one field",
            ));
        }
        records.push(record(&own.type_id(&variant.ident)?, &own, &properties)?);

        let name = &variant.ident;
        let types = properties.iter().map(|property| property.ty);
        let members: Vec<_> = properties.iter().map(|property| &property.member).collect();
        let locals: Vec<_> =
            (0..members.len()).map(|index| format_ident!("field_{index}")).collect();
        extents.push(quote!(&[#(::precast::__private::Extent::of::<#types>()),*]));
        packs.push(quote!(Self::#name { #(#members: #locals),* } => { #(fields.field(#locals);)* #number }));
        unpacks.push(quote!(#number => Self::#name { #(#members: fields.field()),* },));
    }
    let name = options.name(&id)?;
    Ok(quote! {
        const __EXTENT: ::precast::__private::Extent = ::precast::__private::Extent::of_union(&[#(#extents),*]);
        #[automatically_derived]
        unsafe impl ::precast::__private::Union for #ident {
            const ID: &'static str = #id;
            type Flag = <::precast::__private::Align<{ __EXTENT.align }> as ::precast::__private::Aligned>::Flag;
            type Storage = [Self::Flag; __EXTENT.size / __EXTENT.align];
            fn union(__declarations: &mut ::precast::__private::Declarations) -> ::precast::__private::TypeSchema {
                let __record = ::precast::__private::RecordSchema::new(#name, ::std::vec![]);
                ::precast::__private::TypeSchema { record: __record, tag: #tag.into(), variants: ::std::vec![#(#records),*], ..::core::default::Default::default() }
            }
            #[inline]
            fn pack(self, fields: &mut ::precast::__private::Packer<'_>) -> u8 {
                match self { #(#packs)* }
            }
            #[inline]
            #[allow(unreachable_patterns)]
            fn unpack(tag: u8, fields: &mut ::precast::__private::Unpacker<'_>) -> Self {
                match tag { #(#unpacks)* _ => ::core::unreachable!("tags are verified") }
            }
        }
    })
}
