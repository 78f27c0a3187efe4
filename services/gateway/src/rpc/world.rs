//! `WorldService`.

use tokio::sync::oneshot;
use tonic::{Code, Request, Response, Status, Streaming};
use worldkeep_api::{
    convert,
    gateway::world_service_server::WorldService,
    internal,
    routes::{self, RegionKey},
    v1::{self, clear_request::Area},
};
use worldkeep_runtime::{auth::Role, bulletin::News, telemetry::sampling};
use worldkeep_world::{Vec3, space::RegionId};

use super::{
    Gateway, answered,
    caller::Caller,
    requests,
    streaming::{self, Events},
};
use crate::hub::{Actor, Answer, Ask, Order, ReplyTo};

const DEFAULT_LOOK_ITEMS: u32 = 20;
const MAX_LOOK_ITEMS: u32 = 2000;

type Reply<T> = Result<Response<T>, Status>;

fn wrong_answer() -> Status {
    Status::internal("a shard gave the wrong kind of answer")
}

impl Gateway {
    async fn view(&self, actor: Actor, ask: Ask) -> Result<internal::RecordView, Status> {
        let Answer::View(view) = self.order(actor, ask).await? else { return Err(wrong_answer()) };
        Ok(*view)
    }

    async fn start_session(
        &self,
        actor: Actor,
        map: &str,
        may_travel: bool,
    ) -> Result<internal::RecordView, Status> {
        let ended_ban = self.refuse_if_banned(&actor.player).await?;
        let (named, attempt) = (!map.is_empty(), self.host.random_id());
        loop {
            let routes = self.routes(map).await?;
            // A returning player needs no map, however many there are.
            let map_id =
                if !named && routes.worlds().count() > 1 { 0 } else { requests::map(&routes, map)?.id };
            match self
                .view(
                    actor.clone(),
                    Ask::Login(internal::Login { map_id, named, may_travel, attempt, ended_ban }),
                )
                .await
            {
                // The map has ended meanwhile. After a wipe, another has its name.
                Err(status)
                    if status.code() == Code::NotFound
                        && map_id != 0
                        && !self.hub.lock().routes().maps.contains_key(&map_id) => {}
                Ok(first) if first.session == 1 => {
                    return self.recheck_newcomer(&actor.player).await.map(|()| first);
                }
                answer => return answer,
            }
        }
    }

    async fn viewpoint(
        &self,
        caller: &Caller,
        request: &v1::LookRequest,
    ) -> Result<(v1::MapInfo, Vec3), Status> {
        if request.position.is_some() {
            caller.require(&[Role::GameServer, Role::Editor, Role::Operator], "look from anywhere")?;
            let pose = convert::pose(Some(v1::Pose { position: request.position, yaw: 0.0 }))?;
            return Ok((self.map(&request.map).await?, pose.position));
        }
        let Answer::Located(map, pose) = self.order(caller.reader(&request.player)?, Ask::Locate).await?
        else {
            return Err(wrong_answer());
        };
        let routes = self.routes("").await?;
        let route = routes.maps.get(&map).ok_or_else(|| match map {
            0 => routes::player_has_no_map(),
            _ => Status::unavailable("the player is changing maps: send the request again"),
        })?;
        Ok((route.info.clone(), pose.position))
    }
}

#[tonic::async_trait]
impl WorldService for Gateway {
    type WatchStream = Events;
    type PlayStream = Events;

    async fn login(&self, request: Request<v1::LoginRequest>) -> Reply<v1::LoginResponse> {
        let caller = self.caller(&request)?;
        let request = request.into_inner();
        let actor = caller.reader(&request.player)?;
        let name = actor.player.to_string();
        self.config.bulletin.count_login(&name, self.config.logins_per_minute).await.map_err(|wait| {
            Status::resource_exhausted(format!(
                "the player has logged in too often: try again in {} s",
                wait.as_secs() + 1
            ))
        })?;
        let internal::RecordView { session, player, next_sequence, recent, .. } =
            self.start_session(actor, &request.map, !caller.is_player()).await?;
        self.config.bulletin.announce(News::Replaced { player: name, session });
        Ok(Response::new(v1::LoginResponse { session, player, next_sequence, recent }))
    }

