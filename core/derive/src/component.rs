//! What makes a record a component.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Expr, Ident, Result};

use crate::options::{Allowed, Options};
use crate::property::{Property, optional};

pub const OPTIONS: [Allowed; 13] = [
    ("sparse", None),
    ("list", None),
    ("runtime", None),
    ("required", None),
    ("transform", None),
    ("settings", None),
    ("collision", None),
    ("inherits", Some("field")),
    ("follows", None),
    ("indexed", Some("field")),
    ("on_despawn", Some("clear")),
    ("level_id", Some("field")),
    ("level_uuid", Some("field")),
];

pub fn derive(
    ident: &Ident,
    options: &Options,
    properties: &[Property<'_>],
) -> Result<TokenStream> {
    let [list, runtime, required, follows] =
        ["list", "runtime", "required", "follows"].map(|flag| options.has(flag));
    let sparse = list || options.has("sparse");
    check_flags(options, sparse)?;
    let field = |option, holding| named_field(options, properties, option, holding);
    let inherits = field("inherits", "a `Def` or a `Maybe<Def>`")?;
    let indexed = field("indexed", "an `Entity` or a `Link`")?;
    let level_id = field("level_id", "text")?;
    let level_uuid = field("level_uuid", "a `Uuid`")?;
    let traits = [
        sparse.then(
            || quote!(#[automatically_derived] impl ::precast::__private::Sparse for #ident {}),
        ),
        options.find("list").map(|option| list_trait(ident, option, properties)).transpose()?,
        inherits.filter(|_| follows).map(|field| follows_trait(ident, field)),
        indexed.map(|field| indexed_trait(ident, field)),
    ];
    let [inherits, indexed, level_id, level_uuid] = [inherits, indexed, level_id, level_uuid]
        .map(|field| optional(field.map(|Property { id, .. }| quote!(#id.into()))));
    let role = role(options)?;
    let on_despawn = on_despawn(options)?;
    Ok(quote! {
        #[automatically_derived]
        unsafe impl ::precast::__private::Component for #ident {
            const SPARSE: bool = #sparse;
            const LIST: bool = #list;
            fn options() -> ::precast::__private::ComponentSchema {
                ::precast::__private::ComponentSchema {
                    record: ::core::default::Default::default(),
                    required: #required,
                    sparse: #sparse,
                    list: #list,
                    runtime: #runtime,
                    role: #role,
                    inherits: #inherits,
                    follows: #follows,
                    indexed: #indexed,
                    on_despawn: ::precast::__private::OnDespawn::#on_despawn,
                    level_id: #level_id,
                    level_uuid: #level_uuid,
                }
            }
        }
        #(#traits)*
    })
}

/// Refuses an option that clashes with another, or lacks the one that it goes with.
fn check_flags(options: &Options, sparse: bool) -> Result<()> {
    let about_content = ["transform", "settings", "collision", "inherits", "rule"];
    let about_content = about_content.iter().find_map(|name| options.find(name));
    if let Some(option) = about_content.filter(|_| options.has("runtime")) {
        let message = format!(
            "`{option}` is about content, and a `runtime` component is never authored: it starts with its defaults, for a recipe to fill"
        );
        return Err(Error::new_spanned(option, message));
    }
    if let Some(option) = options.find("required").filter(|_| sparse) {
        let message = "a component that comes and goes cannot be `required`: remove one of the two";
        return Err(Error::new_spanned(option, message));
    }
    for (name, needed) in [("follows", "inherits"), ("on_despawn", "indexed")] {
        if let Some(option) = options.find(name).filter(|_| !options.has(needed)) {
            let message = format!("`{name}` is about a field: name it with `{needed} = field`");
            return Err(Error::new_spanned(option, message));
        }
    }
    Ok(())
}

/// The field that an option names, if the option is given.
fn named_field<'p, 'a>(
    options: &Options,
    properties: &'p [Property<'a>],
    option: &str,
    holding: &str,
) -> Result<Option<&'p Property<'a>>> {
    let Some(field) = options.value(option) else { return Ok(None) };
    let is_named = |Property { member, .. }: &&Property<'_>| {
        quote!(#member).to_string() == quote!(#field).to_string()
    };
    let message = format!("there is no such field: `{option}` names one that holds {holding}");
    properties.iter().find(is_named).map(Some).ok_or_else(|| Error::new_spanned(field, message))
}

fn role(options: &Options) -> Result<TokenStream> {
    let roles = [
        ("transform", quote!(Transform)),
        ("settings", quote!(Settings)),
        ("collision", quote!(Collision)),
    ];
    let mut roles = roles.into_iter().filter_map(|(name, role)| Some((options.find(name)?, role)));
    let role = roles.next().map(|(_, role)| quote!(::precast::__private::Role::#role));
    if let Some((second, _)) = roles.next() {
        return Err(Error::new_spanned(second, "a component has one role: remove this one"));
    }
    Ok(optional(role))
}

/// The variant of `OnDespawn` that the option asks for.
fn on_despawn(options: &Options) -> Result<TokenStream> {
    match options.value("on_despawn") {
        None => Ok(quote!(Keep)),
        Some(Expr::Path(word)) if word.path.is_ident("keep") => Ok(quote!(Keep)),
        Some(Expr::Path(word)) if word.path.is_ident("clear") => Ok(quote!(Clear)),
        Some(Expr::Path(word)) if word.path.is_ident("despawn") => Ok(quote!(Despawn)),
        Some(other) => {
            Err(Error::new_spanned(other, "`on_despawn` is `keep`, `clear` or `despawn`"))
        }
    }
}

fn list_trait(ident: &Ident, option: &Ident, properties: &[Property<'_>]) -> Result<TokenStream> {
    let [Property { ty, .. }] = properties else {
        let message = "a `list` has one field, a `List<T>`: put any others in another component";
        return Err(Error::new_spanned(option, message));
    };
    let item =
        quote_spanned!(ty.span()=> <#ty as ::precast::__private::attributes::HoldsItems>::Item);
    Ok(quote! {
        #[automatically_derived]
        unsafe impl ::precast::__private::ListComponent for #ident {
            type Item = #item;
        }
    })
}

fn follows_trait(ident: &Ident, Property { ty, .. }: &Property<'_>) -> TokenStream {
    let table = quote_spanned!(ty.span()=> <#ty as ::precast::__private::attributes::HoldsDefinition>::Definition);
    quote! {
        #[automatically_derived]
        unsafe impl ::precast::__private::Follows for #ident {
            type Definition = #table;
        }
    }
}

fn indexed_trait(ident: &Ident, Property { ty, .. }: &Property<'_>) -> TokenStream {
    let check = quote_spanned!(ty.span()=> const _: () = ::precast::__private::attributes::indexed::<#ty>(););
    quote! {
        #check
        #[automatically_derived]
        unsafe impl ::precast::__private::Indexed for #ident {}
    }
}
