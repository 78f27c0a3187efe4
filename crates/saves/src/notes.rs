//! One line for each kind of oddity, however often it occurs.

use std::{collections::BTreeMap, fmt::Display};

const EXAMPLES: usize = 8;

#[derive(Debug, Default)]
pub struct Notes(BTreeMap<&'static str, Note>);

#[derive(Debug, Default)]
struct Note {
    count: u64,
    examples: Vec<String>,
    has_more: bool,
}

impl Notes {
    pub fn add(&mut self, topic: &'static str, example: impl Display) {
        let note = self.0.entry(topic).or_default();
        note.count += 1;
        if note.has_more {
            return;
        }
        let example = example.to_string();
        if !note.examples.contains(&example) {
            note.has_more = note.examples.len() == EXAMPLES;
            note.examples.extend((!note.has_more).then_some(example));
        }
    }

    pub fn lines(&self) -> Vec<String> {
        let line = |(topic, Note { count, examples, has_more }): (_, &Note)| {
            format!("{topic} ({count}): {}{}", examples.join(", "), if *has_more { " and more" } else { "" })
        };
        self.0.iter().map(line).collect()
    }
}
