//! The part of a bulletin that lives in Redis. Every key expires.

use std::{sync::Arc, time::Duration};

use super::{
    LOGIN_WINDOW, News, PRESENCE_LIFETIME, Presence,
    link::{InvalidUrl, Link, RedisAccess},
    local::Local,
    wire,
};

/// The set of the keys that hold presences.
pub const GATEWAYS: &str = "worldkeep:gateways";
const MAX_GATEWAYS: usize = 1024;

/// Takes the set and a gateway's key; then its presence and the lifetime.
const POST: &str = "
    redis.call('SET', KEYS[2], ARGV[1], 'PX', ARGV[2])
    redis.call('SADD', KEYS[1], KEYS[2])
    redis.call('PEXPIRE', KEYS[1], ARGV[2])
    for _, key in ipairs(redis.call('SRANDMEMBER', KEYS[1], 8)) do
        if redis.call('EXISTS', key) == 0 then redis.call('SREM', KEYS[1], key) end
    end";

/// Takes a player's key and the window. Returns the count, and what is left of the window.
const COUNT_LOGIN: &str = "
    local logins, left = redis.call('INCR', KEYS[1]), redis.call('PTTL', KEYS[1])
    if left < 0 or left > tonumber(ARGV[1]) then redis.call('PEXPIRE', KEYS[1], ARGV[1]) end
    return {logins, redis.call('PTTL', KEYS[1])}";

pub struct Shared {
    pub link: Link,
    /// Marks this bulletin's own news, which its subscribers have had already.
    origin: u64,
}

impl Shared {
    /// Passes the news of other processes on to `local`.
    pub fn open(url: &str, access: &RedisAccess, local: Arc<Local>) -> Result<Self, InvalidUrl> {
        let origin = rand::random();
        let link = Link::open(url, access, move |message| {
            if let Some((_, news)) = wire::decode_news(message).filter(|&(from, _)| from != origin) {
                local.announce(&news);
            }
        })?;
        Ok(Self { link, origin })
    }

    pub fn announce(&self, news: News) {
        let mut publish = redis::cmd("PUBLISH");
        publish.arg(&self.link.channel).arg(wire::encode_news(self.origin, news));
        self.link.tell(publish);
    }

    pub fn post(&self, presence: &Presence) {
        let mut post = redis::cmd("EVAL");
        post.arg((POST, 2, GATEWAYS, format!("worldkeep:gateway:{}", presence.gateway)));
        post.arg(wire::encode_presence(presence)).arg(PRESENCE_LIFETIME.as_millis() as u64);
        self.link.tell(post);
    }

    pub async fn presences(&self) -> Vec<Presence> {
        let posts = self.link.ask(|mut connection| async move {
            let keys: Vec<Vec<u8>> =
                redis::cmd("SRANDMEMBER").arg((GATEWAYS, MAX_GATEWAYS)).query_async(&mut connection).await?;
            if keys.is_empty() {
                return Ok(Vec::new());
            }
            redis::cmd("MGET").arg(keys).query_async::<Vec<Option<Vec<u8>>>>(&mut connection).await
        });
        posts.await.iter().flatten().flatten().filter_map(|post| wire::decode_presence(post)).collect()
    }

    /// `None` if Redis cannot say.
    pub async fn count_login(&self, player: &str, per_minute: u32) -> Option<Result<(), Duration>> {
        let counted = self.link.ask(|mut connection| async move {
            let script =
                (COUNT_LOGIN, 1, format!("worldkeep:logins:{player}"), LOGIN_WINDOW.as_millis() as u64);
            redis::cmd("EVAL").arg(script).query_async::<(u64, u64)>(&mut connection).await
        });
        let (logins, left_ms) = counted.await?;
        let wait = Duration::from_millis(left_ms.max(1)).min(LOGIN_WINDOW);
        Some(if logins > per_minute.into() { Err(wait) } else { Ok(()) })
    }
}
