//! A step, an undo or a redo in one transaction, with its history entry, its key and its place in the log.

use std::collections::BTreeSet;

use tonic::Status;
use worldkeep_api::{
    convert::read_edits,
    internal::{ObjectChange, ObjectRow, StepRequest, step_request},
    names,
    routes::MapId,
    stored::encode_level,
    v1::StepResult,
};
use worldkeep_world::{
    content::FIRST_BUILDABLE_ID,
    editing::{self, Asset, Direction, Edit, Facts, Fault, History, Refusal, Revision, Row, Rows},
    space::RegionId,
};

use super::{
    Editor, assets, changes, damaged,
    free_ids::{self, FreeIds},
    head::Head,
    histories,
    keys::{self, MAX_KEY_BYTES},
    list, rows,
};
use crate::{Result, Store, database::Transaction, entities, maps::instances};

/// A request that is well formed.
pub struct Request {
    pub map: MapId,
    editor: String,
    key: String,
    work: Work,
}

enum Work {
    Edit(Vec<Edit>),
    Replay(Direction),
}

impl TryFrom<StepRequest> for Request {
    type Error = Status;

    fn try_from(StepRequest { map_id, editor, request }: StepRequest) -> Result<Self> {
        names::check_text("editor", &editor)?;
        let (work, key) = match request.ok_or_else(|| Status::invalid_argument("request is missing"))? {
            step_request::Request::Edit(edit) => (Work::Edit(read_edits(&edit.edits)?), edit.key),
            step_request::Request::Undo(undo) => (Work::Replay(Direction::Undo), undo.key),
            step_request::Request::Redo(redo) => (Work::Replay(Direction::Redo), redo.key),
        };
        if key.len() > MAX_KEY_BYTES {
            return Err(Status::invalid_argument(format!(
                "key must be at most {MAX_KEY_BYTES} bytes long, not {}",
                key.len()
            )));
        }
        Ok(Self { map: map_id, editor, key, work })
    }
}

/// The ids of the objects that were changed, or why none was.
type Verdict = Result<Vec<u64>, Refusal>;

pub async fn run(store: &Store, request: Request) -> Result<StepResult> {
    let editor = Editor { map: request.map, name: &request.editor };
    let mut transaction = store.write().await?;
    let head = Head::lock(&mut transaction, editor.map).await?;
    if let Some(first) = keys::recall(&mut transaction, editor, &request.key).await? {
        return Ok(first);
    }
    let history = histories::read(&mut transaction, editor).await?;
    let mut session = Session { store, transaction, editor, head, history };
    let verdict = match request.work {
        Work::Edit(edits) => session.edit(edits).await?,
        Work::Replay(direction) => session.replay(direction).await?,
    };
    let Session { mut transaction, head, history, .. } = session;
    let (ids, refusal) = match verdict {
        Ok(ids) => (ids, None),
        Err(refusal) => (Vec::new(), Some(refusal.into())),
    };
    let result = StepResult {
        refusal,
        revision: head.counters.revision,
        ids,
        undo_steps: history.steps(Direction::Undo) as u32,
        redo_steps: history.steps(Direction::Redo) as u32,
        repeated: false,
    };
    keys::remember(&mut transaction, editor, &request.key, &result).await?;
    transaction.commit().await?;
    Ok(result)
}

/// A transaction that holds the map's lock. It writes nothing until the rules have agreed.
struct Session<'a> {
    store: &'a Store,
    transaction: Transaction,
    editor: Editor<'a>,
    head: Head,
    history: History,
}

