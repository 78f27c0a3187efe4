//! The line-based syntax of `.dat` and `.asset` files and of a server's `Config.txt`.

use std::path::Path;

use super::{Dict, MAX_DEPTH, Node, too_deep};
use crate::{Error, Place, Warning};

/// A slip that reading goes past.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slip {
    RepeatedKey,
    StrayCloser,
    UnknownEscape,
    DetachedBlock,
    Unclosed,
}

#[derive(Debug)]
pub struct Document {
    pub root: Dict,
    /// The first slip of each kind.
    pub slips: Vec<(Slip, Warning)>,
}

/// Fails only where blocks nest deeper than the limit.
pub fn parse(file: &Path, text: &str) -> Result<Document, Error> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let mut parser = Parser { file, rest: &text, line: 1, slips: Vec::new() };
    let mut root = Dict::default();
    parser.entries(&mut root, 0)?;
    Ok(Document { root, slips: parser.slips })
}

struct Parser<'a> {
    file: &'a Path,
    rest: &'a str,
    line: usize,
    slips: Vec<(Slip, Warning)>,
}

impl<'a> Parser<'a> {
    /// Reads up to the dictionary's closer. The root, at depth 0, has none.
    fn entries(&mut self, dict: &mut Dict, depth: usize) -> Result<(), Error> {
        let opened = self.line;
        while let Some(first) = self.next_statement() {
            match first {
                '}' if depth > 0 => {
                    self.bracket();
                    return Ok(());
                }
                '}' | ']' => self.stray_closer(first),
                '{' | '[' => {
                    self.slip(
                        Slip::DetachedBlock,
                        self.line,
                        format!("this `{first}` is not on the line after a key"),
                    );
                    self.open(depth)?;
                    if first == '{' {
                        self.entries(dict, depth + 1)?
                    } else {
                        drop(self.elements(depth + 1)?)
                    }
                }
                _ => self.entry(dict, depth)?,
            }
        }
        if depth > 0 {
            self.slip(Slip::Unclosed, opened, "this `{` is never closed");
        }
        Ok(())
    }

    fn entry(&mut self, dict: &mut Dict, depth: usize) -> Result<(), Error> {
        let line = self.line;
        let key = if self.rest.starts_with('"') {
            self.quoted()
        } else {
            self.until(char::is_whitespace).to_owned()
        };
        self.until(|c| c == '\n' || !c.is_whitespace());
        let mut value =
            if self.rest.is_empty() || self.rest.starts_with('\n') { Node::Empty } else { self.value() };
        let last_line = self.line;
        if matches!(self.next_statement(), Some('{' | '[')) && self.line <= last_line + 1 {
            value = self.block(depth)?;
        }
        if dict.insert(&key, value) {
            self.slip(
                Slip::RepeatedKey,
                line,
                format!("the key `{key:.80}` is repeated; the last one counts"),
            );
        }
        Ok(())
    }

    fn elements(&mut self, depth: usize) -> Result<Vec<Node>, Error> {
        let (opened, mut list) = (self.line, Vec::new());
        while let Some(first) = self.next_statement() {
            match first {
                ']' => {
                    self.bracket();
                    return Ok(list);
                }
                '}' => self.stray_closer(first),
                '{' | '[' => list.push(self.block(depth)?),
                _ => list.push(self.value()),
            }
        }
        self.slip(Slip::Unclosed, opened, "this `[` is never closed");
        Ok(list)
    }

    fn block(&mut self, depth: usize) -> Result<Node, Error> {
        let is_list = self.rest.starts_with('[');
        self.open(depth)?;
        if is_list {
            return self.elements(depth + 1).map(Node::List);
        }
        let mut dict = Dict::default();
        self.entries(&mut dict, depth + 1)?;
        Ok(Node::Dict(dict))
    }

    fn open(&mut self, depth: usize) -> Result<(), Error> {
        self.bracket();
        if depth < MAX_DEPTH {
            Ok(())
        } else {
            Err(Error::new(self.file, Place::Line(self.line), too_deep()))
        }
    }

    fn value(&mut self) -> Node {
        Node::Text(if self.rest.starts_with('"') { self.quoted() } else { self.unescape_until('\n') })
    }

    fn quoted(&mut self) -> String {
        let opened = self.line;
        self.eat('"');
        let text = self.unescape_until('"');
        if !self.eat('"') {
            self.slip(Slip::Unclosed, opened, "this quote is never closed");
        }
        self.eat(',');
        text
    }

    fn unescape_until(&mut self, end: char) -> String {
        let mut text = String::new();
        loop {
            text += self.until(|c| c == end || c == '\\');
            if !self.eat('\\') {
                return text;
            }
            text.push(if self.eat('n') {
                '\n'
            } else if self.eat('t') {
                '\t'
            } else if end == '"' && self.eat('"') {
                '"'
            } else {
                if !self.eat('\\') {
                    self.slip(
                        Slip::UnknownEscape,
                        self.line,
                        "a backslash starts no known escape, and is kept",
                    );
                }
                '\\'
            });
        }
    }

    /// Skips white space and comments, and gives the character after them.
    fn next_statement(&mut self) -> Option<char> {
        loop {
            self.until(|c| !c.is_whitespace());
            if !self.rest.starts_with('/') {
                return self.rest.chars().next();
            }
            self.until(|c| c == '\n');
        }
    }

    fn stray_closer(&mut self, closer: char) {
        self.slip(Slip::StrayCloser, self.line, format!("this `{closer}` closes nothing"));
        self.bracket();
    }

    fn bracket(&mut self) {
        self.rest = &self.rest[1..];
        self.eat(',');
    }

    fn eat(&mut self, wanted: char) -> bool {
        self.rest.strip_prefix(wanted).map(|rest| self.rest = rest).is_some()
    }

    fn until(&mut self, stop: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.find(stop).unwrap_or(self.rest.len()));
        self.rest = rest;
        self.line += taken.bytes().filter(|&byte| byte == b'\n').count();
        taken
    }

    fn slip(&mut self, slip: Slip, line: usize, cause: impl ToString) {
        if self.slips.iter().all(|(seen, _)| *seen != slip) {
            self.slips.push((slip, Warning::new(self.file, Place::Line(line), cause)));
        }
    }
}
