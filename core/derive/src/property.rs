//! Turns a field into the code that describes it.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{
    Error, Expr, ExprLit, ExprUnary, Field, Fields, Lit, Member, RangeLimits, Result, Type, UnOp,
};

use crate::options::{Allowed, LABEL, NAME, Options, WAS};

const OPTIONS: [Allowed; 14] = [
    NAME,
    WAS,
    LABEL,
    ("unit", Some("\"m/s\"")),
    ("default", Some("3")),
    ("range", Some("0.0..=1.0")),
    ("above", Some("0.0")),
    ("below", Some("1.0")),
    ("length", Some("1..=8")),
    ("pattern", Some("\"^[a-z]+$\"")),
    ("unique", None),
    ("asset_kind", Some("\"image\"")),
    ("key", None),
    ("flatten", None),
];

pub struct Property<'a> {
    pub member: Member,
    pub ty: &'a Type,
    pub id: String,
    pub options: Options,
    pub is_pad: bool,
}

pub fn properties(fields: &Fields, camel_case: bool) -> Result<Vec<Property<'_>>> {
    let mut properties: Vec<Property<'_>> = Vec::new();
    for (field, member) in fields.iter().zip(fields.members()) {
        let property = Property::new(field, member, camel_case)?;
        if !property.is_pad
            && properties.iter().any(|earlier| !earlier.is_pad && earlier.id == property.id)
        {
            let message = format!(
                "two fields are named `{}` in content: give one `#[precast(name = \"...\")]`",
                property.id
            );
            return Err(Error::new_spanned(field, message));
        }
        properties.push(property);
    }
    Ok(properties)
}

