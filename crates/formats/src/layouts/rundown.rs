//! `Rundown` blocks: the expeditions, and what they refer to.

use std::collections::BTreeMap;

use worldkeep_levelgen::layout::{Code, Layer, LayerKind, Seeds};

use super::{
    Entry, Layouts, MAX_EXPEDITIONS, MAX_ZONES, Origin,
    join::{Builder, LayerData},
    optional::{Optional, ResourceSet},
    plan::Plan,
    tables::{TIERS, Table, Tables},
    value::{Read, Value},
    zones,
};

const LAYERS: &[(&str, LayerKind)] = &[
    ("MainLayer", LayerKind::Main),
    ("SecondaryLayer", LayerKind::Secondary),
    ("ThirdLayer", LayerKind::Third),
];

/// Adds every layout's findings and every expedition. Fails only past a limit of the whole load.
pub fn read_all(tables: &Tables, layouts: &mut Layouts) -> Result<(), String> {
    if layouts.totals.counts.expeditions > MAX_EXPEDITIONS {
        return Err(format!("the files hold more than the limit of {MAX_EXPEDITIONS} expeditions"));
    }
    let optional = Optional::read(tables, &mut layouts.findings);
    let mut plans = BTreeMap::new();
    for block in tables.blocks(Table::LevelLayout) {
        let plan = zones::layout(block, &optional);
        layouts.findings.extend(plan.findings.iter().cloned());
        plans.insert(block.id.as_str(), plan);
    }

    let reader = Reader { tables, optional, plans };
    let mut zones = 0;
    for block in tables.blocks(Table::Rundown) {
        for (tier, letter) in TIERS {
            let listed = block.value.get(tier).list(Ok).unwrap_or_else(|cause| {
                layouts.findings.push(block.origin.finding(Code::BadValue, cause));
                Vec::new()
            });
            for (position, value) in (1..).zip(listed) {
                let entry = reader.entry(
                    format!("{}/{letter}{position}", block.id),
                    &block.origin,
                    value,
                    &mut zones,
                );
                layouts.entries.push(entry);
                if zones > MAX_ZONES {
                    return Err(format!(
                        "the expeditions have more than the limit of {MAX_ZONES} zones together"
                    ));
                }
            }
        }
    }
    Ok(())
}

struct Reader<'a> {
    tables: &'a Tables<'a>,
    optional: Optional,
    plans: BTreeMap<&'a str, Plan>,
}

impl Reader<'_> {
    fn entry(&self, id: String, origin: &Origin, value: Value, zones: &mut usize) -> Entry {
        let mut builder = Builder::new(id, origin);
        let enabled = value.get("Enabled").flag();
        let set = enabled.clone().and_then(|_| self.fill(&mut builder, value)).unwrap_or_else(|cause| {
            builder.findings.push(builder.finding(Code::BadValue, None, cause));
            None
        });
        *zones += builder.layers.iter().map(|(_, plan)| plan.zones.len()).sum::<usize>();
        let mut entry = builder.finish(enabled.unwrap_or(true));
        if let (Some(expedition), Some(set)) = (&mut entry.expedition, set) {
            for tile in expedition.zones.iter_mut().filter_map(|zone| zone.custom_tile.as_mut()) {
                tile.role = set.roles.get(&tile.path.to_lowercase()).copied();
            }
        }
        entry
    }

    fn fill<'a>(&'a self, builder: &mut Builder<'a>, value: Value) -> Read<Option<&'a ResourceSet>> {
        let seeds = value.get("Seeds");
        builder.expedition.seeds = Seeds {
            build: seeds.get("BuildSeed").integer()?,
            function_markers: seeds.get("FunctionMarkerOffset").integer()?,
            standard_markers: seeds.get("StandardMarkerOffset").integer()?,
            lights: seeds.get("LightJobSeedOffset").integer()?,
        };
        if let Some(name) = value.get("Descriptive").get("PublicName").label() {
            builder.expedition.name = name;
        }

        let set = value.get("Expedition").get("ComplexResourceData").reference()?;
        let balance = value.get("Expedition").get("ExpeditionBalance").reference()?;
        let mut findings = Vec::new();
        let here = |code: Code, message: String| builder.finding(code, None, message);
        let set = self.optional.sets.find(set.as_deref(), here, &mut findings);
        let balance = self.optional.balances.find(balance.as_deref(), here, &mut findings);
        let sides = value.get("DimensionDatas").length();
        if sides > 0 {
            findings
                .push(here(Code::DimensionSkipped, format!("side dimensions are not built; it has {sides}")));
        }
        builder.findings.extend(findings);
        builder.expedition.balance = balance.cloned().unwrap_or_default();
        if let Some(set) = set {
            (builder.expedition.grid, builder.expedition.subcomplex) = (set.grid, set.subcomplex);
        }

        let main = layer_data(LayerKind::Main, value.get("MainLayerData"))?;
        self.add_layer(builder, main, value.get("LevelLayoutData"))?;
        for (kind, [enabled, layout, from, data]) in [
            (
                LayerKind::Secondary,
                ["SecondaryLayerEnabled", "SecondaryLayout", "BuildSecondaryFrom", "SecondaryLayerData"],
            ),
            (LayerKind::Third, ["ThirdLayerEnabled", "ThirdLayout", "BuildThirdFrom", "ThirdLayerData"]),
        ] {
            if value.get(enabled).flag()? {
                let from = value.get(from);
                let from = Some((from.get("LayerType").one_of(LAYERS)?, from.get("Zone").zone_index()?));
                self.add_layer(
                    builder,
                    LayerData { from, ..layer_data(kind, value.get(data))? },
                    value.get(layout),
                )?;
            }
        }
        Ok(set)
    }

    fn add_layer<'a>(&'a self, builder: &mut Builder<'a>, data: LayerData, layout: Value) -> Read<()> {
        let id = layout.reference()?;
        if let Some(plan) = id.as_deref().and_then(|id| self.plans.get(id)) {
            builder.layers.push((data, plan));
            return Ok(());
        }
        builder.findings.extend(id.as_ref().and(self.tables.lost(Table::LevelLayout)).cloned());
        let message = format!("there is no LevelLayout block {}", id.as_deref().unwrap_or("0"));
        builder.findings.push(builder.finding(Code::MissingLayout, Some(data.layer.kind), message));
        Ok(())
    }
}

fn layer_data(kind: LayerKind, data: Value) -> Read<LayerData> {
    let objective = data.get("ObjectiveData");
    let layer = Layer {
        kind,
        bulkhead_keys: data.get("BulkheadKeyPlacements").list(Value::candidates)?,
        objective: objective.get("DataBlockId").reference()?,
        leaves_by_exit: objective
            .get("WinCondition")
            .one_of(&[("GoToElevator", false), ("GoToExitGeo", true)])?,
        ..Layer::default()
    };
    Ok(LayerData {
        layer,
        alias_start: data.get("ZoneAliasStart").integer()?,
        bulkheads: data.get("ZonesWithBulkheadEntrance").list(Value::zone_index)?,
        controllers: data
            .get("BulkheadDoorControllerPlacements")
            .list(|placement| Ok((placement.get("ZoneIndex").zone_index()?, placement.spot()?)))?,
        ..LayerData::default()
    })
}
