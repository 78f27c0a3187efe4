//! Kicks and bans.
//!
//! Both *dismiss* the player: their record ends the session, and refuses to act until the next login. So an
//! action needs no look-up. A ban is also a row in the database, which each login reads.

use std::time::{Duration, UNIX_EPOCH};

use tonic::{Code, Status};
use worldkeep_api::{internal, names, v1};

use super::{Gateway, caller::Caller};
use crate::hub::{Actor, Ask};

const MAX_BAN_SECONDS: u64 = 100 * 31_557_600;

impl Gateway {
    pub(super) async fn kick_player(
        &self,
        caller: &Caller,
        request: v1::KickRequest,
    ) -> Result<v1::KickResponse, Status> {
        let actor = caller.reader(&request.player)?;
        let deed = self.begin_deed(caller, "kick", request.player, &request.reason).await?;
        let message = with_reason("the player was kicked".into(), &request.reason);
        let kicked = self.order(actor, Ask::Dismiss(internal::Dismiss { message, ban: 0 })).await;
        deed.finish(kicked.map(|_| v1::KickResponse {}), |_| "kicked".into()).await
    }

    pub(super) async fn ban_player(
        &self,
        caller: &Caller,
        request: v1::BanRequest,
    ) -> Result<v1::BanResponse, Status> {
        let v1::BanRequest { player, reason, seconds } = request;
        names::check_player(&player)?;
        if seconds > MAX_BAN_SECONDS {
            return Err(Status::invalid_argument("a ban may last 100 years, or else for good"));
        }
        let deed = self.begin_deed(caller, "ban", player.clone(), &reason).await?;
        let request = &internal::StoreBanRequest { player, deed: deed.id, duration_ms: seconds * 1000 };
        let ban = async {
            self.moderate(|mut service| async move { service.store_ban(request.clone()).await }).await?;
            self.settle_ban(&self.last_ban(&request.player).await?).await.map_err(|status| {
                let sequel = "the ban is stored, and will end the player's session as soon as it can";
                Status::new(status.code(), format!("{}; {sequel}", status.message()))
            })
        };
        let describe = |_: &_| match seconds {
            0 => "banned for good".to_owned(),
            _ => format!("banned for {}", humantime::format_duration(Duration::from_secs(seconds))),
        };
        deed.finish(ban.await.map(|()| v1::BanResponse {}), describe).await
    }

    pub(super) async fn unban_player(
        &self,
        caller: &Caller,
        request: v1::UnbanRequest,
    ) -> Result<v1::UnbanResponse, Status> {
        names::check_player(&request.player)?;
        let deed = self.begin_deed(caller, "unban", request.player.clone(), &request.reason).await?;
        let request = &internal::LiftBanRequest { player: request.player, deed: deed.id };
        let lifted =
            self.moderate(|mut service| async move { service.lift_ban(request.clone()).await }).await;
        deed.finish(lifted.map(|_| v1::UnbanResponse {}), |_| "lifted".into()).await
    }

    pub(super) async fn bans(&self, request: v1::ListBansRequest) -> Result<v1::ListBansResponse, Status> {
        if !request.after_player.is_empty() {
            names::check_text("after_player", &request.after_player)?;
        }
        let request = &internal::ListBansRequest { after_player: request.after_player };
        let page =
            self.moderate(|mut service| async move { service.list_bans(request.clone()).await }).await?;
        Ok(v1::ListBansResponse { bans: page.bans })
    }

    /// Returns the deed of the player's last ban, which is over, or 0.
    pub(super) async fn refuse_if_banned(&self, player: &str) -> Result<u64, Status> {
        let row = self.last_ban(player).await?;
        row.ban.as_ref().map_or(Ok(row.deed), |ban| Err(Status::permission_denied(message_of(ban))))
    }

    /// The same, just after a player's first login: a ban that came during it found no record to dismiss.
    pub(super) async fn recheck_newcomer(&self, player: &str) -> Result<(), Status> {
        let row = self.last_ban(player).await?;
        self.settle_ban(&row).await?;
        row.ban.map_or(Ok(()), |ban| Err(Status::permission_denied(message_of(&ban))))
    }

    /// Dismisses the player of a ban that holds. Any gateway may, any number of times.
    pub(super) async fn settle_ban(&self, row: &internal::BanRow) -> Result<(), Status> {
        let Some(ban) = &row.ban else { return Ok(()) };
        let dismiss = internal::Dismiss { message: message_of(ban), ban: row.deed };
        match self.order(Actor::gateway(&ban.player.as_str().into()), Ask::Dismiss(dismiss)).await {
            // One who has never logged in has no session.
            Err(status) if status.code() != Code::NotFound => return Err(status),
            _ => {}
        }
        let request = &internal::SettleBanRequest { player: ban.player.clone(), deed: row.deed };
        self.moderate(|mut service| async move { service.settle_ban(request.clone()).await }).await.map(drop)
    }

    async fn last_ban(&self, player: &str) -> Result<internal::BanRow, Status> {
        let request = &internal::GetBanRequest { player: player.to_owned() };
        let last = self.moderate(|mut service| async move { service.get_ban(request.clone()).await }).await?;
        Ok(last.row.unwrap_or_default())
    }
}

fn message_of(ban: &v1::PlayerBan) -> String {
    let term = match ban.until_unix_ms {
        0 => "for good".to_owned(),
        until => {
            format!("until {}", humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_millis(until)))
        }
    };
    with_reason(format!("the player is banned {term}"), &ban.reason)
}

fn with_reason(message: String, reason: &str) -> String {
    if reason.is_empty() { message } else { format!("{message}: {reason}") }
}
