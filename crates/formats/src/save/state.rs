//! The states of containers, doors and generators. Bytes that are missing at the end read as zero.

use super::{GridItem, Unwritable, wire::put_blob8};

const FIRST_ITEM_ROTATIONS: u8 = 8;
const FIRST_DISPLAY_ROTATIONS: u8 = 9;
const FIRST_DISPLAY_TAGS: u8 = 13;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Container {
    pub owner: u64,
    pub group: u64,
    pub items: Vec<GridItem>,
    pub display: Option<Shown>,
    /// What follows the last field.
    pub tail: Vec<u8>,
    /// How many bytes were read as zero.
    pub missing: usize,
    /// Items that the count promises, but of which not even an id is there.
    pub absent_items: u8,
}

/// How a display shows its first item.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Shown {
    pub skin: u16,
    pub mythic: u16,
    pub tags: Vec<u8>,
    pub properties: Vec<u8>,
    pub rotation: u8,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Door {
    pub owner: u64,
    pub group: u64,
    pub open: bool,
    pub tail: Vec<u8>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Generator {
    pub on: bool,
    pub fuel: u16,
    pub tail: Vec<u8>,
    /// How many bytes were read as zero.
    pub missing: usize,
}

/// Whether a container's state means the same in barricade files of these two versions.
pub fn same_container_form(one: u8, other: u8) -> bool {
    [FIRST_ITEM_ROTATIONS, FIRST_DISPLAY_ROTATIONS, FIRST_DISPLAY_TAGS]
        .into_iter()
        .all(|change| (one >= change) == (other >= change))
}

impl Container {
    /// The bytes of an empty container that is no display, in every version.
    pub const EMPTY_BYTES: usize = 17;

    /// `version` is that of the file around the state.
    pub fn read(state: &[u8], version: u8, is_display: bool) -> Self {
        let mut bytes = Padded { rest: state, missing: 0 };
        let (owner, group, count) = (bytes.u64(), bytes.u64(), bytes.u8());
        let (mut items, mut absent_items) = (Vec::new(), 0);
        for _ in 0..count {
            let (x, y) = (bytes.u8(), bytes.u8());
            let rotation = if version >= FIRST_ITEM_ROTATIONS { bytes.u8() } else { 0 };
            let id = bytes.u16();
            let has_id = bytes.missing == 0;
            let (amount, quality, state) = (bytes.u8(), bytes.u8(), bytes.blob());
            if has_id {
                items.push(GridItem { x, y, rotation, id, amount, quality, state });
            } else {
                absent_items += 1;
            }
        }
        let display = is_display.then(|| Shown {
            skin: bytes.u16(),
            mythic: bytes.u16(),
            tags: if version >= FIRST_DISPLAY_TAGS { bytes.blob() } else { Vec::new() },
            properties: if version >= FIRST_DISPLAY_TAGS { bytes.blob() } else { Vec::new() },
            rotation: if version >= FIRST_DISPLAY_ROTATIONS { bytes.u8() } else { 0 },
        });
        Self { owner, group, items, display, tail: bytes.rest.to_vec(), missing: bytes.missing, absent_items }
    }

    /// Writes every field that `version` has, in full.
    pub fn write(&self, version: u8) -> Result<Vec<u8>, Unwritable> {
        let mut out = [self.owner.to_le_bytes(), self.group.to_le_bytes()].concat();
        GridItem::write_all(&self.items, version >= FIRST_ITEM_ROTATIONS, &mut out)?;
        if let Some(shown) = &self.display {
            out.extend([shown.skin, shown.mythic].into_iter().flat_map(u16::to_le_bytes));
            if version >= FIRST_DISPLAY_TAGS {
                put_blob8(&mut out, &shown.tags, "a display's tags")?;
                put_blob8(&mut out, &shown.properties, "a display's properties")?;
            }
            out.extend((version >= FIRST_DISPLAY_ROTATIONS).then_some(shown.rotation));
        }
        out.extend(&self.tail);
        Ok(out)
    }
}

impl Door {
    pub fn read(state: &[u8]) -> Self {
        let mut bytes = Padded { rest: state, missing: 0 };
        Self { owner: bytes.u64(), group: bytes.u64(), open: bytes.u8() != 0, tail: bytes.rest.to_vec() }
    }

    pub fn write(&self) -> Vec<u8> {
        [&self.owner.to_le_bytes()[..], &self.group.to_le_bytes(), &[self.open.into()], &self.tail].concat()
    }
}

impl Generator {
    pub fn read(state: &[u8]) -> Self {
        let mut bytes = Padded { rest: state, missing: 0 };
        Self { on: bytes.u8() == 1, fuel: bytes.u16(), tail: bytes.rest.to_vec(), missing: bytes.missing }
    }

    pub fn write(&self) -> Vec<u8> {
        [&[self.on.into()][..], &self.fuel.to_le_bytes(), &self.tail].concat()
    }
}

/// Bytes followed by endless zeros.
struct Padded<'a> {
    rest: &'a [u8],
    missing: usize,
}

impl Padded<'_> {
    fn u8(&mut self) -> u8 {
        self.missing += usize::from(self.rest.is_empty());
        self.rest.split_off_first().copied().unwrap_or(0)
    }

    fn u16(&mut self) -> u16 {
        u16::from_le_bytes([self.u8(), self.u8()])
    }

    fn u64(&mut self) -> u64 {
        u64::from_le_bytes(std::array::from_fn(|_| self.u8()))
    }

    fn blob(&mut self) -> Vec<u8> {
        (0..self.u8()).map(|_| self.u8()).collect()
    }
}
