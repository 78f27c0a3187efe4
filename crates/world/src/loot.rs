//! Which item a table gives, and how full and how worn it is (LOOT-9 to LOOT-13).

use rand::{Rng as _, seq::IndexedRandom};

use crate::{
    Rng,
    content::{
        Content, Gun, ItemKind, LootClass, LootSettings, LootSource, Origin, Roll, Span, SpawnTarget, Tier,
    },
    ids::{AssetId, ItemId},
    item::{Item, State},
};

/// Spawn tables may form cycles, so a roll gives up after this many choices.
const MAX_CHOICES: usize = 32;
pub(crate) const FULL_QUALITY: u8 = 100;

/// A map's tables with running totals, so that a choice is a binary search.
#[derive(Debug)]
pub(crate) struct Odds {
    spawn_tables: Vec<Vec<(u64, SpawnTarget)>>,
    /// For each loot table, the indices of its tiers by rising chance.
    tiers: Vec<Vec<(f32, usize)>>,
}

impl Odds {
    pub fn new(content: &Content) -> Self {
        let spawn_tables = content.catalogue.spawn_tables.iter().map(|table| {
            let totals = table.entries.iter().scan(0, |total, entry| {
                *total += u64::from(entry.weight);
                Some((*total, entry.target))
            });
            totals.collect()
        });
        let tiers = content.loot_tables.iter().map(|table| match &table.source {
            LootSource::Spawn(_) => Vec::new(),
            LootSource::Tiers(tiers) => running_chances(tiers),
        });
        Self { spawn_tables: spawn_tables.collect(), tiers: tiers.collect() }
    }

    /// Rolls one of the loot tables of `content`, which these odds were made from.
    pub fn roll(&self, content: &Content, table: u32, rng: &mut Rng) -> Option<AssetId> {
        match &content.loot_tables[table as usize].source {
            LootSource::Spawn(target) => self.resolve(*target, rng),
            LootSource::Tiers(tiers) => {
                let totals = &self.tiers[table as usize];
                let drawn: f32 = rng.random();
                let first_above = totals.get(totals.partition_point(|&(total, _)| total <= drawn));
                let &(_, tier) = first_above.or_else(|| totals.choose(rng))?;
                tiers[tier].items.choose(rng).copied()
            }
        }
    }

    /// LOOT-9.
    pub fn resolve(&self, mut target: SpawnTarget, rng: &mut Rng) -> Option<AssetId> {
        for _ in 0..MAX_CHOICES {
            let SpawnTarget::Table(table) = target else { break };
            let totals = &self.spawn_tables[table as usize];
            target = match *totals.last()? {
                (0, last) => last,
                (sum, _) => {
                    let drawn = rng.random_range(0..sum);
                    totals[totals.partition_point(|&(total, _)| total <= drawn)].1
                }
            };
        }
        match target {
            SpawnTarget::Item(asset) => Some(asset),
            SpawnTarget::Table(_) | SpawnTarget::Nothing => None,
        }
    }
}

fn running_chances(tiers: &[Tier]) -> Vec<(f32, usize)> {
    let mut chances: Vec<_> = tiers.iter().map(|tier| tier.chance).zip(0..).collect();
    chances.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut total = 0.0;
    for (chance, _) in &mut chances {
        total += *chance;
        *chance = total;
    }
    chances
}

/// An item that has made no move yet.
pub(crate) fn new_item(
    id: ItemId,
    asset: AssetId,
    kind: &ItemKind,
    origin: Origin,
    settings: &LootSettings,
    rng: &mut Rng,
) -> Item {
    let admin_state = kind.admin_state.as_ref().filter(|_| origin == Origin::Admin);
    let state = State::from_slice(admin_state.unwrap_or(&kind.state));
    let mut item = Item { id, asset, amount: kind.amount.max(1), quality: FULL_QUALITY, state, moves: 0 };
    if origin == Origin::World {
        item.amount = roll_amount(kind, settings, rng);
        item.quality = roll_quality(kind, settings, rng);
    }
    if let (Some(Gun { rounds }), Some(loaded)) = (kind.gun, item.state.get_mut(Gun::ROUNDS_OFFSET)) {
        let rounds = match origin {
            Origin::World => roll(settings.gun_rounds, rounds, rounds.max, rng),
            _ => rounds.max,
        };
        *loaded = u8::try_from(rounds).unwrap_or(u8::MAX);
    }
    item
}

/// LOOT-11.
fn roll_amount(kind: &ItemKind, settings: &LootSettings, rng: &mut Rng) -> u32 {
    let odds =
        if kind.loot_class == LootClass::Magazine { settings.magazine_amount } else { settings.other_amount };
    let amount = roll(odds, kind.loot_amount, kind.amount, rng);
    if kind.stackable { amount.min(kind.amount) } else { amount }.max(1)
}

/// LOOT-12.
fn roll_quality(kind: &ItemKind, settings: &LootSettings, rng: &mut Rng) -> u8 {
    let always_full = match kind.loot_class {
        LootClass::Food => settings.full_quality.food,
        LootClass::Water => settings.full_quality.water,
        LootClass::Clothing => settings.full_quality.clothing,
        LootClass::Weapon => settings.full_quality.weapons,
        LootClass::Magazine | LootClass::Other => settings.full_quality.other,
    };
    if always_full || !settings.durability {
        return FULL_QUALITY;
    }
    roll(settings.quality, kind.loot_quality, FULL_QUALITY.into(), rng).min(FULL_QUALITY.into()) as u8
}

fn roll(odds: Roll, span: Span, full: u32, rng: &mut Rng) -> u32 {
    if happens(odds.full_chance, rng) {
        return full;
    }
    let drawn = rng.random_range(span.min..=span.max.max(span.min));
    scaled(drawn, odds.multiplier).ceil() as u32
}

/// A chance of 0 or less never happens, and one of 1 or more always does.
pub(crate) fn happens(chance: f32, rng: &mut Rng) -> bool {
    rng.random::<f32>() < chance
}

/// `count × factor`, as the person who wrote the factor in decimals meant it: 100 × 0.6 is 60, although
/// the nearest `f32` to 0.6 is a little more and would round up to 61.
pub(crate) fn scaled(count: u32, factor: f32) -> f64 {
    let product = f64::from(count) * f64::from(factor);
    let whole = product.round();
    if (product - whole).abs() <= product.abs() * f64::from(f32::EPSILON) / 2.0 { whole } else { product }
}
