//! Sorts the blocks of all files into tables. A block replaces an earlier one of equal id.

use std::collections::BTreeMap;

use worldkeep_levelgen::layout::{Code, Finding};

use super::{
    Counts, FileReport, Layouts, Origin, bad_file,
    sources::{JsonFile, Role},
    value::{Read, Value},
};
use crate::text::Node;

pub const TIERS: [(&str, char); 5] =
    [("TierA", 'A'), ("TierB", 'B'), ("TierC", 'C'), ("TierD", 'D'), ("TierE", 'E')];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Table {
    Rundown,
    LevelLayout,
    ComplexResourceSet,
    ExpeditionBalance,
    BigPickupDistribution,
    ChainedPuzzle,
    GameSetup,
}

impl Table {
    pub const ALL: [Self; 7] = [
        Self::Rundown,
        Self::LevelLayout,
        Self::ComplexResourceSet,
        Self::ExpeditionBalance,
        Self::BigPickupDistribution,
        Self::ChainedPuzzle,
        Self::GameSetup,
    ];

    pub fn name(self) -> String {
        format!("{self:?}")
    }

    /// The table that a block of partial data names, if it is one that layouts use.
    fn of(block: Value) -> Read<Option<Self>> {
        let name = block.get("datablock").text()?.ok_or("a block has no `datablock` to name its table")?;
        let name = name.trim().to_lowercase();
        let name = name.strip_suffix("datablock").unwrap_or(&name);
        Ok(Self::ALL.into_iter().find(|table| table.name().eq_ignore_ascii_case(name)))
    }
}

pub struct Block<'a> {
    pub id: String,
    pub origin: Origin,
    pub value: Value<'a>,
}

#[derive(Default)]
struct Blocks<'a> {
    in_order: Vec<Block<'a>>,
    positions: BTreeMap<String, usize>,
    /// Why the table's own file could not be read.
    fault: Option<Finding>,
}

#[derive(Default)]
pub struct Tables<'a> {
    tables: BTreeMap<Table, Blocks<'a>>,
    /// The first file of partial data that could not be read, and so may hold any block.
    lost_partial: Option<Finding>,
}

impl<'a> Tables<'a> {
    /// Reports each file to `layouts`, with its faults and the totals.
    pub fn gather(files: &'a [JsonFile], layouts: &mut Layouts) -> Self {
        let mut tables = Self::default();
        for file in files {
            let mut report = file.report.clone();
            match (&file.root, file.role) {
                (_, Role::Numbering) => {}
                (Ok(root), _) => tables.add_file(file, root, &mut report, &mut layouts.findings),
                (Err(error), role) => {
                    let fault = match role {
                        Role::Table(table) => &mut tables.tables.entry(table).or_default().fault,
                        _ => &mut tables.lost_partial,
                    };
                    layouts.findings.push(bad_file(error));
                    fault.get_or_insert_with(|| bad_file(error));
                }
            }
            layouts.files.push(report);
        }
        for table in [Table::Rundown, Table::LevelLayout] {
            tables.blocks(table).iter().for_each(|block| layouts.totals.counts.add(table, block.value));
            if !files.is_empty() && !tables.has(table) {
                let message = format!("no folder holds a {} table, which every level needs", table.name());
                layouts.findings.push(Finding::new(Code::MissingTable, message));
            }
        }
        tables
    }

    fn add_file(
        &mut self,
        file: &JsonFile,
        root: &'a Node,
        report: &mut FileReport,
        findings: &mut Vec<Finding>,
    ) {
        let own_table = if let Role::Table(table) = file.role { Some(table) } else { None };
        let nodes = match root {
            Node::Dict(table) if own_table.is_some() => table.list("Blocks").unwrap_or_default(),
            Node::List(nodes) => &nodes[..],
            node => std::slice::from_ref(node),
        };
        let counted = |table: Option<Table>| matches!(table, Some(Table::Rundown | Table::LevelLayout));
        report.counts = counted(own_table).then(Counts::default);
        if let Some(table) = own_table {
            self.tables.entry(table).or_default();
        }

        let origin = Origin { path: file.path.clone(), name: report.name.clone(), block: None };
        let mut first_fault = None;
        for (position, node) in nodes.iter().enumerate().filter(|(_, node)| !is_blank(node)) {
            let value = Value::block(node);
            let placed =
                own_table.map_or_else(|| Table::of(value), |table| Ok(Some(table))).and_then(|table| {
                    let Some(table) = table else { return Ok(()) };
                    let id = value.get("persistentID").reference()?.unwrap_or_else(|| "0".into());
                    if counted(Some(table)) {
                        report.counts.get_or_insert_default().add(table, value);
                    }
                    let origin = Origin { block: Some(id.clone()), ..origin.clone() };
                    self.tables.entry(table).or_default().insert(Block { id, origin, value });
                    Ok(())
                });
            if let Err(cause) = placed {
                first_fault.get_or_insert_with(|| format!("entry {} is passed over: {cause}", position + 1));
            }
        }
        findings.extend(first_fault.map(|message| origin.finding(Code::BadValue, message)));
        report.blocks = report.counts.is_none().then_some(nodes.len());
    }

    pub fn has(&self, table: Table) -> bool {
        self.tables.contains_key(&table)
    }

    pub fn blocks(&self, table: Table) -> &[Block<'a>] {
        self.tables.get(&table).map(|blocks| &blocks.in_order[..]).unwrap_or_default()
    }

    /// The fault of an unreadable file that may hold a block which `table` lacks.
    pub fn lost(&self, table: Table) -> Option<&Finding> {
        self.fault(table).or(self.lost_partial.as_ref())
    }

    /// The fault of the table's own file.
    pub fn fault(&self, table: Table) -> Option<&Finding> {
        self.tables.get(&table)?.fault.as_ref()
    }
}

fn is_blank(node: &Node) -> bool {
    *node == Node::Empty || node.as_dict().is_some_and(|dict| dict.key_count() == 0)
}

impl<'a> Blocks<'a> {
    fn insert(&mut self, block: Block<'a>) {
        let position = *self.positions.entry(block.id.clone()).or_insert(self.in_order.len());
        match self.in_order.get_mut(position) {
            Some(earlier) => *earlier = block,
            None => self.in_order.push(block),
        }
    }
}

impl Counts {
    fn add(&mut self, table: Table, block: Value) {
        if table == Table::LevelLayout {
            self.layouts += 1;
            self.zones += block.get("Zones").length();
        } else {
            self.rundowns += 1;
            self.expeditions += TIERS.iter().map(|(tier, _)| block.get(tier).length()).sum::<usize>();
        }
    }
}