/// An expression for the `RecordSchema` with these properties. It uses `__declarations`.
pub fn record(id: &str, options: &Options, properties: &[Property<'_>]) -> Result<TokenStream> {
    let name = options.name(id)?;
    let retired = options.ids("retired")?;
    let tuple = options.has("tuple");
    let stored = properties.iter().filter(|property| !property.is_pad);
    let described = stored.map(Property::describe).collect::<Result<Vec<_>>>()?;
    Ok(
        quote!(::precast::__private::RecordSchema { name: #name, properties: ::std::vec![#(#described),*], retired: ::std::vec![#(#retired.into()),*], tuple: #tuple }),
    )
}

impl<'a> Property<'a> {
    fn new(field: &'a Field, member: Member, camel_case: bool) -> Result<Self> {
        if let Some(fix) = replacement(&field.ty) {
            return Err(Error::new_spanned(&field.ty, fix));
        }
        let options = Options::parse(&field.attrs, "a field", &OPTIONS)?;
        let id = options.field_id(field.ident.as_ref(), camel_case)?;
        let is_pad = type_name(&field.ty).is_some_and(|name| name == "Pad");
        Ok(Self { member, ty: &field.ty, id, options, is_pad })
    }

    fn describe(&self) -> Result<TokenStream> {
        let Self { ty, options, .. } = self;
        let mut steps = Vec::new();
        let mut attribute = |function: TokenStream, argument: TokenStream| {
            steps.push(quote_spanned!(ty.span()=> ::precast::__private::attributes::#function::<#ty>(&mut __property, #argument);));
        };
        if ["range", "above", "below"].iter().any(|name| options.has(name)) {
            let bounds = isolated(quote!(::precast::__private::Range), range(options)?);
            attribute(quote!(range), bounds);
        }
        if let Some(length) = options.value("length") {
            attribute(quote!(length), isolated(quote!(::precast::__private::Count), count(length)));
        }
        if let Some(pattern) = options.text("pattern")? {
            attribute(quote!(pattern), quote!(#pattern));
        }
        if let Some(kind) = options.text("asset_kind")? {
            attribute(quote!(asset_kind), quote!(#kind));
        }
        if options.has("unique") {
            attribute(quote!(unique), quote!());
        }
        let name = options.name(&self.id)?;
        let flatten = options.has("flatten");
        let unit = options.text("unit")?.unwrap_or_default();
        let default = options.value("default").map(value);
        let default = optional(default.map(|it| isolated(quote!(::precast::__private::Value), it)));
        let described = quote_spanned!(ty.span()=> <#ty as ::precast::__private::Plain>::describe);
        let property = syn::Ident::new("__property", ty.span());
        Ok(quote!({
            let mut #property = #described(__declarations);
            (#property.name, #property.unit, #property.default) = (#name, #unit.into(), #default);
            #property.flatten = #flatten;
            #(#steps)*
            #property
        }))
    }
}

/// Wraps a user's expression in a function, where it cannot reach or return from the `unsafe impl` around it.
pub fn isolated(ty: TokenStream, expression: TokenStream) -> TokenStream {
    quote!({
        fn __evaluate() -> #ty {
            #expression
        }
        __evaluate()
    })
}

fn type_name(ty: &Type) -> Option<String> {
    let Type::Path(path) = ty else { return None };
    Some(path.path.segments.last()?.ident.to_string())
}

/// What to write instead of the types that people reach for first.
fn replacement(ty: &Type) -> Option<&'static str> {
    match ty {
        Type::Array(array) => return replacement(&array.elem),
        Type::Reference(_) | Type::Ptr(_) => {
            return Some("plain data holds no pointers: use `Text`, `List<T>` or `Def<T>`");
        }
        Type::Tuple(_) => {
            return Some(
                "a tuple has no fixed layout: use an array, or a struct with `#[derive(Record)]`",
            );
        }
        _ => {}
    }
    Some(match type_name(ty)?.as_str() {
        "usize" | "isize" => {
            "the size of this type differs between platforms: use `u32`, `i32`, `u64` or `i64`"
        }
        "Option" => "`Option` has no fixed layout: use `Maybe<T>`",
        "String" => {
            "a `String` owns heap memory: use `Text` for content, or `SmallText<N>` for text that changes"
        }
        "Vec" => {
            "a `Vec` owns heap memory: use `List<T>` for content, or for a list that changes, `SmallList<T, N>` or a `#[precast(list)]` component"
        }
        "HashMap" | "BTreeMap" => "this map owns heap memory: use `Map<T>`",
        "Box" => "a `Box` owns heap memory: use `Nested<T>`",
        "Vec3A" => "`Vec3A` has padding: use `Vec3`",
        _ => return None,
    })
}

pub fn optional(value: Option<TokenStream>) -> TokenStream {
    value.map_or(
        quote!(::core::option::Option::None),
        |value| quote!(::core::option::Option::Some(#value)),
    )
}

/// An expression for a `Value`. Arrays may be nested or empty, and `{}` is an empty object.
pub fn value(expression: &Expr) -> TokenStream {
    let is_integer = |expression: &Expr| matches!(expression, Expr::Lit(ExprLit { lit: Lit::Int(int), .. }) if int.suffix().is_empty());
    let wide_integer = quote!(::precast::__private::Value::Integer(#expression));
    match expression {
        Expr::Array(array) => {
            let items = array.elems.iter().map(value);
            quote!(::precast::__private::Value::List(::std::vec![#(#items),*]))
        }
        Expr::Block(block) if block.block.stmts.is_empty() => {
            quote!(::precast::__private::Value::Object(::std::vec![]))
        }
        Expr::Unary(ExprUnary { op: UnOp::Neg(_), expr, .. }) if is_integer(expr) => wide_integer,
        _ if is_integer(expression) => wide_integer,
        _ => quote_spanned!(expression.span()=> ::precast::__private::Value::from(#expression)),
    }
}

fn range(options: &Options) -> Result<TokenStream> {
    let mut min = None;
    let mut max = None;
    let mut below = options.value("below");
    match options.value("range") {
        Some(Expr::Range(range)) => {
            min = range.start.as_deref();
            match range.limits {
                RangeLimits::Closed(_) => max = range.end.as_deref(),
                RangeLimits::HalfOpen(_) => below = range.end.as_deref().or(below),
            }
        }
        Some(other) => {
            let message = "`range` takes a range, as in `range = 0.0..=1.0`";
            return Err(Error::new_spanned(other, message));
        }
        None => {}
    }
    let [min, max, above, below] =
        [min, max, options.value("above"), below].map(|bound| optional(bound.map(value)));
    Ok(quote!(::precast::__private::Range { min: #min, max: #max, above: #above, below: #below }))
}

fn count(length: &Expr) -> TokenStream {
    let bounds = match length {
        Expr::Range(range) => {
            let less = matches!(range.limits, RangeLimits::HalfOpen(_)).then(|| quote!(-1));
            let min = range.start.as_ref().map(|min| quote!(#min));
            [min, range.end.as_ref().map(|max| quote!(#max #less))]
        }
        exactly => [Some(quote!(#exactly)), Some(quote!(#exactly))],
    };
    let [min, max] = bounds.map(optional);
    quote!(::precast::__private::Count { min: #min, max: #max })
}
