"""The console of `dev`, which needs no token."""

import re
from collections.abc import Callable

import pytest
from playwright.sync_api import expect

from console import Console
from rig import Dev, Json, RefusedError

Visit = Callable[..., Console]
HOSTILE = "<img src=x onerror=reportError(1)><b id=hostile>"
# Flat and open ground in Fourways, in region 32, 32.
SQUARE = {"x": 12, "z": 12}
FLOOR_PIXELS = """(canvas) => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return new Uint32Array(data.buffer).filter((abgr) => abgr === 0xff543f2a).length;
}"""


def carried(dev: Dev, player: str) -> list[Json]:
    return dev.call("WorldService/GetPlayer", {"player": player})["player"].get("items", [])


def position_of(dev: Dev, player: str) -> Json:
    overview = dev.call("AdminService/GetOverview", {"least": {}, "most": {"x": 63, "z": 63}})
    return next((seen["position"] for seen in overview.get("players", []) if seen["player"] == player), {})


def place(dev: Dev, player: str, x: float, z: float) -> None:
    """Logs a player in, and puts them as high as the nearest loot lies."""
    dev.call("WorldService/Login", {"player": player}, token="")
    nearest = dev.call("WorldService/Look", {"position": {"x": x, "z": z}})["items"][0]
    pose = {"position": {"x": x, "y": nearest["ground"]["position"]["y"], "z": z}}
    dev.call("WorldService/Act", {"player": player, "action": {"teleport": {"pose": pose}}}, token="")


def start_playing(console: Console, player: str) -> None:
    console.open("Play")
    console.side.get_by_label("Player’s name").fill(player)
    console.press("Start playing")
    expect(console.side.get_by_role("heading", name=player)).to_be_visible()


def test_an_item_is_taken_stored_and_traced_and_a_generator_is_fuelled(dev: Dev, visit: Visit) -> None:
    place(dev, "ann", **SQUARE)
    console = visit(dev)
    start_playing(console, "ann")
    reach = console.section("Within reach")
    expect(reach.get_by_role("button", name="Pick up").first).to_be_visible()

    console.press("Build a camp")
    generator = reach.get_by_role("group", name="Small Generator")
    console.press("Refuel", generator)
    expect(console.toasts).to_contain_text("You carry no can with fuel in it.")

    console.page.keyboard.press("e")
    tile = console.grid("Hands").get_by_role("button")
    expect(tile).to_have_count(1)
    item = carried(dev, "ann")[0]["item"]["id"]
    console.press("Open", reach.get_by_role("group", name="Crate"))
    tile.drag_to(console.grid("Crate"))
    stored = console.grid("Crate").get_by_role("button")
    expect(stored).to_have_attribute("title", re.compile(f"item {item}$"))
    expect(tile).to_have_count(0)
    assert carried(dev, "ann") == []

    console.press("Grant a starter kit")
    expect(console.side.get_by_role("button", name="Fuel Can 500 fuel")).to_be_visible()
    console.press("Refuel", generator)
    expect(console.side.get_by_role("button", name="Fuel Can 400 fuel")).to_be_visible()
    console.press("Refuel", generator)
    expect(console.toasts).to_contain_text("That would change nothing.")
    console.press("Switch on", generator)
    expect(generator).to_contain_text("Running")

    console.open("Map")
    console.section("Containers and generators").get_by_role("button", name="Small Generator Running").click()
    expect(console.side.get_by_role("meter")).to_have_attribute("aria-valuenow", re.compile(r"^[1-9]"))
    expect(console.section("Feeds")).to_contain_text(re.compile("Lamp.*Powered"))

    crate = console.pixel_of(SQUARE["x"] - 3, SQUARE["z"] + 0.5)
    console.canvas.hover(position=crate)
    expect(console.page.get_by_role("tooltip")).to_have_text("CrateContainer")
    console.canvas.click(position=crate)
    console.grid("Contents").get_by_role("button").click()
    story = console.section("Story")
    expect(story).to_contain_text(f"item {item}")
    expect(story.get_by_role("definition")).to_contain_text(
        ["In container", "Spawned as loot near Fourways", "ann"]
    )
    expect(console.section("Moves").locator("strong")).to_have_text(
        ["Stored", "Picked up", "Spawned as loot"]
    )

    console.press("Return to a player…")
    console.answer("Return", {"To player": "ann"})
    expect(story).to_contain_text("With ann")
    assert item in [held["item"]["id"] for held in carried(dev, "ann")]