    async fn logout(&self, request: Request<v1::LogoutRequest>) -> Reply<v1::LogoutResponse> {
        let actor = self.caller(&request)?.actor(&request.get_ref().player, request.get_ref().session)?;
        self.order(actor, Ask::Logout).await?;
        Ok(Response::new(v1::LogoutResponse {}))
    }

    async fn get_player(&self, request: Request<v1::GetPlayerRequest>) -> Reply<v1::GetPlayerResponse> {
        let (caller, named) = (self.caller(&request)?, &request.get_ref().player);
        let is_player = caller.is_player() || !named.is_empty();
        let view =
            self.view(if is_player { caller.reader(named)? } else { caller.own_record() }, Ask::Read).await?;
        let player = view.player.filter(|_| is_player);
        Ok(Response::new(v1::GetPlayerResponse {
            player,
            next_sequence: view.next_sequence,
            recent: view.recent,
        }))
    }

    async fn r#move(&self, request: Request<v1::MoveRequest>) -> Reply<v1::MoveResponse> {
        let (actor, ask) = requests::report(&self.caller(&request)?, request.get_ref())?;
        let Answer::Moved(response) = self.order(actor, ask).await? else { return Err(wrong_answer()) };
        Ok(Response::new(response))
    }

    async fn look(&self, request: Request<v1::LookRequest>) -> Reply<v1::LookResponse> {
        let (caller, request) = (self.caller(&request)?, request.into_inner());
        let limit = match request.limit {
            0 => DEFAULT_LOOK_ITEMS,
            limit @ ..=MAX_LOOK_ITEMS => limit,
            limit => {
                return Err(Status::invalid_argument(format!(
                    "limit must be at most {MAX_LOOK_ITEMS}, not {limit}"
                )));
            }
        };
        let (map, from) = self.viewpoint(&caller, &request).await?;
        let region = RegionId::containing(from).expect("poses are checked on arrival");
        let catalogue = self.catalogues.get(&map).await?;
        let seen = self.hub.lock().look(RegionKey { map: map.id, region }, from, limit as usize);
        let mut seen = answered(seen).await?;
        for nearby in &mut seen.items {
            let asset =
                nearby.ground.as_ref().and_then(|ground| ground.item.as_ref()).map_or(0, |item| item.asset);
            nearby.name = catalogue.name_of(asset).to_owned();
        }
        for nearby in &mut seen.entities {
            let built = nearby.entity.as_ref().filter(|entity| {
                !matches!(entity.kind, Some(v1::entity::Kind::VehicleBody(_) | v1::entity::Kind::Fixture(_)))
            });
            nearby.name = built.map_or("", |entity| catalogue.name_of(entity.asset)).to_owned();
        }
        Ok(Response::new(seen))
    }

    async fn get_entity(&self, request: Request<v1::GetEntityRequest>) -> Reply<v1::GetEntityResponse> {
        let (caller, request) = (self.caller(&request)?, request.into_inner());
        let actor = caller.without_record(convert::target(request.target)?.id.0);
        let inspect = internal::Inspect { map_id: self.map(&request.map).await?.id, target: request.target };
        let Answer::Entity(entity) = self.order(actor, Ask::Inspect(inspect)).await? else {
            return Err(wrong_answer());
        };
        Ok(Response::new(*entity))
    }

    async fn get_power(&self, request: Request<v1::GetPowerRequest>) -> Reply<v1::GetPowerResponse> {
        let request = request.into_inner();
        let position = Some(convert::vector("position", request.position)?.into());
        self.ask_power(internal::GetPowerRequest { map_id: self.map(&request.map).await?.id, position })
            .await
            .map(Response::new)
    }

    async fn act(&self, request: Request<v1::ActRequest>) -> Reply<v1::ActResponse> {
        let caller = self.caller(&request)?;
        let trace = (request.metadata().get("traceparent"))
            .and_then(|header| sampling::on_request(header.to_str().ok()?, caller.is_player()));
        let request = request.into_inner();
        let routes = self.routes(&request.map).await?;
        let (actor, ask) = requests::act(&caller, &routes, request)?;
        let (reply, answer) = oneshot::channel();
        let mut order = Order::new(actor, ask, ReplyTo::Call(reply));
        if trace.is_some() {
            order.trace(trace);
        }
        self.hub.lock().submit(order);
        let Answer::Acted(response) = answered(answer).await? else { return Err(wrong_answer()) };
        Ok(Response::new(response))
    }

    async fn watch(&self, request: Request<v1::WatchRequest>) -> Reply<Events> {
        let (caller, request) = (self.caller(&request)?, request.into_inner());
        if request.players.is_empty() && request.regions.is_empty() {
            return Err(Status::invalid_argument("name players or regions to watch"));
        }
        let routes = self.routes(&request.map).await?;
        let interest = requests::interest(&caller, &routes, request)?;
        let events = Events::open(&self.hub, &caller)?;
        self.hub.lock().watch(events.id, interest);
        Ok(Response::new(events))
    }

    async fn play(&self, request: Request<Streaming<v1::PlayRequest>>) -> Reply<Events> {
        let caller = self.caller(&request)?;
        self.routes("").await?;
        let events = Events::open(&self.hub, &caller)?;
        let batches = request.into_inner();
        self.host.spawn(streaming::read_batches(
            self.hub.clone(),
            self.doorkeeper(),
            caller,
            events.id,
            batches,
        ));
        Ok(Response::new(events))
    }

    async fn clear(&self, request: Request<v1::ClearRequest>) -> Reply<v1::ClearResponse> {
        let caller = self.caller(&request)?;
        let request = request.into_inner();
        let (regions, sphere, area): (Vec<RegionId>, _, _) = match request.area {
            Some(Area::Region(region)) => {
                let region = convert::region(Some(region))?;
                (vec![region], None, format!("region {region}"))
            }
            Some(Area::Sphere(sphere)) => {
                let checked = convert::sphere(sphere)?;
                (
                    checked.regions().collect(),
                    Some(sphere),
                    format!("{} m around {}", checked.radius, checked.centre),
                )
            }
            Some(Area::Everything(true)) => (RegionId::all().collect(), None, "all".to_owned()),
            Some(Area::Everything(false)) | None => {
                return Err(Status::invalid_argument("name a region, a sphere or everything"));
            }
        };
        let map = self.map(&request.map).await?;
        let deed = self.begin_deed(&caller, "clear", format!("{area} of {}", map.name), "").await?;
        let regions = regions.into_iter().map(|region| RegionKey { map: map.id, region }).collect();
        let removed = self.hub.lock().clear(regions, sphere);
        let removed =
            deed.finish(answered(removed).await, |removed| format!("items removed: {removed}")).await?;
        Ok(Response::new(v1::ClearResponse { removed }))
    }

    async fn list_maps(&self, _: Request<v1::ListMapsRequest>) -> Reply<v1::ListMapsResponse> {
        let maps = self.routes("").await?.maps.values().map(|route| route.info.clone()).collect();
        Ok(Response::new(v1::ListMapsResponse { maps }))
    }

    async fn get_catalogue(
        &self,
        request: Request<v1::GetCatalogueRequest>,
    ) -> Reply<v1::GetCatalogueResponse> {
        let map = self.map(&request.get_ref().map).await?;
        Ok(Response::new(self.catalogues.get(&map).await?.page(request.get_ref())))
    }
}
