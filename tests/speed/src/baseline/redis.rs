//! Baseline R: one script for each action, with `appendfsync always`, and a connection for each player.

use std::{fmt::Display, io::Write, rc::Rc};

use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
};
use worldkeep_cluster_tests::trial::Redis;

use super::{Connection, new_run, play};
use crate::{figures::Figures, layout::Layout, run::Timing, usage::Processes, work::Deed};

const DURABLE: [&str; 4] = ["--appendonly", "yes", "--appendfsync", "always"];
/// Asset, amount and quality.
const KIND: &str = "1 1 100";

pub async fn measure(layout: Layout, timing: Timing) -> Figures {
    let redis = Redis::with_flags(&DURABLE).await;
    let mut admin = Client::connect(&redis, "".into()).await;
    admin.ask(&[&"SCRIPT", &"LOAD", &include_str!("redis.lua")]).await;
    let script: Rc<str> = admin.read_line().await.into();
    for plot in 0..layout.plots() {
        let mut words = vec!["HSET".to_owned(), format!("region:{plot}")];
        for item in layout.items_of(plot) {
            let at = layout.point(plot, item);
            words.extend([item.to_string(), format!("{} {} {KIND}", at.x, at.z)]);
        }
        admin.ask(&Vec::from_iter(words.iter().map(|word| word as &dyn Display))).await;
    }
    let mut connections = Vec::new();
    for _ in 0..layout.players {
        connections.push(Client::connect(&redis, script.clone()).await);
    }

    let run = new_run(layout);
    let processes = Processes::new([("redis", redis.id())]);
    let figures = run.measure(timing, &processes, play(&run, connections)).await;
    let (lying, carried) =
        (admin.count("region", layout.plots()).await, admin.count("bag", layout.players).await);
    let expected = (run.work.borrow().on_ground(), layout.items);
    assert_eq!((lying, lying + carried), expected, "Redis has other items than were acknowledged");
    figures
}

/// Speaks the protocol itself, which leaves Redis more of the machine than a general client would.
struct Client {
    stream: BufReader<TcpStream>,
    script: Rc<str>,
    line: String,
}

impl Client {
    async fn connect(redis: &Redis, script: Rc<str>) -> Self {
        let stream = TcpStream::connect(redis.address()).await.unwrap();
        stream.set_nodelay(true).unwrap();
        Self { stream: BufReader::with_capacity(256, stream), script, line: String::new() }
    }

    /// The first line of the answer.
    async fn ask(&mut self, words: &[&dyn Display]) -> &str {
        let mut command = Vec::with_capacity(256);
        write!(command, "*{}\r\n", words.len()).unwrap();
        for word in words.iter().map(ToString::to_string) {
            write!(command, "${}\r\n{word}\r\n", word.len()).unwrap();
        }
        self.stream.write_all(&command).await.unwrap();
        self.read_line().await
    }

    async fn read_line(&mut self) -> &str {
        self.line.clear();
        self.stream.read_line(&mut self.line).await.unwrap();
        assert!(self.line.len() > 2 && !self.line.starts_with('-'), "Redis answered {:?}", self.line);
        self.line.trim_end()
    }

    /// The entries of the hashes `KIND:0` and on.
    async fn count(&mut self, kind: &str, hashes: usize) -> usize {
        let mut entries = 0;
        for number in 0..hashes {
            entries += self.ask(&[&"HLEN", &format!("{kind}:{number}")]).await[1..].parse::<usize>().unwrap();
        }
        entries
    }
}

impl Connection for Client {
    async fn act(&mut self, layout: Layout, player: usize, deed: Deed) -> bool {
        let (verb, item, plot) = match deed {
            Deed::Take { item, plot } => ("take", item, plot),
            Deed::Drop { item } => ("drop", item, layout.plot_of_player(player)),
            _ => unreachable!("this baseline has no crates"),
        };
        let (script, at) = (self.script.clone(), layout.pose(player).position.unwrap_or_default());
        let [region, bag, place] =
            [format!("region:{plot}"), format!("bag:{player}"), format!("place:{player}")];
        self.ask(&[&"EVALSHA", &script, &3, &region, &bag, &place, &verb, &item, &at.x, &at.z]).await == ":1"
    }
}
