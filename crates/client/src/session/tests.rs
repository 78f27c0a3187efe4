use std::time::Duration;

use tokio::time::timeout;
use tonic::Code;

use super::{fake::Fake, *};
use crate::v1::{Refusal, event::Kind, tagged_result::Result as Answer};

fn wear(item: u64) -> v1::Action {
    v1::Action { kind: Some(v1::action::Kind::Wear(v1::Wear { item })), container: None }
}

/// The number and item of each action that was sent.
fn sent(fake: &mut Fake) -> Vec<(u64, u64)> {
    let worn = |request: v1::ActRequest| match request.action?.kind? {
        v1::action::Kind::Wear(wear) => Some((request.sequence, wear.item)),
        _ => None,
    };
    fake.sent().actions.into_iter().filter_map(|tagged| worn(tagged.request?)).collect()
}

fn answer(fake: &mut Fake, ticket: Ticket, result: Answer) -> Vec<Update> {
    let results = vec![v1::TaggedResult { tag: ticket.0, result: Some(result) }];
    fake.respond(v1::PlayResponse { results, ..Default::default() })
}

fn outcome(refusal: Refusal) -> Answer {
    let outcome = Some(v1::Outcome { refusal: refusal.into(), ..Default::default() });
    Answer::Response(v1::ActResponse { outcome, retry_after_ms: 300, ..Default::default() })
}

fn failure(code: Code) -> Answer {
    Answer::Failure(v1::Failure { code: code as u32, message: String::new() })
}

#[test]
fn an_unanswered_action_is_sent_again_under_its_number_and_the_next_waits() {
    let mut fake = Fake::new(0);
    let [first, _] = [1, 2].map(|item| fake.session.act(wear(item)).unwrap());
    assert_eq!(sent(&mut fake), [(7, 1)]);
    fake.cut();
    assert!(!fake.session.cancel(first));
    fake.connect(None);
    assert_eq!(sent(&mut fake), [(7, 1)]);
    let updates = answer(&mut fake, first, outcome(Refusal::TooFar));
    assert!(matches!(updates[..], [Update::Settled { ticket, result: Ok(_) }] if ticket == first));
    assert_eq!(sent(&mut fake), [(8, 2)]);
}

#[test]
fn an_action_that_never_ran_leaves_its_number_to_the_next() {
    let mut fake = Fake::new(0);
    let [first, second, _] = [1, 2, 3].map(|item| fake.session.act(wear(item)).unwrap());
    let updates = answer(&mut fake, first, failure(Code::InvalidArgument));
    assert!(matches!(updates[..], [Update::Settled { result: Err(ActError::Rejected(_)), .. }]));
    answer(&mut fake, second, outcome(Refusal::RateLimited));
    assert!(fake.session.cancel(second));
    assert_eq!(sent(&mut fake), [(7, 1), (7, 2), (7, 3)]);
}

#[tokio::test(start_paused = true)]
async fn a_delayed_action_waits_and_repeated_failures_try_another_stream() {
    let mut fake = Fake::new(0);
    let ticket = fake.session.act(wear(1)).unwrap();
    for (result, millis) in [
        (outcome(Refusal::RateLimited), 300),
        (failure(Code::Unavailable), 100),
        (failure(Code::Unavailable), 200),
    ] {
        assert_eq!(sent(&mut fake), [(7, 1)]);
        assert!(
            matches!(answer(&mut fake, ticket, result)[..], [Update::Delayed { wait, .. }] if wait.as_millis() == millis)
        );
        timeout(Duration::from_millis(millis as u64 - 10), fake.session.next()).await.unwrap_err();
        assert_eq!(sent(&mut fake), []);
        timeout(Duration::from_millis(20), fake.session.next()).await.unwrap_err();
    }
    assert!(matches!(answer(&mut fake, ticket, failure(Code::Unavailable))[..], [_, Update::Interrupted(_)]));
    assert!(!fake.session.cancel(ticket));
}

