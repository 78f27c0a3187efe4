use worldkeep_api::v1::MapInfo;

use super::*;

/// A word for each shard, oldest first: `o`wn, `p`ool or `x` for another map's; `r`eady, `d`raining, and `s`
/// if it was serving. Returns the numbers of those that serve and of those that stand by.
fn roles(words: &str) -> (Vec<LeaseId>, Vec<LeaseId>) {
    let words = || (1..).zip(words.split_whitespace());
    let shard = |(lease, word): (LeaseId, &str)| Shard {
        lease,
        map: match &word[..1] {
            "o" => "island".into(),
            "p" => String::new(),
            _ => "desert".into(),
        },
        draining: word.contains('d'),
        ready_maps: word.contains('r').then_some(1).into_iter().collect(),
    };
    let served: Vec<_> = words().filter(|(_, word)| word.contains('s')).map(|(lease, _)| lease).collect();
    let before = replanned(&Placement::default(), &served, &Weights::even());
    let map = MapInfo { id: 1, name: "island".into(), content_version: 1, home_map_id: 0 };
    let roles = Roles::of(&map, &Vec::from_iter(words().map(shard)), &before);
    (roles.serving, roles.standing_by)
}

#[test]
fn a_shard_warms_while_a_ready_one_serves() {
    assert_eq!(roles("prs p x"), (vec![1], vec![2]));
    assert_eq!(roles("prs pr"), (vec![1, 2], vec![]));
    assert_eq!(roles("ps p"), (vec![1, 2], vec![]));
}

#[test]
fn the_pool_keeps_a_map_until_its_own_shard_is_ready() {
    assert_eq!(roles("prs o p"), (vec![1], vec![2]));
    assert_eq!(roles("prs or"), (vec![2], vec![]));
    assert_eq!(roles("ps o"), (vec![2], vec![]));
}

#[test]
fn a_draining_shard_serves_only_while_nobody_else_can() {
    assert_eq!(roles("ords ors"), (vec![2], vec![1]));
    assert_eq!(roles("ords x"), (vec![1], vec![]));
    assert_eq!(roles("ords p"), (vec![1], vec![2]));
    assert_eq!(roles("ords pr"), (vec![2], vec![1]));
    assert_eq!(roles("prd prds").0, [2]);
    assert_eq!(roles("pd od").0, [2]);
    assert_eq!(roles("pd xr").0, [1]);
    assert_eq!(roles("xr"), (vec![], vec![]));
}
