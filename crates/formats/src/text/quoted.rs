//! The syntax of `Level.hierarchy`: quoted strings and brackets, with anything else between them ignored.

use std::path::Path;

use super::{Dict, MAX_DEPTH, Node, too_deep};
use crate::{Error, Place};

const MAX_TOKENS: usize = 8_000_000;

pub fn parse(file: &Path, text: &str) -> Result<Dict, Error> {
    Parser { file, text, offset: 0, tokens: 0 }.table(0)
}

enum Token {
    Text(String),
    Bracket(char),
    End,
}

struct Parser<'a> {
    file: &'a Path,
    text: &'a str,
    offset: usize,
    tokens: usize,
}

impl Parser<'_> {
    /// The file's own table, at depth 0, has no braces.
    fn table(&mut self, depth: usize) -> Result<Dict, Error> {
        let mut table = Dict::default();
        loop {
            match self.token()? {
                Token::Text(key) => {
                    let first = self.token()?;
                    table.insert(&key, self.value(first, depth)?);
                }
                Token::Bracket('}') if depth > 0 => return Ok(table),
                Token::End if depth == 0 => return Ok(table),
                other => return Err(self.unexpected(&other, "a key")),
            }
        }
    }

    fn list(&mut self, depth: usize) -> Result<Vec<Node>, Error> {
        let mut list = Vec::new();
        loop {
            match self.token()? {
                Token::Bracket(']') => return Ok(list),
                first => list.push(self.value(first, depth)?),
            }
        }
    }

    fn value(&mut self, first: Token, depth: usize) -> Result<Node, Error> {
        match first {
            Token::Text(text) => Ok(Node::Text(text)),
            Token::Bracket('{' | '[') if depth >= MAX_DEPTH => Err(self.fault(too_deep())),
            Token::Bracket('{') => self.table(depth + 1).map(Node::Dict),
            Token::Bracket('[') => self.list(depth + 1).map(Node::List),
            other => Err(self.unexpected(&other, "a value")),
        }
    }

    fn token(&mut self) -> Result<Token, Error> {
        self.tokens += 1;
        if self.tokens > MAX_TOKENS {
            return Err(self
                .fault(format!("the file holds more than the limit of {MAX_TOKENS} strings and brackets")));
        }
        let rest = &self.text.as_bytes()[self.offset..];
        let Some(skipped) = rest.iter().position(|byte| matches!(byte, b'"' | b'{' | b'}' | b'[' | b']'))
        else {
            self.offset = self.text.len();
            return Ok(Token::End);
        };
        self.offset += skipped + 1;
        if rest[skipped] == b'"' {
            self.string().map(Token::Text)
        } else {
            Ok(Token::Bracket(rest[skipped].into()))
        }
    }

    fn string(&mut self) -> Result<String, Error> {
        let (mut string, mut characters) = (String::new(), self.text[self.offset..].char_indices());
        while let Some((at, character)) = characters.next() {
            match character {
                '"' => {
                    self.offset += at + 1;
                    return Ok(string);
                }
                '\\' => string.extend(characters.next().map(|(_, literal)| literal)),
                _ => string.push(character),
            }
        }
        Err(self.fault("the file is truncated or garbled: this quote is never closed"))
    }

    fn unexpected(&self, token: &Token, wanted: &str) -> Error {
        self.fault(match token {
            Token::Bracket(bracket) => format!("the file is garbled: found `{bracket}` in place of {wanted}"),
            _ => format!("the file is truncated: it ends in place of {wanted}"),
        })
    }

    fn fault(&self, cause: impl ToString) -> Error {
        Error::new(self.file, Place::line_at(self.text, self.offset), cause)
    }
}
