//! Typed reading of a block's values. One that is absent or `null` is 0, false or empty.

use worldkeep_levelgen::layout::{Candidate, Milli, Spot, Weights, limits};

use crate::text::{Node, parse_bool, parse_float, parse_integer};

/// The error says which key is wrong, and how.
pub type Read<T> = Result<T, String>;

const MAX_LIST: usize = 4096;
const LABEL_CHARACTERS: usize = limits::TEXT / 4;

#[derive(Clone, Copy)]
pub struct Value<'a> {
    node: &'a Node,
    /// The last two keys that lead here.
    keys: [&'a str; 2],
    /// A key was looked up in this value, which is no object.
    misused: bool,
}

impl<'a> Value<'a> {
    pub fn block(node: &'a Node) -> Self {
        Self { node, keys: ["", ""], misused: false }
    }

    pub fn get(self, key: &'a str) -> Self {
        let node = match self.node {
            Node::Dict(dict) => dict.get(key).unwrap_or(&Node::Empty),
            Node::Empty => &Node::Empty,
            _ => return Self { misused: true, ..self },
        };
        Self { node, keys: [self.keys[1], key], misused: false }
    }

    pub fn is_absent(self) -> bool {
        matches!(self.node, Node::Empty)
    }

    fn fault(self, wanted: &str) -> String {
        let wanted = if self.misused { "an object" } else { wanted };
        let found = match self.node {
            Node::Text(text) => format!("`{}`", text.chars().take(60).collect::<String>()),
            Node::List(_) => "a list".into(),
            Node::Dict(_) | Node::Empty => "an object".into(),
        };
        match self.keys {
            ["", ""] => format!("a block must be {wanted}, not {found}"),
            ["", key] => format!("`{key}` must be {wanted}, not {found}"),
            [outer, key] => format!("`{outer}.{key}` must be {wanted}, not {found}"),
        }
    }

    fn parsed<T>(self, wanted: &str, parse: impl FnOnce(&'a str) -> Option<T>) -> Read<Option<T>> {
        match self.node {
            Node::Empty => Ok(None),
            Node::Text(text) if !self.misused => parse(text).map(Some).ok_or_else(|| self.fault(wanted)),
            _ => Err(self.fault(wanted)),
        }
    }

    /// An empty text is none.
    pub fn text(self) -> Read<Option<&'a str>> {
        Ok(self.parsed("a text", Some)?.filter(|text| !text.is_empty()))
    }

    /// A text for people, cut to the limit. The id of a text in the game's own table is none.
    pub fn label(self) -> Option<String> {
        let text = self.text().ok()?.filter(|text| text.parse::<i64>().is_err())?;
        Some(text.chars().take(LABEL_CHARACTERS).collect())
    }

    pub fn flag(self) -> Read<bool> {
        Ok(self.parsed("true or false", parse_bool)?.unwrap_or(false))
    }

    pub fn integer(self) -> Read<i32> {
        Ok(self.parsed("a whole number of 32 bits", parse_integer)?.unwrap_or(0))
    }

    /// Below 0 is 0.
    pub fn count(self) -> Read<u32> {
        Ok(self.integer()?.max(0).unsigned_abs())
    }

    pub fn milli(self) -> Read<Milli> {
        self.milli_or(0)
    }

    pub fn milli_or(self, default: Milli) -> Read<Milli> {
        Ok(self.parsed("a number", parse_float)?.map_or(default, |number| milli(number.into())))
    }

    /// From 0 to 1. Real files stray past both ends.
    pub fn fraction_or(self, default: Milli) -> Read<Milli> {
        Ok(self.milli_or(default)?.min(1000))
    }

    /// A block's id, which is a number or a name. 0 is none.
    pub fn reference(self) -> Read<Option<String>> {
        let id = self.parsed("a block's number or name", |text| {
            let numeric = text.starts_with(|c: char| c.is_ascii_digit()) && text.parse::<f64>().is_ok();
            let number = numeric.then(|| parse_integer::<i64>(text)).flatten();
            (text.len() <= LABEL_CHARACTERS)
                .then(|| number.map_or_else(|| text.to_owned(), |id| id.to_string()))
        })?;
        Ok(id.filter(|id| !id.is_empty() && id != "0"))
    }

    /// An enum, by its name or its position.
    pub fn one_of<T: Copy>(self, options: &[(&str, T)]) -> Read<T> {
        let chosen = self.parsed("", |text| {
            let named = options.iter().find(|(name, _)| name.eq_ignore_ascii_case(text.trim()));
            named.or_else(|| options.get(parse_integer::<usize>(text)?))
        });
        chosen.map(|chosen| chosen.unwrap_or(&options[0]).1).map_err(|_| {
            let names: Vec<&str> = options.iter().map(|(name, _)| *name).collect();
            self.fault(&format!("0 to {} or one of {}", names.len() - 1, names.join(", ")))
        })
    }

    pub fn zone_index(self) -> Read<u32> {
        let index = self.parsed("a zone, such as Zone_3 or 3", |text| {
            let text = text.trim().to_ascii_lowercase();
            parse_integer(text.strip_prefix("zone_").unwrap_or(&text))
        });
        Ok(index?.unwrap_or(0))
    }

    /// 0 for what is no list.
    pub fn length(self) -> usize {
        match self.node {
            Node::List(nodes) if !self.misused => nodes.len(),
            _ => 0,
        }
    }

    pub fn list<T>(self, read: impl FnMut(Self) -> Read<T>) -> Read<Vec<T>> {
        match self.node {
            Node::Empty => Ok(Vec::new()),
            Node::List(nodes) if self.length() > MAX_LIST => {
                Err(format!("`{}` has {} entries, and the limit is {MAX_LIST}", self.keys[1], nodes.len()))
            }
            Node::List(nodes) if !self.misused => {
                nodes.iter().map(|node| Self { node, ..self }).map(read).collect()
            }
            _ => Err(self.fault("a list")),
        }
    }

    pub fn weights(self) -> Read<Weights> {
        Ok(Weights {
            start: self.get("Start").milli()?,
            middle: self.get("Middle").milli()?,
            end: self.get("End").milli()?,
        })
    }

    pub fn spot(self) -> Read<Spot> {
        Ok(Spot {
            weights: self.get("PlacementWeights").weights()?,
            area_seed_offset: self.get("AreaSeedOffset").integer()?,
            marker_seed_offset: self.get("MarkerSeedOffset").integer()?,
        })
    }

    /// Each `zone` is still an index within the layer.
    pub fn candidates(self) -> Read<Vec<Candidate>> {
        self.list(|candidate| {
            let zone = candidate.get("LocalIndex").zone_index()? as usize;
            Ok(Candidate { zone, weights: candidate.get("Weights").weights()? })
        })
    }
}

/// The nearest thousandths, from 0 to the limit of a weight.
pub fn milli(number: f64) -> Milli {
    ((number * 1000.0).round() as Milli).min(limits::WEIGHT)
}