def test_a_player_with_a_hostile_name_walks_and_is_banned_and_unbanned(dev: Dev, visit: Visit) -> None:
    place(dev, HOSTILE, -12, -12)
    console = visit(dev)
    start_playing(console, HOSTILE)
    console.page.keyboard.down("w")
    console.wait("the server to see a walk north", lambda: position_of(dev, HOSTILE).get("z", -12) > -12)
    console.page.keyboard.up("w")

    console.open("Map")
    console.section("Players").get_by_role("button", name=HOSTILE).click()
    expect(console.grid("Hands")).to_be_visible()
    console.press("Ban…")
    console.answer("Ban", {"Reason": f"{HOSTILE} again"})
    expect(console.toasts).to_contain_text(f"Banned {HOSTILE}.")
    with pytest.raises(RefusedError, match="banned"):
        dev.call("WorldService/Login", {"player": HOSTILE}, token="")

    console.open("Moderation")
    expect(console.section("Bans").get_by_role("cell").nth(0)).to_have_text(HOSTILE)
    expect(console.section("Bans").get_by_role("cell").nth(1)).to_have_text(f"{HOSTILE} again")
    console.press("Unban…")
    console.answer("Unban")
    expect(console.section("Bans")).to_contain_text("Nobody is banned.")
    expect(console.section("Log of deeds").get_by_role("row").nth(1)).to_contain_text(f"Unban{HOSTILE}")
    assert console.page.locator("#hostile, img[src=x]").count() == 0
    dev.call("WorldService/Login", {"player": HOSTILE}, token="")


def test_only_what_is_in_view_is_fetched(dev: Dev, visit: Visit) -> None:
    console = visit(dev, "#map=demo&x=20&z=-10&scale=2")
    traffic = console.traffic

    def settle() -> None:
        view = console.regions_in_view
        console.wait("the view to be watched", lambda: traffic.watched == view())
        console.wait("its snapshots", lambda: traffic.received.get("LAYER_ENTITIES", set()) >= view())

    settle()
    console.wait("objects", lambda: traffic.received.get("LAYER_OBJECTS"))
    first = console.regions_in_view()
    assert len(first) == 16
    assert traffic.fetched == first

    console.canvas.press("ArrowRight")
    console.canvas.press("ArrowRight")
    console.wait("the view to move", lambda: console.view()[0] == 100)
    settle()
    assert first - traffic.watched, "a column has left the view"
    assert traffic.fetched == first | console.regions_in_view()

    console.set_hidden(True)
    console.wait("the stream to end", lambda: not traffic.watched)
    traffic.forget()
    # Long enough for an overview to be due.
    console.page.wait_for_timeout(1500)
    assert traffic.sent == []
    console.set_hidden(False)
    settle()

    console.open("Cluster")
    console.wait("the stream to end", lambda: not traffic.watched)


def test_an_instance_can_be_chosen_and_gives_way_when_it_ends(dev: Dev, visit: Visit) -> None:
    dev.run("instance", "create", "dive", "--addr", dev.address)
    console = visit(dev)
    console.page.get_by_label("Map", exact=True).select_option("dive")
    console.section("Containers and generators").get_by_role("button", name="LOCKER").first.click()
    expect(console.grid("Contents")).to_be_visible()
    assert console.page.locator("#ground").evaluate(FLOOR_PIXELS) > 10_000

    dev.run("instance", "delete", "dive", "--addr", dev.address)
    expect(console.side.get_by_role("heading", name="demo")).to_be_visible()


def test_an_area_is_cleared_and_a_map_wiped_only_after_a_confirmation(dev: Dev, visit: Visit) -> None:
    # Among the fields of Windle Farm, with nothing under the middle itself.
    console = visit(dev, "#map=demo&x=-440&z=-40&scale=8")
    expect(console.section("On the ground").get_by_role("button").first).to_be_visible()
    console.canvas.press("Enter")
    console.press("Clear the circle…")
    console.press("Cancel", console.dialog)
    assert console.traffic.calls("Clear") == []
    console.press("Clear the circle…")
    console.answer("Clear")
    expect(console.toasts).to_contain_text(re.compile(r"Cleared [1-9]\d+ items"))

    console.press("Show history")
    moves = console.section("Moves").get_by_role("listitem")
    expect(moves).to_have_count(50)
    expect(console.section("Moves")).to_contain_text("Cleared")
    console.press("Show older moves")
    expect(moves.nth(50)).to_be_attached()

    console.open("Cluster")
    console.press("Run the audit")
    expect(console.section("Audit")).to_contain_text("The world is sound")
    before = dev.call("WorldService/ListMaps")["maps"][0]["id"]
    console.press("Wipe…")
    console.dialog.get_by_label("Type demo").fill("dem")
    expect(console.dialog.get_by_role("button", name="Wipe")).to_be_disabled()
    console.answer("Wipe", {"Type demo": "demo"})
    expect(console.toasts).to_contain_text("Wiped demo")
    assert dev.call("WorldService/ListMaps")["maps"][0]["id"] != before
