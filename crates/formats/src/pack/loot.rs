//! `[loot]`: weighted choices among items and other tables.

use worldkeep_world::content::{Catalogue, SpawnEntry, SpawnTable, SpawnTarget};

use super::{
    document::Keyed,
    names::{NOTHING, Names},
    nesting,
    source::Source,
    values::Whole,
};
use crate::Error;

const MAX_TOTAL_WEIGHT: u32 = 1_000_000_000;

pub type Table = Keyed<Whole<0, MAX_TOTAL_WEIGHT>>;

pub fn is_empty(table: &Table) -> bool {
    total_weight(table) == 0
}

fn total_weight(table: &Table) -> u64 {
    table.values().map(|weight| u64::from(weight.0)).sum()
}

pub fn add_tables(
    tables: &Keyed<Table>,
    names: &Names,
    catalogue: &mut Catalogue,
    source: &mut Source,
) -> Result<(), Error> {
    nesting::innermost_first("loot table", tables, |table| table.keys().collect(), source)?;
    for (key, table) in tables {
        if is_empty(table) {
            source.set_aside(key, format!("loot table `{key}`"), "it is empty");
            continue;
        }
        if total_weight(table) > MAX_TOTAL_WEIGHT.into() {
            let cause = format!("the weights of `{key}` add up to more than the limit of {MAX_TOTAL_WEIGHT}");
            return Err(source.error(key, cause));
        }
        let entries = table.iter().filter(|(_, weight)| weight.0 > 0).map(|(name, &Whole(weight))| {
            let target = match &**name.get_ref() {
                NOTHING => SpawnTarget::Nothing,
                other => names.find(other).unwrap_or_else(|cause| {
                    source.set_aside(
                        name,
                        format!("entry `{other} = {weight}` of loot table `{key}`"),
                        cause,
                    );
                    SpawnTarget::Nothing
                }),
            };
            SpawnEntry { target, weight }
        });
        catalogue.spawn_tables.push(SpawnTable { entries: entries.collect() });
    }
    Ok(())
}
