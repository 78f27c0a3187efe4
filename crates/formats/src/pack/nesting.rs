//! Loot tables and prefabs may hold others of their kind, to a limited depth and never themselves.

use std::collections::BTreeMap;

use toml::Spanned;

use super::{document::Keyed, source::Source, values::Text};
use crate::Error;

const MAX_DEPTH: usize = 16;

/// The definitions, each after all that it holds. `holds` lists the names that one refers to.
pub fn innermost_first<'a, T>(
    kind: &str,
    definitions: &'a Keyed<T>,
    holds: fn(&'a T) -> Vec<&'a Spanned<Text>>,
    source: &Source,
) -> Result<Vec<(&'a str, &'a T)>, Error> {
    let mut walk = Walk {
        kind,
        definitions,
        holds,
        source,
        path: Vec::new(),
        depths: BTreeMap::new(),
        order: Vec::new(),
    };
    for key in definitions.keys() {
        walk.depth_of(key)?;
    }
    Ok(walk.order)
}

struct Walk<'a, 's, T> {
    kind: &'s str,
    definitions: &'a Keyed<T>,
    holds: fn(&'a T) -> Vec<&'a Spanned<Text>>,
    source: &'s Source<'s>,
    path: Vec<&'a str>,
    depths: BTreeMap<&'a str, usize>,
    order: Vec<(&'a str, &'a T)>,
}

impl<'a, T> Walk<'a, '_, T> {
    fn depth_of(&mut self, reference: &'a Spanned<Text>) -> Result<usize, Error> {
        let Some(definition) = self.definitions.get(reference) else { return Ok(0) };
        let (kind, name): (_, &str) = (self.kind, reference.get_ref());
        if let Some(start) = self.path.iter().position(|&outer| outer == name) {
            let cycle = self.path[start..].join(" -> ");
            let cause = format!("the {kind} `{name}` holds itself: {cycle} -> {name}");
            return Err(self.source.error(reference, cause));
        }
        let known = self.depths.get(name).copied();
        if self.path.len() + known.unwrap_or(1) > MAX_DEPTH {
            let cause = format!("the {kind} `{}` nests deeper than the limit of {MAX_DEPTH}", self.path[0]);
            return Err(self.source.error(reference, cause));
        }
        if let Some(depth) = known {
            return Ok(depth);
        }
        self.path.push(name);
        let mut depth = 1;
        for inner in (self.holds)(definition) {
            depth = depth.max(1 + self.depth_of(inner)?);
        }
        self.path.pop();
        self.depths.insert(name, depth);
        self.order.push((name, definition));
        Ok(depth)
    }
}
