//! `worldkeep history`.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::Context;
use serde_json::{Value, json};
use worldkeep_api::v1::{self, get_history_request::Subject, item_place::Kind};

use crate::{objects::values, output, remote::Remote};

const PAGE: usize = 1000;
/// The end of the year 9999, after which a time cannot be written.
const LAST_UNIX_MS: u64 = 253_402_300_799_999;

#[derive(clap::Args)]
pub struct History {
    #[command(flatten)]
    of: Of,
    /// Metres from --near, up to 1024 [default: 50]
    #[arg(long, value_name = "METRES", requires = "near", conflicts_with_all = ["item", "player", "container"])]
    radius: Option<f32>,
    /// The map of --near, if there are several
    #[arg(long, default_value = "", hide_default_value = true)]
    map: String,
    /// Only from this time on: how long ago, such as 2h, or a UTC time, such as 2026-03-01T18:00:00
    #[arg(long, value_name = "TIME", value_parser = unix_ms)]
    since: Option<u64>,
    /// Only up to this time
    #[arg(long, value_name = "TIME", value_parser = unix_ms)]
    until: Option<u64>,
    /// List no more than this many of the newest moves
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    limit: u32,
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    remote: Remote,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct Of {
    /// The moves of this item
    #[arg(long, value_name = "ID")]
    item: Option<u64>,
    /// The moves of this player
    #[arg(long, value_name = "NAME")]
    player: Option<String>,
    /// The moves into and out of this container or trunk
    #[arg(long, value_name = "ID")]
    container: Option<u64>,
    /// The moves within --radius of this point
    #[arg(long, value_name = "X,Y,Z", value_parser = values::vector, allow_hyphen_values = true)]
    near: Option<v1::Vector>,
}

impl History {
    pub async fn run(self) -> anyhow::Result<()> {
        let mut admin = self.remote.connect().await?.admin();
        let Of { item, player, container, near } = self.of;
        let area =
            near.map(|centre| v1::Sphere { centre: Some(centre), radius: self.radius.unwrap_or(50.0) });
        let subject = (item.map(Subject::Item).or(player.map(Subject::Player)))
            .or(container.map(Subject::Container))
            .or(area.map(Subject::Area));
        let mut request = v1::GetHistoryRequest {
            subject,
            map: self.map,
            since_unix_ms: self.since.unwrap_or(0),
            until_unix_ms: self.until.map_or(0, |until| until.max(1)),
            ..Default::default()
        };
        let (mut moves, limit) = (Vec::new(), self.limit as usize);
        let pruned_until = loop {
            request.limit = PAGE.min(limit - moves.len()) as u32;
            let page =
                admin.get_history(request.clone()).await.context("cannot read the history")?.into_inner();
            moves.extend(page.moves);
            request.page = page.next_page;
            if request.page.is_empty() || moves.len() >= limit {
                break page.pruned_until_unix_ms;
            }
        };
        let more = !request.page.is_empty();
        if self.json {
            let moves: Vec<_> = moves.iter().map(fields).collect();
            let report = json!({ "moves": moves, "more": more, "pruned_until_unix_ms": pruned_until });
            return output::report(&report, true, &[]);
        }
        let heads = ["MOVE", "ITEM", "NAME", "AMOUNT", "CAUSE", "FROM", "TO", "BY"];
        output::print(output::table(heads, moves.iter().map(cells).collect()))?;
        if more {
            output::remark("note", "there may be older moves: raise --limit, or give --until");
        } else if pruned_until > request.since_unix_ms {
            output::remark("note", format_args!("moves up to {} have been pruned", time(pruned_until)));
        }
        Ok(())
    }
}

fn unix_ms(text: &str) -> Result<u64, &'static str> {
    let text = text.trim();
    let ago =
        humantime::parse_duration(text).map(|ago| SystemTime::now().checked_sub(ago).unwrap_or(UNIX_EPOCH));
    let mut dates =
        ["", ":00", " 00:00:00"].iter().map(|rest| humantime::parse_rfc3339_weak(&format!("{text}{rest}")));
    let time = ago.ok().or_else(|| dates.find_map(Result::ok));
    let time = time.ok_or("expected how long ago, such as 2h, or a UTC time, such as 2026-03-01T18:00:00")?;
    Ok(time.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64)
}

pub fn time(unix_ms: u64) -> String {
    humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_millis(unix_ms.min(LAST_UNIX_MS)))
        .to_string()
}

fn point(at: v1::Vector) -> Value {
    json!([at.x, at.y, at.z])
}

pub fn place_fields(place: Option<&v1::ItemPlace>) -> Value {
    match place.and_then(|place| place.kind.as_ref()) {
        None => Value::Null,
        Some(Kind::Ground(at)) => json!({ "ground": point(*at) }),
        Some(Kind::Player(name)) => json!({ "player": name }),
        Some(Kind::Container(id)) => json!({ "container": id }),
        Some(Kind::Confiscated(_)) => json!({ "confiscated": true }),
    }
}

fn fields(step: &v1::ItemMove) -> Value {
    json!({
        "item": step.item,
        "number": step.number,
        "asset": step.asset,
        "name": step.name,
        "amount_before": step.amount_before,
        "amount": step.amount,
        "cause": step.cause,
        "from": place_fields(step.from.as_ref()),
        "to": place_fields(step.to.as_ref()),
        "unix_ms": step.unix_ms,
        "map_id": step.map_id,
        "position": step.position.map(point),
        "player": step.player,
        "sender": step.sender,
    })
}

fn cells(step: &v1::ItemMove) -> [String; 8] {
    let place = |place: &Option<v1::ItemPlace>| match place.as_ref().and_then(|place| place.kind.as_ref()) {
        None => String::new(),
        Some(Kind::Ground(at)) => format!("ground {:.0},{:.0},{:.0}", at.x, at.y, at.z),
        Some(Kind::Player(name)) => format!("player {name}"),
        Some(Kind::Container(id)) => format!("container {id}"),
        Some(Kind::Confiscated(_)) => "confiscated".into(),
    };
    let amount = match (step.amount_before, step.amount) {
        (0, amount) | (amount, 0) => amount.to_string(),
        (before, after) if before == after => after.to_string(),
        (before, after) => format!("{before} to {after}"),
    };
    let name = if step.name.is_empty() { format!("asset {}", step.asset) } else { step.name.clone() };
    let by = if step.sender.is_empty() { &step.player } else { &step.sender };
    let (from, to) = (place(&step.from), place(&step.to));
    [time(step.unix_ms), step.item.to_string(), name, amount, step.cause.clone(), from, to, by.clone()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_read_as_people_type_them() {
        for typed in ["1970-01-02T00:00:00Z", "1970-01-02 00:00:00", "1970-01-02T00:00", " 1970-01-02 "] {
            assert_eq!(unix_ms(typed), Ok(86_400_000), "{typed}");
        }
        assert!(unix_ms("2h").unwrap() < unix_ms("90min").unwrap());
        assert_eq!(unix_ms("1000years"), Ok(0));
        assert!(["", "yesterday", "2026-13-01", "5"].iter().all(|typed| unix_ms(typed).is_err()));
    }
}
