"""What a game server needs of a gateway: numbered actions that survive a cut, and a stream that resumes."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import grpc
from worldkeep.v1 import actions_pb2 as actions
from worldkeep.v1 import entities_pb2 as entities
from worldkeep.v1 import events_pb2 as events
from worldkeep.v1 import types_pb2 as types
from worldkeep.v1 import world_pb2 as world
from worldkeep.v1.world_pb2_grpc import WorldServiceStub

Reply = TypeVar("Reply")

TRY_AGAIN = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.RESOURCE_EXHAUSTED)
PATIENCE_SECONDS = 60


class RefusedError(Exception):
    """A rule said no."""


@dataclass
class Player:
    name: str
    session: int
    next_sequence: int
    position: types.Vector


def region_of(position: types.Vector) -> types.Region:
    return types.Region(x=int((position.x + 4096) // 128), z=int((position.z + 4096) // 128))


class Connection:
    def __init__(self, address: str, token: str) -> None:
        self.address = address
        self.metadata = [("authorization", f"Bearer {token}")] if token else []
        self.open()

    def open(self) -> None:
        self.channel = grpc.insecure_channel(self.address)
        self.stub = WorldServiceStub(self.channel)

    def call(self, method: Callable[..., Reply], request: object) -> Reply:
        """Sends the same request until it is answered. grpcio reconnects by itself."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                return method(request, metadata=self.metadata, timeout=PATIENCE_SECONDS)
            except grpc.RpcError as error:
                if error.code() not in TRY_AGAIN or time.monotonic() > deadline:
                    raise
                time.sleep(0.2)

    def log_in(self, name: str) -> Player:
        reply: world.LoginResponse = self.call(self.stub.Login, world.LoginRequest(player=name))
        return Player(name, reply.session, reply.next_sequence, reply.player.pose.position)

    def request(self, player: Player, action: actions.Action) -> world.ActRequest:
        """The player's next action. Its number makes it run once, however often it is sent."""
        return world.ActRequest(
            player=player.name,
            session=player.session,
            sequence=player.next_sequence,
            action=action,
            pose=types.Pose(position=player.position),
        )

    def act(self, player: Player, action: actions.Action) -> world.ActResponse:
        request = self.request(player, action)
        reply: world.ActResponse = self.call(self.stub.Act, request)
        while reply.outcome.refusal == actions.REFUSAL_RATE_LIMITED:
            time.sleep(reply.retry_after_ms / 1000)
            reply = self.call(self.stub.Act, request)
        player.next_sequence += 1
        if reply.outcome.refusal:
            raise RefusedError(actions.Refusal.Name(reply.outcome.refusal))
        return reply


class View:
    """A copy of one region's entities, and the versions from which a new stream can go on."""

    def __init__(self, connection: Connection, region: types.Region) -> None:
        self.connection = connection
        self.region = region
        self.entities: dict[int, entities.Entity] = {}
        self.timeline = 0
        self.versions: dict[int, events.RegionVersion] = {}
        self.resumed_layers = 0
        self.watch()

    def watch(self) -> None:
        cursor = events.Cursor(timeline=self.timeline, regions=self.versions.values())
        request = world.WatchRequest(regions=[self.region], cursor=cursor)
        self.stream: Iterator[world.WatchResponse] = self.connection.stub.Watch(
            request, metadata=self.connection.metadata, wait_for_ready=True
        )

    def read_until(self, done: Callable[[], bool]) -> None:
        while not done():
            try:
                for event in next(self.stream).events:
                    self.apply(event)
            except grpc.RpcError as error:
                if error.code() not in (*TRY_AGAIN, grpc.StatusCode.CANCELLED):
                    raise
                time.sleep(0.2)
                self.watch()

    def apply(self, event: events.Event) -> None:
        match event.WhichOneof("kind"):
            case "heartbeat":
                self.timeline = event.heartbeat.timeline
            case "region_snapshot":
                piece = event.region_snapshot
                if piece.piece == 0 and piece.at.layer == events.LAYER_ENTITIES:
                    self.entities.clear()
                self.entities.update((entity.id, entity) for entity in piece.entities)
                # Only a layer that is held whole can be resumed.
                self.versions.pop(piece.at.layer, None)
                if piece.piece + 1 == piece.pieces:
                    self.versions[piece.at.layer] = piece.at
            case "region_change":
                change = event.region_change
                for gone in change.removed_entities:
                    self.entities.pop(gone, None)
                self.entities.update((entity.id, entity) for entity in change.entities)
                self.versions[change.at.layer] = change.at
            case "region_resumed":
                self.resumed_layers += 1
            case "resync":
                self.entities.clear()
                self.versions.clear()
