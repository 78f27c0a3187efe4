"""Plays the part of a game's dedicated server, on the demo island. See docs/tutorial.md."""

import argparse
import os
import secrets

from google.protobuf.wrappers_pb2 import BytesValue, UInt32Value
from worldkeep.v1 import actions_pb2 as actions
from worldkeep.v1 import entities_pb2 as entities
from worldkeep.v1 import types_pb2 as types
from worldkeep.v1 import world_pb2 as world

from connection import Connection, Player, View, region_of


class Game:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        catalogue: world.GetCatalogueResponse = connection.call(
            connection.stub.GetCatalogue, world.GetCatalogueRequest()
        )
        self.assets = {asset.name: asset for asset in catalogue.assets}

    def grant(self, name: str, amount: int = 1, state: bytes | None = None) -> actions.Step:
        item = actions.NewItem(
            asset=self.assets[name].id,
            amount=UInt32Value(value=amount),
            state=None if state is None else BytesValue(value=state),
        )
        return actions.Step(grant=actions.Grant(item=item))

    def transact(self, player: Player, *steps: actions.Step) -> list[int]:
        action = actions.Action(transact=actions.Transact(steps=steps))
        return list(self.connection.act(player, action).outcome.items)

    def bag(self, player: Player) -> list[types.Item]:
        request = world.GetPlayerRequest(player=player.name)
        reply: world.GetPlayerResponse = self.connection.call(self.connection.stub.GetPlayer, request)
        return [held.item for held in reply.player.items]

    def find(self, player: Player, name: str) -> int:
        return next(item.id for item in self.bag(player) if item.asset == self.assets[name].id)

    def build(self, player: Player, name: str, metres_east: float) -> entities.Target:
        here = player.position
        position = types.Vector(x=here.x + metres_east, y=here.y + 0.5, z=here.z)
        place = actions.Place(item=self.find(player, name), transform=entities.Transform(position=position))
        built = self.connection.act(player, actions.Action(place=place)).outcome.entity
        return entities.Target(region=region_of(position), id=built)

    def use(self, player: Player, use: actions.Use) -> world.ActResponse:
        return self.connection.act(player, actions.Action(use=use))

    def move(self, player: Player, item: int, container: entities.Target, page: types.Page) -> None:
        self.use(player, actions.Use(target=container, open=actions.Open()))
        move = actions.MoveItem(item=item, to=actions.Destination(page=page))
        self.connection.act(player, actions.Action(move=move, container=container))
        self.connection.act(player, actions.Action(close=actions.Close()))


def loot(game: Game, player: Player) -> int:
    """A game server places its players freely, so walking is only a new position."""
    request = world.LookRequest(player=player.name, limit=200)
    seen: world.LookResponse = game.connection.call(game.connection.stub.Look, request)
    near = next(near for near in seen.items if game.assets[near.name].size == types.Size(width=1, height=1))
    home, player.position = player.position, near.ground.position
    take = actions.Take(region=near.region, item=near.ground.item.id)
    game.connection.act(player, actions.Action(take=take))
    player.position = home
    print(f"{player.name} took {near.name}, {near.distance:.0f} m away")
    return near.ground.item.id


def craft(game: Game, player: Player) -> None:
    """The recipe is the game's. Worldkeep makes its steps happen together, or not at all."""
    plank, nails = game.transact(player, game.grant("Plank"), game.grant("Nails", amount=30))
    game.transact(
        player,
        actions.Step(consume=actions.Consume(item=plank)),
        actions.Step(consume=actions.Consume(item=nails, amount=12)),
        game.grant("Crate"),
    )
    left = next(item.amount for item in game.bag(player) if item.id == nails)
    print(f"{player.name} crafted a crate, and has {left} nails left")


def hand_over(game: Game, giver: Player, taker: Player, item: int) -> entities.Target:
    crate = game.build(giver, "Crate", metres_east=1.5)
    game.move(giver, item, crate, types.PAGE_CONTAINER)
    taker.position = giver.position
    game.move(taker, item, crate, types.PAGE_HANDS)
    print(f"{giver.name} stored it, and {taker.name} now holds {len(game.bag(taker))} item")
    return crate


def light_a_lamp(game: Game, player: Player) -> tuple[entities.Target, entities.Target, View]:
    full_can = game.grant("Fuel Can", state=(500).to_bytes(2, "little"))
    can, *_ = game.transact(player, full_can, game.grant("Small Generator"), game.grant("Lamp"))
    generator = game.build(player, "Small Generator", metres_east=-1.5)
    lamp = game.build(player, "Lamp", metres_east=-2.5)
    view = View(game.connection, lamp.region)
    game.use(player, actions.Use(target=generator, pour_from=can))
    game.use(player, actions.Use(target=generator, set_generator_on=True))
    view.read_until(lambda: lamp.id in view.entities and view.entities[lamp.id].power.powered)
    print("the lamp is lit")
    return generator, lamp, view


def survive_a_cut(game: Game, player: Player, view: View) -> None:
    """Loses the reply to a grant, and the stream. The repeat settles whether the grant happened."""
    connection = game.connection
    action = actions.Action(transact=actions.Transact(steps=[game.grant("Compass")]))
    before = len(game.bag(player))
    connection.stub.Act(connection.request(player, action), metadata=connection.metadata)
    connection.channel.close()

    connection.open()
    reply = connection.act(player, action)
    gained = len(game.bag(player)) - before
    print(f"after the cut: repeated is {reply.repeated}, and {player.name} gained {gained} compass")
    view.read_until(lambda: view.resumed_layers > 0)
    print("the stream went on from its versions")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("address", nargs="?", default="127.0.0.1:7400", help="the gateway")
    game = Game(Connection(parser.parse_args().address, os.environ.get("WORLDKEEP_TOKEN", "")))
    # New names, so that each run starts with empty hands.
    ann, bo = (game.connection.log_in(f"{name}-{secrets.token_hex(2)}") for name in ("ann", "bo"))

    item = loot(game, ann)
    craft(game, ann)
    crate = hand_over(game, ann, bo, item)
    generator, lamp, view = light_a_lamp(game, bo)
    survive_a_cut(game, ann, view)
    for built in (crate, generator, lamp):
        game.use(ann, actions.Use(target=built, destroy=actions.Destroy()))


if __name__ == "__main__":
    main()
