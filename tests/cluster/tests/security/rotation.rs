//! Changing the cluster's secret by the steps of docs/security.md.

use worldkeep_client::{Client, v1};
use worldkeep_cluster_tests::{Database, Process, SECRET, eventually, free_address, run};

use super::Keys;

#[tokio::test]
async fn services_understand_each_other_at_every_step_of_a_rotation() {
    let (keys, database) = (Keys::new().await, Database::postgres().await);
    let (old, new) = (keys.write("old", SECRET), keys.path("secret"));
    let (gateway, persistence) = (free_address(), free_address());
    let commands = [
        ["persistence", "--listen", &persistence, "--database-url", &database.url],
        ["gateway", "--listen", &gateway, "--persistence", &persistence],
    ];
    let steps: [&[&str]; 4] = [
        &["--secret-file", &old],
        &["--secret-file", &old, "--previous-secret-file", &new],
        &["--secret-file", &new, "--previous-secret-file", &old],
        &["--secret-file", &new],
    ];
    let mut tokens = Vec::new();
    for file in [&old, &new] {
        let args = ["token", "--role", "operator", "--subject", "ann", "--secret-file", file];
        tokens.push(run(&args).await.success().stdout);
    }
    // The gateway passes this call on to persistence.
    let is_taken = async |token: &str| {
        let mut admin = Client::connect(&gateway).await.unwrap().with_token(token).unwrap().admin();
        let answer = eventually("the gateway to reach persistence", async || {
            match admin.get_status(v1::GetStatusRequest::default()).await {
                Err(status) if status.code() == tonic::Code::Unavailable => None,
                answer => Some(answer),
            }
        });
        answer.await.is_ok()
    };

    let mut processes = commands.map(|command| Process::start(&[&command, steps[0]].concat()));
    for process in &mut processes {
        process.ready().await;
    }
    let mut seen = Vec::new();
    for step in &steps[1..] {
        for (process, command) in processes.iter_mut().zip(commands) {
            process.kill().await;
            *process = Process::start(&[&command, *step].concat());
            process.ready().await;
            seen.push([is_taken(&tokens[0]).await, is_taken(&tokens[1]).await]);
        }
    }
    assert_eq!(seen, [[true, false], [true; 2], [true; 2], [true; 2], [true; 2], [false, true]]);
}
