//! Kinds.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Result};

use crate::options::{NAME, Options, WAS};
use crate::property::optional;

pub fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let ident = &input.ident;
    let Data::Struct(data) = &input.data else {
        return Err(Error::new_spanned(ident, "a kind is a struct whose fields are components"));
    };
    let options =
        Options::parse(&input.attrs, "a kind", &[NAME, WAS, ("recipe", Some("complete"))])?;
    let id = options.type_id(ident)?;
    let help = &options.help;
    let was = options.ids("was")?;
    let recipe = optional(options.value("recipe").map(ToTokens::to_token_stream));

    let mut names = Vec::new();
    let mut checks = Vec::new();
    for field in &data.fields {
        let ty = &field.ty;
        let name = field.ty.to_token_stream().to_string();
        if names.contains(&name) {
            return Err(Error::new_spanned(
                ty,
                format!(
                    "an entity has one `{name}`: remove this field, or give it a component of its own"
                ),
            ));
        }
        if let Some(attribute) =
            field.attrs.iter().find(|attribute| attribute.path().is_ident("precast"))
        {
            let message = "a kind's field has no options: put them on the component";
            return Err(Error::new_spanned(attribute, message));
        }
        let message = format!(
            "`{name}` is sparse, so it is not part of a kind: give it to an entity with `commands.add`"
        );
        let as_list =
            format!("`{name}` is a list, which every entity has: remove it from the kind");
        checks.push(quote_spanned!(ty.span()=> const _: () = ::core::assert!(!<#ty as ::precast::__private::Component>::LIST, #as_list);));
        checks.push(quote_spanned!(ty.span()=> const _: () = ::core::assert!(!<#ty as ::precast::__private::Component>::SPARSE || <#ty as ::precast::__private::Component>::LIST, #message);));
        names.push(name);
    }
    let types: Vec<_> = data.fields.iter().map(|field| &field.ty).collect();
    let members = data.fields.members();
    let positions = 0..data.fields.len();
    Ok(quote! {
        #(#checks)*
        #[automatically_derived]
        unsafe impl ::precast::__private::Kind for #ident {
            const ID: &'static str = #id;
            const HELP: &'static str = #help;
            const WAS: &'static [&'static str] = &[#(#was),*];
            const RECIPE: ::core::option::Option<fn(&mut Self, &::precast::__private::Catalog) -> ::core::result::Result<(), ::precast::__private::Fault>> = #recipe;
            fn components(__declarations: &mut ::precast::__private::Declarations) -> ::std::vec::Vec<::std::string::String> {
                ::std::vec![#(__declarations.component::<#types>()),*]
            }
            #[inline(always)]
            fn visit(&mut self, visitor: &mut impl ::precast::__private::FieldVisitor) {
                #(visitor.field::<#types>(#positions, &mut self.#members);)*
            }
        }
    })
}
