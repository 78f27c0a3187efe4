//! Undo and redo (OBJ-11).

use std::fmt;

use super::{Birth, Change, Counters, Entry, Fault, MAX_OBJECTS, Refusal, Revision, Row, Rows, present};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Undo,
    Redo,
}

impl fmt::Display for Direction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Undo { "undo" } else { "redo" })
    }
}

/// Takes a step back, or makes it again, if each of its objects is as the editor left it.
///
/// Values are compared, not versions, so a step can be undone again once another editor has undone theirs.
pub fn replay(
    counters: Counters,
    rows: &Rows,
    editor: &str,
    changes: Vec<Change>,
    direction: Direction,
) -> Result<Revision, Refusal> {
    let (version, unknown) = (counters.revision + 1, Row::default());
    let turn = |Change { id, before, author_before, after }| {
        let (left, entry, author) = match direction {
            Direction::Undo => (after, before, author_before),
            Direction::Redo => (before, after, editor.to_owned()),
        };
        let row = rows.get(&id).unwrap_or(&unknown);
        if !same(row.entry.as_ref(), left.as_ref()) {
            let fault = Fault::ChangedByAnother {
                id,
                editor: culprit(row, editor, direction).into(),
                removed: row.object().is_none(),
            };
            return Err(Refusal { fault, edit: None, id: Some(id) });
        }
        let birth = birth(row, entry.as_ref(), version);
        Ok(Row { id, version, editor: editor.into(), author, birth, entry })
    };
    let turned = changes.into_iter().map(turn).collect::<Result<_, _>>()?;
    let revision = Revision::new(Counters { revision: version, ..counters }, rows, turned);
    if revision.counters.objects > MAX_OBJECTS.max(counters.objects) {
        return Err(Fault::TooManyObjects.into());
    }
    Ok(revision)
}

/// A structure that was given back is the same, whoever converted it last.
fn same(a: Option<&Entry>, b: Option<&Entry>) -> bool {
    a == b || a.zip(b).is_some_and(|(a, b)| a.dormant && b.dormant)
}

/// An undo is stopped by whoever's value is there. A redo may also be stopped by another's undo.
fn culprit<'a>(row: &'a Row, caller: &str, direction: Direction) -> &'a str {
    let suspects = match direction {
        Direction::Undo => [&row.author, &row.editor],
        Direction::Redo => [&row.editor, &row.author],
    };
    suspects.into_iter().find(|name| !name.is_empty() && *name != caller).unwrap_or(&row.editor)
}

fn birth(row: &Row, entry: Option<&Entry>, revision: u64) -> Birth {
    match (&row.entry, present(entry)) {
        (None, Some(object)) => Birth { revision, region: object.region(), adopt_only: false },
        (Some(given_back), Some(_)) if given_back.dormant => {
            Birth { revision, region: given_back.object.region(), adopt_only: true }
        }
        _ => row.birth,
    }
}
