//! What is wrong or odd about a layout, and where.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::LayerKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Note,
    Warning,
    /// Stops the expeditions that it touches.
    Error,
}

macro_rules! codes {
    ($($(#[$doc:meta])* $code:ident $name:literal $severity:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        pub enum Code {
            $($(#[$doc])* #[serde(rename = $name)] $code,)*
        }

        impl Code {
            pub const ALL: &[Self] = &[$(Self::$code),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$code => $name,)* }
            }

            fn severity(self) -> Severity {
                match self { $(Self::$code => Severity::$severity,)* }
            }
        }
    };
}

codes! {
    /// A file that cannot be read at all.
    BadFile "bad-file" Error,
    /// A value of the wrong type, or one that makes no sense.
    BadValue "bad-value" Error,
    OverLimit "over-limit" Error,
    MissingLayout "missing-layout" Error,
    /// The zone that a layer is built from does not exist.
    BadBuildFrom "bad-build-from" Error,
    MissingParent "missing-parent" Error,
    ParentCycle "parent-cycle" Error,
    DuplicateIndex "duplicate-index" Error,
    NoZones "no-zones" Error,
    KeyZoneMissing "key-zone-missing" Warning,
    KeyBehindOwnDoor "key-behind-own-door" Warning,
    NoKeyPlacement "no-key-placement" Warning,
    CoverageInverted "coverage-inverted" Warning,
    /// A reference into an optional table finds no block.
    MissingBlock "missing-block" Warning,
    MissingTable "missing-table" Warning,
    /// A bulkhead or controller in a zone that does not exist.
    BulkheadZoneMissing "bulkhead-zone-missing" Warning,
    /// A door could never open, so its key was added (GEN-31). An error in strict mode.
    KeyAdded "key-added" Warning,
    CellBehindOwnDoor "cell-behind-own-door" Note,
    /// Each door can be opened, but not all in one run.
    TooFewKeys "too-few-keys" Note,
    DimensionSkipped "dimension-skipped" Note,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Finding {
    pub code: Code,
    pub severity: Severity,
    pub file: Option<String>,
    pub line: Option<usize>,
    /// The id of the block at fault.
    pub block: Option<String>,
    pub expedition: Option<String>,
    pub layer: Option<LayerKind>,
    /// The zone's index within its layer.
    pub zone: Option<u32>,
    pub message: String,
}

impl Finding {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self {
            code,
            severity: code.severity(),
            file: None,
            line: None,
            block: None,
            expedition: None,
            layer: None,
            zone: None,
            message: message.into(),
        }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// One line, such as `missing-parent: a.json, block 7, zone 3: ...`. Control characters are escaped.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let zone = match (self.layer, self.zone) {
            (Some(layer), Some(zone)) => Some(format!("zone {}:{zone}", layer.name())),
            (Some(layer), None) => Some(format!("{} layer", layer.name())),
            (None, zone) => zone.map(|zone| format!("zone {zone}")),
        };
        let place = [
            self.file.clone(),
            self.line.map(|line| format!("line {line}")),
            self.block.as_ref().map(|block| format!("block {block}")),
            self.expedition.as_ref().map(|id| format!("expedition {id}")),
            zone,
        ];
        let place = place.into_iter().flatten().collect::<Vec<_>>().join(", ");
        let colon = if place.is_empty() { "" } else { ": " };
        for c in format!("{}: {place}{colon}{}", self.code.name(), self.message).chars() {
            if c.is_control() { write!(f, "{}", c.escape_default())? } else { write!(f, "{c}")? }
        }
        Ok(())
    }
}

impl std::error::Error for Finding {}
