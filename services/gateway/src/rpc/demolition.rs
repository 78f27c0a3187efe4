//! Removes one owner's barricades and structures. Each goes by an ordinary action, a page of them at a time,
//! so players get their turns in between.

use futures::future::join_all;
use tonic::Status;
use worldkeep_api::{
    convert, internal, names,
    routes::MapId,
    v1::{self, action::Kind},
};
use worldkeep_world::action::{Action, Verb};

use super::{Gateway, caller::Caller};
use crate::hub::{Answer, Ask};

/// A vehicle may carry a barricade off between the look-up and the action, which takes another pass.
const MAX_PASSES: u32 = 8;

impl Gateway {
    pub(super) async fn demolish(
        &self,
        caller: &Caller,
        request: v1::RemoveBarricadesRequest,
    ) -> Result<v1::RemoveBarricadesResponse, Status> {
        let v1::RemoveBarricadesRequest { map, owner, reason } = request;
        names::check_text("owner", &owner)?;
        let map = self.map(&map).await?;
        let deed =
            self.begin_deed(caller, "remove-barricades", format!("{owner} on {}", map.name), &reason).await?;
        let mut removed = 0;
        let outcome = match self.demolish_all(caller, map.id, &owner, &mut removed).await {
            Ok(()) => Ok(v1::RemoveBarricadesResponse { removed }),
            Err(status) => {
                Err(Status::new(status.code(), format!("{}; removed so far: {removed}", status.message())))
            }
        };
        deed.finish(outcome, |done| format!("removed: {}", done.removed)).await
    }

    async fn demolish_all(
        &self,
        caller: &Caller,
        map_id: MapId,
        owner: &str,
        removed: &mut u64,
    ) -> Result<(), Status> {
        for _ in 0..MAX_PASSES {
            let (mut after, mut missed) = (Some(0), false);
            while let Some(last) = after {
                let request = &internal::ListBuiltRequest { map_id, owner: owner.to_owned(), after: last };
                let page = self
                    .moderate(|mut service| async move { service.list_built(request.clone()).await })
                    .await?;
                let answers =
                    join_all(page.targets.iter().map(|&target| self.destroy(caller, map_id, target))).await;
                *removed += answers.iter().filter(|answer| matches!(answer, Ok(true))).count() as u64;
                for answer in answers {
                    missed |= !answer?;
                }
                after = Some(page.next).filter(|&next| next != 0);
            }
            if !missed {
                return Ok(());
            }
        }
        Err(Status::aborted("some barricades kept moving: send the request again"))
    }

    /// False if it was not there.
    async fn destroy(&self, caller: &Caller, map: MapId, target: v1::Target) -> Result<bool, Status> {
        let destroy =
            v1::Use { target: Some(target), verb: Some(v1::r#use::Verb::Destroy(Default::default())) };
        let ask = Ask::Act {
            sequence: 0,
            message: v1::Action { kind: Some(Kind::Use(destroy)), container: None },
            action: Some(Action::Use { target: convert::target(Some(target))?, verb: Verb::Destroy }),
            keyed: false,
            pose: None,
            map: Some(map),
        };
        let answer = self.order(caller.without_record(target.id), ask).await?;
        let is_done = |outcome: &v1::Outcome| outcome.refusal() == v1::Refusal::Unspecified;
        Ok(matches!(answer, Answer::Acted(acted) if acted.outcome.as_ref().is_some_and(is_done)))
    }
}
