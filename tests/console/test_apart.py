"""The console of a cluster whose services run apart, which needs an operator's token."""

import re
from collections.abc import Callable

from playwright.sync_api import expect

from console import Console
from rig import Apart

Visit = Callable[..., Console]
# The colour of the map's overlay at each of a grid of points.
TINTS = """(canvas) => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const tints = [];
  for (let top = 25; top < canvas.height; top += 50)
    for (let left = 25; left < canvas.width; left += 50) {
      const at = 4 * (top * canvas.width + left);
      tints.push(data[at] > data[at + 1] ? "violet" : "blue");
    }
  return tints;
}"""


def test_a_token_is_needed_and_asked_for_again_once_revoked(apart: Apart, visit: Visit) -> None:
    console = visit(apart)
    page, token = console.page, apart.token("olga", "operator")
    console.answer("Sign in", {"Operator token": apart.token("ann", "player")})
    expect(console.dialog.get_by_role("alert")).to_contain_text("Only an operator")
    page.keyboard.press("Escape")
    console.sign_in(token)
    expect(console.side.get_by_role("heading", name="demo")).to_be_visible()
    expect(page.get_by_role("navigation").get_by_role("button")).to_have_text(
        ["Map", "History", "Cluster", "Moderation"]
    )
    assert token not in page.url
    assert page.evaluate("[Object.values(sessionStorage), localStorage.length, document.cookie]") == [
        [token],
        0,
        "",
    ]

    page.reload()
    expect(page.get_by_role("banner")).to_contain_text("olga")
    console.open("Moderation")
    page.get_by_role("button", name="Revoke tokens").click()
    console.answer("Revoke", {"Or subject": "olga"})
    expect(page.get_by_role("dialog", name="Sign in").get_by_role("alert")).to_contain_text("revoked")
    assert page.evaluate("sessionStorage.length") == 0
    console.sign_in(apart.token("otto", "operator"))
    expect(console.section("Log of deeds")).to_contain_text("olga")


def test_regions_change_hands_and_the_page_outlives_its_gateway(apart: Apart, visit: Visit) -> None:
    console = visit(apart, "#map=demo&x=0&z=0&scale=0.12")
    console.sign_in(apart.operator_token)
    shards = console.page.get_by_role("list", name="Shards in view").get_by_role("listitem")
    expect(shards).to_have_count(1)

    def share_of_second() -> float:
        tints = console.canvas.evaluate(TINTS)
        return tints.count("blue") / len(tints)

    console.wait("the first shard's colour everywhere", lambda: share_of_second() < 0.1)
    apart.add("shard")
    expect(shards).to_have_text([re.compile(r"Shard \d{4}[1-9][\d,]* regions")] * 2)
    expect(console.page.locator("#legend")).to_contain_text(re.compile(r"regions? changed hands"))
    console.wait("the second shard's colour", lambda: 0.2 < share_of_second() < 0.8)

    console.press("Fourways")
    loot = console.section("On the ground").get_by_role("button").first
    expect(loot).to_be_visible()
    apart.gateway.kill()
    expect(console.page.get_by_role("banner")).to_contain_text("Reconnecting")
    expect(loot).to_be_hidden()
    apart.start_gateway()
    expect(loot).to_be_visible()
    # While the gateway was away, the browser could open no socket and fetch no file.
    expected = ("WebSocket connection", "Failed to load resource: net::ERR_CONNECTION")
    console.errors[:] = [error for error in console.errors if not error.startswith(expected)]