#[test]
fn a_lost_count_is_read_again_and_no_action_runs_under_two_numbers() {
    let mut fake = Fake::new(0);
    let [first, second] = [1, 2].map(|item| fake.session.act(wear(item)).unwrap());
    let updates = answer(&mut fake, first, outcome(Refusal::SequenceTooOld));
    assert!(matches!(updates[0], Update::Settled { result: Err(ActError::Unknown), .. }));
    assert_eq!(fake.abandoned.try_recv(), Ok(()));
    fake.connect(Some(50));
    assert_eq!(sent(&mut fake), [(50, 2)]);
    answer(&mut fake, second, failure(Code::Aborted));
    fake.connect(Some(40));
    assert_eq!(sent(&mut fake), [(40, 2)]);
}

#[test]
fn a_replaced_session_or_restored_database_says_what_became_of_each_action() {
    for is_replaced in [true, false] {
        let mut fake = Fake::new(0);
        [1, 2].into_iter().for_each(|item| drop(fake.session.act(wear(item))));
        let mut updates =
            if is_replaced { fake.send([Kind::SessionEnded(Default::default())]) } else { fake.restore() };
        updates.retain(|update| matches!(update, Update::Settled { .. }));
        assert!(matches!(
            updates[..],
            [
                Update::Settled { result: Err(ActError::Unknown), .. },
                Update::Settled { result: Err(ActError::NotRun), .. }
            ]
        ));
        assert_eq!(matches!(fake.session.try_next(), Err(Ended::Replaced)), is_replaced);
        assert_eq!(fake.session.act(wear(3)).is_err(), is_replaced);
    }
}

#[test]
fn a_gap_opens_a_new_stream_whose_cursor_has_what_is_still_held() {
    let at = |x, version| v1::RegionVersion {
        region: Some(v1::Region { x, z: 0 }),
        version,
        ..Default::default()
    };
    let snapshot =
        |x| Kind::RegionSnapshot(v1::RegionSnapshot { at: Some(at(x, 1)), pieces: 1, ..Default::default() });
    let mut fake = Fake::new(0);
    let skipped = Kind::RegionChange(v1::RegionChange { at: Some(at(2, 3)), ..Default::default() });
    assert!(matches!(fake.send([snapshot(1), snapshot(2), skipped])[..], [_, Update::Interrupted(_)]));
    assert!(fake.send([snapshot(3)]).is_empty());
    fake.connect(None);
    assert_eq!(fake.sent().watch.unwrap().cursor, Some(v1::Cursor { timeline: 9, regions: vec![at(1, 1)] }));
}

#[test]
fn reports_replace_each_other_and_a_reconnection_places_the_player_only_if_the_server_disagrees() {
    let mut fake = Fake::new(0);
    let turned = |yaw| v1::Pose { yaw, ..Fake::spawn() };
    for (yaw, is_placed) in [(0.0, false), (90.0, true)] {
        [5.0, yaw].into_iter().for_each(|yaw| fake.session.report(turned(yaw)).unwrap());
        assert_eq!(Vec::from_iter(fake.sent().moves.iter().map(|report| report.pose)), [Some(turned(yaw))]);
        fake.cut();
        assert_eq!(matches!(fake.connect(None)[0], Update::Placed { .. }), is_placed);
    }
}

#[test]
fn what_could_never_be_sent_is_refused_at_once() {
    let mut fake = Fake::new(0);
    assert!(fake.session.report(v1::Pose { yaw: f32::NAN, ..Fake::spawn() }).is_err());
    let huge = v1::action::Kind::Transact(v1::Transact { steps: Vec::new(), key: "k".repeat(4 << 20) });
    assert!(matches!(
        fake.session.act(v1::Action { kind: Some(huge), container: None }),
        Err(ActError::Rejected(_))
    ));
    assert_eq!(fake.sent(), v1::PlayRequest::default());
    assert_eq!((0..300).filter(|&item| fake.session.act(wear(item)).is_ok()).count(), 256);
    for addresses in [&[][..], &["127.0.0.1:1", "no port"]] {
        assert!(Session::start(SessionOptions::new(addresses.iter().copied()), String::new()).is_err());
    }
}
