//! A tree of loosely typed values: the form in which schemas, defaults and dumps travel.

use glam::{Quat, Vec2, Vec3, Vec4};

/// How deeply values may nest, in content and in a pack. It bounds every recursive walk.
pub const MAX_DEPTH: usize = 256;

/// A value shaped like JSON, with exact integers and ordered keys.
#[derive(Clone, Debug, Default, PartialEq)]
#[allow(missing_docs)]
pub enum Value {
    #[default]
    Null,
    Boolean(bool),
    Integer(i128),
    /// Build it with `From`, which stores a whole number as an integer.
    Number(f64),
    Text(String),
    List(Vec<Value>),
    Object(Vec<(String, Value)>),
}

impl Value {
    /// An object with these members, in this order.
    pub fn object<K: Into<String>>(members: impl IntoIterator<Item = (K, Value)>) -> Self {
        Self::Object(members.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }

    /// A list of these items.
    pub fn list<T: Into<Value>>(items: impl IntoIterator<Item = T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }

    /// An object's member.
    pub fn get(&self, key: &str) -> Option<&Value> {
        let Self::Object(members) = self else { return None };
        members.iter().find(|(name, _)| name == key).map(|(_, value)| value)
    }

    /// The text, if this is text.
    pub fn as_str(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub(crate) fn as_bool(&self) -> Option<bool> {
        if let Self::Boolean(boolean) = *self { Some(boolean) } else { None }
    }

    pub(crate) fn as_integer(&self) -> Option<i128> {
        if let Self::Integer(integer) = *self { Some(integer) } else { None }
    }

    pub(crate) fn as_list(&self) -> Option<&[Value]> {
        if let Self::List(items) = self { Some(items) } else { None }
    }

    /// A float that was stored in `width` bytes. JSON has no NaN or infinity, so those become text.
    pub(crate) fn float(number: f64, width: usize) -> Self {
        match number.is_finite() {
            true if width == size_of::<f32>() => (number as f32).into(),
            true => number.into(),
            false => Self::Text(number.to_string()),
        }
    }

    /// The text of a definition's key, which may be written as an integer.
    pub(crate) fn to_key(&self) -> String {
        self.as_str().map_or_else(|| self.to_string(), String::from)
    }

    /// The nearest float, if this is a number of either sort.
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Integer(integer) => Some(integer as f64),
            Self::Number(number) => Some(number),
            _ => None,
        }
    }

    /// Orders every object's members by key, so that equal values have one form.
    pub fn sort_keys(&mut self) {
        match self {
            Self::List(items) => items.iter_mut().for_each(Self::sort_keys),
            Self::Object(members) => {
                members.sort_by(|a, b| a.0.cmp(&b.0));
                members.iter_mut().for_each(|(_, value)| value.sort_keys());
            }
            _ => {}
        }
    }
}

/// A short form for messages: an object shows as `{…}`.
/// An object is shortened, unless the format is `{:#}`.
impl std::fmt::Display for Value {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Boolean(boolean) => write!(f, "{boolean}"),
            Self::Integer(integer) => write!(f, "{integer}"),
            Self::Number(number) => write!(f, "{number:?}"),
            Self::Text(text) => write!(f, "{text:?}"),
            Self::List(items) => {
                let show =
                    |it: &Self| if f.alternate() { format!("{it:#}") } else { it.to_string() };
                write!(f, "[{}]", Vec::from_iter(items.iter().map(show)).join(", "))
            }
            Self::Object(members) if f.alternate() => {
                let members = members.iter().map(|(key, value)| format!("{key}: {value:#}"));
                write!(f, "{{{}}}", Vec::from_iter(members).join(", "))
            }
            Self::Object(_) => f.write_str("{…}"),
        }
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        const EXACT: f64 = (1u64 << 53) as f64;
        let integer = number as i128;
        // Comparing bits keeps -0.0 a float.
        if number.abs() <= EXACT && (integer as f64).to_bits() == number.to_bits() {
            Self::Integer(integer)
        } else {
            Self::Number(number)
        }
    }
}

impl From<f32> for Value {
    /// Widens through the shortest decimal, so that `1.1` stays `1.1`.
    fn from(number: f32) -> Self {
        let shortest = number.to_string().parse().unwrap_or(f64::from(number));
        // Rounding twice can land on a neighbour; the exact widening cannot.
        Self::from(if shortest as f32 == number { shortest } else { f64::from(number) })
    }
}

impl From<bool> for Value {
    fn from(boolean: bool) -> Self {
        Self::Boolean(boolean)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&String> for Value {
    fn from(text: &String) -> Self {
        Self::Text(text.clone())
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(option: Option<T>) -> Self {
        option.map_or(Self::Null, Into::into)
    }
}

macro_rules! convert {
    ($($ty:ty),* => |$it:ident| $value:expr) => {$(
        impl From<$ty> for Value {
            fn from($it: $ty) -> Self {
                $value
            }
        }
    )*};
}

convert!(glam::IVec2, glam::IVec3, glam::UVec2, glam::UVec3, glam::DVec2, glam::DVec3 => |vector| Self::list(vector.to_array()));
convert!(glam::Mat3, glam::Mat4 => |matrix| Self::list(matrix.to_cols_array_2d().map(Self::list)));
convert!(u8, u16, u32, u64, i8, i16, i32, i64 => |integer| Self::Integer(integer.into()));
convert!(i128 => |integer| Self::Integer(integer));
convert!(Vec2, Vec3, Vec4, Quat => |vector| Self::list(vector.to_array()));
