//! JSON as people edit it: with comments, trailing commas and keys in any letter case.

use std::path::Path;

use jsonc_parser::{ParseOptions, Scanner, ast::Value, errors::ParseError, tokens::Token};

use super::{Dict, MAX_DEPTH, Node, too_deep};
use crate::{Error, Place};

/// What a text has beyond plain JSON.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extras {
    pub comments: bool,
    pub trailing_commas: bool,
}

pub fn parse(file: &Path, text: &str) -> Result<Dict, Error> {
    match parse_any(file, text)?.0 {
        Node::Dict(root) => Ok(root),
        _ => Err(Error::new(file, Place::Line(1), "is not a JSON object")),
    }
}

/// Reads a value of any type. A text with no value is empty.
pub fn parse_any(file: &Path, text: &str) -> Result<(Node, Extras), Error> {
    let invalid = |error: ParseError| {
        Error::new(
            file,
            Place::line_at(text, error.range().start),
            format!("is not valid JSON: {}", error.kind()),
        )
    };
    // The parser recurses without a limit of its own.
    let (mut scanner, mut depth) = (Scanner::new(text), 0_usize);
    let (mut extras, mut after_comma) = (Extras::default(), false);
    while let Some(token) = scanner.scan().map_err(invalid)? {
        match token {
            Token::CommentLine(_) | Token::CommentBlock(_) => {
                extras.comments = true;
                continue;
            }
            Token::OpenBrace | Token::OpenBracket => depth += 1,
            Token::CloseBrace | Token::CloseBracket => {
                depth = depth.saturating_sub(1);
                extras.trailing_commas |= after_comma;
            }
            _ => {}
        }
        after_comma = matches!(token, Token::Comma);
        if depth > MAX_DEPTH {
            return Err(Error::new(file, Place::line_at(text, scanner.token_start()), too_deep()));
        }
    }
    let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &ParseOptions::default());
    Ok((parsed.map_err(invalid)?.value.map_or(Node::Empty, node), extras))
}

fn node(value: Value<'_>) -> Node {
    match value {
        Value::NullKeyword(_) => Node::Empty,
        Value::StringLit(text) => Node::Text(text.value.into_owned()),
        Value::NumberLit(number) => Node::Text(number.value.to_owned()),
        Value::BooleanLit(flag) => Node::Text(flag.value.to_string()),
        Value::Array(array) => Node::List(array.elements.into_iter().map(node).collect()),
        Value::Object(object) => {
            let mut dict = Dict::default();
            for property in object.properties {
                dict.insert(property.name.as_str(), node(property.value));
            }
            Node::Dict(dict)
        }
    }
}
