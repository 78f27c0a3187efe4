//! Writes SVG. A level's own words reach the picture only through [`Text`].

use std::fmt::{self, Write};

/// Adds one line of markup.
macro_rules! put {
    ($canvas:expr, $($format:tt)*) => { $canvas.line(format_args!($($format)*)) };
}
pub(super) use put;

/// A place in the picture, where `y` runs down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pixel {
    pub x: i32,
    pub y: i32,
}

impl Pixel {
    pub fn moved(self, x: i32, y: i32) -> Self {
        Self { x: self.x + x, y: self.y + y }
    }
}

impl fmt::Display for Pixel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.x, self.y)
    }
}

/// Shows as itself in XML, whatever it holds. What XML cannot hold shows as U+FFFD.
pub struct Text<'a>(pub &'a str);

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '"' => f.write_str("&quot;"),
            '\t' | '\r' | '\n' => f.write_char(' '),
            c if c.is_control() || c == '\u{fffe}' || c == '\u{ffff}' => f.write_char('\u{fffd}'),
            c => f.write_char(c),
        })
    }
}

#[derive(Clone, Copy)]
pub struct Font {
    pub size: i32,
    pub colour: &'static str,
    pub bold: bool,
    pub centred: bool,
}

#[derive(Default)]
pub struct Canvas(String);

impl Canvas {
    pub fn line(&mut self, markup: fmt::Arguments<'_>) {
        writeln!(self.0, "{markup}").expect("a string takes anything");
    }

    /// One line of text, whose middle is level with `at`.
    pub fn text(&mut self, at: Pixel, font: Font, text: &str) {
        let Font { size, colour, .. } = font;
        let weight = if font.bold { r#" font-weight="700""# } else { "" };
        let anchor = if font.centred { r#" text-anchor="middle""# } else { "" };
        let Pixel { x, y } = at.moved(0, (size * 36 + 50) / 100);
        put!(
            self,
            r#"<text x="{x}" y="{y}" font-size="{size}" fill="{colour}"{weight}{anchor}>{}</text>"#,
            Text(text)
        );
    }

    /// A rounded box around `centre`.
    pub fn pill(&mut self, centre: Pixel, half: Pixel, fill: &str, stroke: &str) {
        let Pixel { x, y } = centre.moved(-half.x, -half.y);
        let (width, height) = (2 * half.x, 2 * half.y);
        put!(
            self,
            r#"<rect x="{x}" y="{y}" width="{width}" height="{height}" rx="5" fill="{fill}" stroke="{stroke}" stroke-width="1.5"/>"#
        );
    }

    pub fn finish(self) -> String {
        self.0
    }
}
