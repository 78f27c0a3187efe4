//! The picture of a level (GEN-35).

use worldkeep_formats::layouts::Layouts;
use worldkeep_levelgen::{
    level::{ItemKind, Level},
    preview::svg,
};

use crate::shapes::build;

fn example() -> Level {
    let layouts = Layouts::example();
    let layout = layouts.buildable().next().unwrap();
    build(layout, layout.seeds.build)
}

#[test]
fn it_shows_every_zone_door_and_key() {
    let level = example();
    let picture = svg(&level);
    let times = |text: String| picture.matches(&text).count();
    for zone in &level.zones {
        assert_eq!(times(format!(">{}</text>", zone.alias)), 2, "on the plan and in the opening order");
    }
    for (opening, step) in level.opening_order.iter().zip(1..) {
        let name = level.doors[opening.door as usize].name.as_ref().unwrap();
        let badge =
            picture.split(&format!("<title>{name}</title>")).nth(1).unwrap().split("</g>").next().unwrap();
        assert!(badge.contains(&format!(">{step}</text>")), "{badge}");
    }
    for key in level.items.iter().filter(|item| item.kind <= ItemKind::BulkheadKey) {
        assert_eq!(times(format!("<title>{}</title>", key.name)), 1);
    }
}

#[test]
fn an_authors_words_stay_text() {
    let (mut level, words) = (example(), "</text><script a=\"&\">\u{0}\u{ffff}");
    for text in [&mut level.name, &mut level.expedition, &mut level.kit_name, &mut level.zones[1].key] {
        *text = words.into();
    }
    level.items[0].name = words.into();
    let picture = svg(&level);
    assert!(picture.contains("&lt;/text&gt;&lt;script a=&quot;&amp;&quot;&gt;\u{fffd}\u{fffd}"));
    assert!(!picture.contains("<scr") && !picture.contains(['\u{0}', '\u{ffff}']));
}

#[test]
fn an_empty_level_has_a_picture_too() {
    assert!(svg(&Level::default()).ends_with("</svg>\n"));
}

#[test]
fn the_manual_shows_the_built_in_layout_as_it_is() {
    let is_current = svg(&example()) == include_str!("../../../../docs/level.svg");
    assert!(is_current, "remake the picture: worldkeep generate --preview docs/level.svg");
}
