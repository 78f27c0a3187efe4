//! The kit's file.

use super::{Kit, KitError};

pub(super) fn read(_text: &str) -> Result<Kit, KitError> {
    Err(KitError("kits cannot be read yet".into()))
}
