//! The derives behind Precast's schema. Use them through the `precast` crate, whose docs list
//! their attributes.

mod component;
mod enums;
mod kind;
mod options;
mod property;
mod structs;

use proc_macro::TokenStream;
use structs::Use;
use syn::{Data, DeriveInput, Error, Result, parse_macro_input};

/// Makes a struct or an enum plain data, for use as a field, a list item or a world resource.
#[proc_macro_derive(Record, attributes(precast))]
pub fn record(input: TokenStream) -> TokenStream {
    expand(input, |input| match &input.data {
        Data::Enum(data) => enums::derive(input, data),
        _ => structs::derive(input, Use::Record),
    })
}

/// Makes a struct a component.
#[proc_macro_derive(Component, attributes(precast))]
pub fn component(input: TokenStream) -> TokenStream {
    expand(input, |input| structs::derive(input, Use::Component))
}

/// Makes a struct the record of a definition table.
#[proc_macro_derive(Definition, attributes(precast))]
pub fn definition(input: TokenStream) -> TokenStream {
    expand(input, |input| structs::derive(input, Use::Definition))
}

/// Makes a struct of components a kind of entity.
#[proc_macro_derive(Kind, attributes(precast))]
pub fn kind(input: TokenStream) -> TokenStream {
    expand(input, kind::derive)
}

fn expand(
    input: TokenStream,
    derive: fn(&DeriveInput) -> Result<proc_macro2::TokenStream>,
) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    let items = if input.generics.params.is_empty() {
        derive(&input)
    } else {
        let message = "a schema has no generic types: write one type for each use";
        Err(Error::new_spanned(&input.generics, message))
    };
    let scoped = |items| {
        quote::quote! {
            #[allow(unused_qualifications)]
            const _: () = {
                #[allow(unused_imports)]
                use ::core::convert::{From as _, Into as _};
                #items
            };
        }
    };
    items.map_or_else(Error::into_compile_error, scoped).into()
}
