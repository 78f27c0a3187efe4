//! The ledger rows that may hold a subject's moves, newest first: a merge of the backlog and each term's blocks.

use std::{
    collections::{BTreeSet, BinaryHeap},
    ops::RangeInclusive,
};

use tonic::Status;
use worldkeep_api::stored;

use super::{BLOCK_SPAN, subject::Term};
use crate::{
    Result,
    database::{Sql, Transaction},
};

const BLOCKS_PER_READ: usize = 32;
const BACKLOG_PER_READ: usize = 1024;

pub struct Candidates {
    terms: Vec<Term>,
    range: RangeInclusive<i64>,
    /// For each source that has more: the highest row that it may still give, and its term, if it is not the backlog.
    unread: BinaryHeap<(i64, Option<usize>)>,
    found: BTreeSet<i64>,
}

impl Candidates {
    pub fn new(terms: Vec<Term>, range: RangeInclusive<i64>) -> Self {
        let blocks = (0..terms.len()).map(|term| (range.end().saturating_add(BLOCK_SPAN), Some(term)));
        let unread = blocks.chain([(*range.end(), None)]).collect();
        Self { terms, range, unread, found: BTreeSet::new() }
    }

    /// Up to `most` rows, or none at the end.
    pub async fn next(&mut self, snapshot: &mut Transaction, most: usize) -> Result<Vec<i64>> {
        let mut rows = Vec::new();
        while rows.len() < most {
            match self.unread.peek() {
                Some(&(highest, term)) if self.found.last().is_none_or(|&row| row <= highest) => {
                    self.unread.pop();
                    let last = match term {
                        Some(term) => self.read_blocks(snapshot, self.terms[term], highest).await?,
                        None => self.read_backlog(snapshot, highest).await?,
                    };
                    self.unread.extend(last.map(|last| (last - 1, term)));
                }
                _ => match self.found.pop_last() {
                    Some(row) => rows.push(row),
                    None => break,
                },
            }
        }
        Ok(rows)
    }

    /// Returns how far down it came, if there may be more.
    async fn read_backlog(&mut self, snapshot: &mut Transaction, highest: i64) -> Result<Option<i64>> {
        let sql =
            Sql::new("SELECT id FROM ledger_backlog WHERE id BETWEEN $1 AND $2 ORDER BY id DESC LIMIT $3");
        let sql = sql.bind(*self.range.start()).bind(highest).bind(BACKLOG_PER_READ as i64);
        let rows: Vec<(i64,)> = snapshot.query(sql).await?;
        self.found.extend(rows.iter().map(|(row,)| row));
        Ok(rows.get(BACKLOG_PER_READ - 1).map(|(row,)| *row))
    }

    /// Returns how far down it came, if there may be more.
    async fn read_blocks(
        &mut self,
        snapshot: &mut Transaction,
        term: Term,
        highest: i64,
    ) -> Result<Option<i64>> {
        let sql = Sql::new(
            "SELECT last_row, first_row, postings FROM ledger_index
             WHERE key = $1 AND last_row BETWEEN $2 AND $3 AND first_row <= $4 AND (members & $5) <> 0
             ORDER BY last_row DESC LIMIT $6",
        );
        let sql = sql.bind(term.key).bind(*self.range.start()).bind(highest).bind(*self.range.end());
        let blocks: Vec<(i64, i64, Vec<u8>)> =
            snapshot.query(sql.bind(term.bit()).bind(BLOCKS_PER_READ as i64)).await?;
        for (_, first_row, postings) in &blocks {
            let postings = stored::decode_postings(postings).map_err(|error| {
                Status::data_loss(format!(
                    "the block of key {} in ledger_index cannot be read: {error}",
                    term.key
                ))
            })?;
            let offsets = postings.into_iter().filter_map(|posting| term.offset(posting));
            let rows = offsets.map(|offset| first_row + i64::from(offset));
            self.found.extend(rows.filter(|row| self.range.contains(row)));
        }
        Ok(blocks.get(BLOCKS_PER_READ - 1).map(|(last_row, ..)| *last_row))
    }
}