impl Session<'_> {
    async fn edit(&mut self, edits: Vec<Edit>) -> Result<Verdict> {
        let (facts, free) = self.facts(&edits).await?;
        let (editor, name) = (self.editor, self.editor.name.to_owned());
        let decide =
            move || editing::apply(&facts, &name, &edits).map(|step| (encode_level(&step.changes), step));
        let (encoded, step) = match self.store.host.compute(decide).await {
            Ok(decided) => decided,
            Err(refusal) => return Ok(Err(refusal)),
        };
        let number = step.revision.counters.revision;
        self.publish(step.revision).await?;
        let transaction = &mut self.transaction;
        transaction.execute_together(histories::insert(editor, number, &step.changes, &encoded)).await?;
        free.take(transaction, editor.map, step.free_ids_used).await?;
        let dropped = self.history.record(number, encoded.len() as u64, self.head.undo_steps as usize);
        let freed = histories::forget(transaction, editor, dropped).await?;
        if self.head.reuses_ids {
            let gaps: Vec<_> =
                freed.into_iter().filter(|&id| id < FIRST_BUILDABLE_ID).map(|id| id..id + 1).collect();
            free_ids::add(transaction, editor.map, &gaps).await?;
        }
        Ok(Ok(step.ids))
    }

    async fn replay(&mut self, direction: Direction) -> Result<Verdict> {
        let (editor, mut turned) = (self.editor, self.history.clone());
        let Some(recorded) = turned.turn(direction) else { return Ok(Err(Fault::NoStep(direction).into())) };
        let changes = histories::changes(&mut self.transaction, editor, recorded.step).await?;
        let ids: Vec<_> = changes.iter().map(|change| change.id).collect();
        let rows = by_id(rows::with_ids(&mut self.transaction, editor.map, &ids).await?);
        match editing::replay(self.head.counters, &rows, editor.name, changes, direction) {
            Ok(revision) => self.publish(revision).await?,
            Err(refusal) => return Ok(Err(refusal)),
        }
        self.transaction.execute(histories::mark(editor, recorded)).await?;
        self.history = turned;
        Ok(Ok(ids))
    }

    async fn facts(&mut self, edits: &[Edit]) -> Result<(Facts, FreeIds)> {
        let (transaction, map) = (&mut self.transaction, self.editor.map);
        let (mut ids, mut items, mut structures, mut new_objects) =
            (Vec::new(), BTreeSet::new(), Vec::new(), 0);
        for edit in edits {
            match edit {
                Edit::Add { asset: Asset::Object { .. }, .. } => new_objects += 1,
                Edit::Add { asset: Asset::Buildable(item), .. } => items.extend([item.0]),
                Edit::Remove(object) | Edit::Change { object, .. } => ids.push(object.id),
                Edit::Convert(target) => structures.push(target.id.0),
            }
        }
        let mut facts = Facts {
            counters: self.head.counters,
            extent: instances::extent(transaction, map).await?,
            rows: by_id(rows::with_ids(transaction, map, &ids).await?),
            buildable_items: assets::buildable(transaction, map, items).await?,
            ..Facts::default()
        };
        if !structures.is_empty() {
            let structures = list(structures);
            facts.rows.extend(by_id(rows::converted_from(transaction, map, structures.clone()).await?));
            for row in entities::bodies(transaction, map, structures).await? {
                // Its shard could hear of the conversion first, and would find nothing to take over.
                if row.arriving && RegionId::from_index(row.region).is_some() {
                    let id = row.id;
                    return Err(Status::unavailable(format!("entity {id} has not reached its shard yet")));
                }
                let entity =
                    row.decode_body().map_err(|error| damaged(format_args!("entity {}", row.id), error))?;
                facts
                    .entities
                    .extend(RegionId::from_index(row.region).map(|region| (entity.id, (region, entity))));
            }
        }
        let mut free = FreeIds::default();
        if self.head.reuses_ids && new_objects > 0 {
            free = FreeIds::lowest(transaction, map, new_objects).await?;
            facts.free_ids = free.ids().take(new_objects).collect();
        }
        Ok((facts, free))
    }

    async fn publish(&mut self, Revision { counters, rows, regions }: Revision) -> Result<()> {
        let (transaction, map) = (&mut self.transaction, self.editor.map);
        rows::write(transaction, map, &rows).await?;
        let regions = changes::raise_regions(transaction, map, &regions).await?;
        let mut change = ObjectChange { revision: counters.revision, regions, ..ObjectChange::default() };
        for row in &rows {
            match ObjectRow::of(row) {
                Some(row) => change.rows.push(row),
                None => change.removed.push(row.id),
            }
        }
        self.head.log_end = changes::append(transaction, map, self.head.log_end, &change).await?;
        (self.head.counters, self.head.edited) = (counters, true);
        transaction.execute(self.head.update(map)).await.map(drop)
    }
}

fn by_id(rows: Vec<Row>) -> Rows {
    rows.into_iter().map(|row| (row.id, row)).collect()
}
