//! A tree of text values, and the types they are read as.

use std::collections::BTreeMap;

use uuid::Uuid;

#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    /// A key with no value.
    Empty,
    Text(String),
    Dict(Dict),
    List(Vec<Node>),
}

/// Keys ignore letter case. A typed getter gives `None` for a value that is missing, malformed or out of range.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dict(BTreeMap<String, Node>);

impl Dict {
    /// Returns whether the key was there already.
    pub fn insert(&mut self, key: &str, value: Node) -> bool {
        self.0.insert(key.to_lowercase(), value).is_some()
    }

    pub fn key_count(&self) -> usize {
        self.0.len()
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.0.get(&key.to_lowercase())
    }

    pub fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        if let Node::Text(text) = self.get(key)? { Some(text) } else { None }
    }

    pub fn dict(&self, key: &str) -> Option<&Dict> {
        self.get(key)?.as_dict()
    }

    pub fn list(&self, key: &str) -> Option<&[Node]> {
        if let Node::List(list) = self.get(key)? { Some(list) } else { None }
    }

    /// The dictionaries in the list under `key`.
    pub fn dicts(&self, key: &str) -> impl Iterator<Item = &Dict> + use<'_> {
        self.list(key).unwrap_or_default().iter().filter_map(Node::as_dict)
    }

    /// An enum word in lower case. `None` and a blank are no word.
    pub fn word(&self, key: &str) -> Option<String> {
        Some(self.text(key)?.trim().to_lowercase()).filter(|word| !word.is_empty() && word != "none")
    }

    /// The last part of a class name such as `Some.Namespace.Class, Assembly`, in lower case.
    pub fn class(&self, key: &str) -> Option<String> {
        Some(self.text(key)?.split(',').next()?.rsplit('.').next()?.trim().to_lowercase())
    }

    pub fn bool(&self, key: &str) -> Option<bool> {
        parse_bool(self.text(key)?)
    }

    pub fn integer<T: TryFrom<i64>>(&self, key: &str) -> Option<T> {
        parse_integer(self.text(key)?)
    }

    pub fn float(&self, key: &str) -> Option<f32> {
        parse_float(self.text(key)?)
    }

    pub fn guid(&self, key: &str) -> Option<Uuid> {
        parse_guid(self.text(key)?)
    }
}

impl Node {
    pub fn as_dict(&self) -> Option<&Dict> {
        if let Self::Dict(dict) = self { Some(dict) } else { None }
    }
}

pub fn parse_bool(text: &str) -> Option<bool> {
    match text {
        "y" | "t" | "1" => Some(true),
        "n" | "f" | "0" => Some(false),
        _ => text.trim().to_ascii_lowercase().parse().ok(),
    }
}

pub fn parse_integer<T: TryFrom<i64>>(text: &str) -> Option<T> {
    let whole = parse_decimal(text).filter(|number| number.fract() == 0.0 && number.abs() < 1e15)?;
    T::try_from(whole as i64).ok()
}

pub fn parse_float(text: &str) -> Option<f32> {
    Some(parse_decimal(text)? as f32).filter(|number| number.is_finite())
}

/// The nil GUID means none.
pub fn parse_guid(text: &str) -> Option<Uuid> {
    let text = text.trim();
    let bare = text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).unwrap_or(text);
    Uuid::try_parse(bare).ok().filter(|guid| !guid.is_nil())
}

/// A comma groups the digits of the whole part, and is never a decimal mark.
fn parse_decimal(text: &str) -> Option<f64> {
    let text = text.trim();
    let (whole, rest) = text.split_at(text.find(['.', 'e', 'E']).unwrap_or(text.len()));
    if whole.trim_start_matches(['+', '-']).starts_with(',') {
        return None;
    }
    (whole.replace(',', "") + rest).parse().ok().filter(|number: &f64| number.is_finite())
}
