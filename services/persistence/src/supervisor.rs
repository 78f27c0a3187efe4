//! Revokes expired leases, and ends expired leads of power. Every replica runs this.
//!
//! A lease also expires when its holder could not reach the database through no fault of its own. So a
//! replica revokes nothing until it has itself been in unbroken contact for a whole lease period.

use std::time::Duration;

use tokio::time::{self, Instant};
use tonic::Status;
use worldkeep_runtime::peers::Outage;

use crate::{Planner, Result, database::Sql, leases, power};

const LOOKS_PER_PERIOD: u32 = 10;
const TASK: &str = "watch the leases";

pub async fn run(planner: Planner) {
    let period = planner.lease_period;
    let (mut contact, mut outage) = (None, Outage::default());
    loop {
        let looked = time::timeout(period, look(&planner, contact.take())).await;
        let mut next_look = Instant::now() + period / LOOKS_PER_PERIOD;
        match looked.unwrap_or_else(|_| Err(Status::unavailable("the database does not answer"))) {
            Ok((unbroken, first_expiry)) => {
                next_look = first_expiry.map_or(next_look, |expiry| expiry.min(next_look));
                contact = Some(unbroken);
                outage.ended(TASK);
            }
            Err(status) => outage.failed(TASK, &status),
        }
        time::sleep_until(next_look).await;
    }
}

/// Also returns when the first lease will have expired, if none has yet.
async fn look(planner: &Planner, before: Option<Contact>) -> Result<(Contact, Option<Instant>)> {
    let probe = Sql::new(
        "SELECT {now}, (SELECT MIN(expires_unix_ms) FROM leases WHERE NOT revoked),
                (SELECT MIN(expires_unix_ms) FROM power_leads)",
    );
    let (unix_ms, first_lease, first_lead): (i64, Option<i64>, Option<i64>) =
        planner.database.read().await?.one(probe).await?;
    let contact = Contact::after(before, Instant::now(), unix_ms, planner.lease_period);
    let settled = contact.last - contact.since >= planner.lease_period;
    let due = |expiry: Option<i64>| settled && expiry.is_some_and(|expiry| expiry < unix_ms);
    if due(first_lease) {
        // By the time that was read, not the present: this process may be paused before the next line.
        let revoked = leases::revoke_expired(planner, unix_ms).await?;
        if revoked > 0 {
            tracing::warn!(revoked, "revoked the leases of shards that stopped committing");
        }
    }
    if due(first_lead) {
        power::end_expired(planner, unix_ms).await?;
    }
    let left_ms = first_lease.and_then(|expiry| u64::try_from(expiry - unix_ms).ok());
    Ok((contact, left_ms.and_then(|left_ms| contact.last.checked_add(Duration::from_millis(left_ms + 1)))))
}

/// A run of answers from the database, with no failure or long silence between them.
#[derive(Clone, Copy)]
struct Contact {
    since: Instant,
    last: Instant,
    last_unix_ms: i64,
}

impl Contact {
    /// Silence is measured on both clocks: ours may stop with the machine, and the database's may jump.
    fn after(before: Option<Self>, now: Instant, unix_ms: i64, period: Duration) -> Self {
        let unbroken = before.filter(|before| {
            let by_database = Duration::from_millis(unix_ms.abs_diff(before.last_unix_ms));
            by_database.max(now - before.last) <= period / 3
        });
        Self { since: unbroken.map_or(now, |before| before.since), last: now, last_unix_ms: unix_ms }
    }
}
