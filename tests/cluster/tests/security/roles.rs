//! Every call of every service, as reflection lists them, with no token and with each role.

use std::{collections::BTreeSet, time::Duration};

use futures::future::join_all;
use prost_reflect::DescriptorPool;
use tokio::time::timeout;
use tonic::{Code, Request, Status, client::Grpc, transport::Channel};
use tonic_prost::ProstCodec;
use tonic_reflection::pb::v1::{
    ServerReflectionRequest, server_reflection_client::ServerReflectionClient,
    server_reflection_request::MessageRequest, server_reflection_response::MessageResponse,
};
use worldkeep_api::INTERNAL_DESCRIPTORS;
use worldkeep_client::Client;
use worldkeep_cluster_tests::{
    Cluster,
    Role::{self, *},
    patiently, token,
};

const ROLES: [Role; 5] = [Player, GameServer, Editor, Operator, Service];
const HEALTH: &str = "grpc.health.v1.Health";
const REFLECTION: [&str; 2] = [
    "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo",
    "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
];

/// What docs/api.md promises, role by role.
fn public_calls(role: Role) -> &'static str {
    match role {
        Player => "ListMaps GetCatalogue Look Watch Play Login Logout Move Act GetPlayer",
        GameServer => {
            "ListMaps GetCatalogue Look Watch Play Login Logout Move Act GetPlayer GetEntity GetPower Clear \
             FindObjects CreateInstance ListInstances DeleteInstance"
        }
        Editor => "ListMaps GetCatalogue Look Watch Play GetPower FindObjects Edit Undo Redo ExportMap",
        Operator => {
            "ListMaps GetCatalogue Look Watch Play Act GetPlayer GetEntity GetPower Clear FindObjects Edit Undo \
             Redo ExportMap CreateInstance ListInstances DeleteInstance ImportMap Audit ImportSave ExportSave \
             SetHooks GetStatus Drain MoveRegion DeleteMap WipeMap IssueToken GetHistory Kick Ban Unban ListBans \
             RevokeToken Confiscate ReturnItem RemoveBarricades ListDeeds GetOverview GetBackdrop"
        }
        Service => "",
    }
}

fn request<T>(message: T, role: Option<Role>) -> Request<tokio_stream::Once<T>> {
    let mut request = Request::new(tokio_stream::once(message));
    if let Some(role) = role {
        request
            .metadata_mut()
            .insert("authorization", format!("Bearer {}", token("ann", role)).parse().unwrap());
    }
    request
}

async fn reflect(channel: &Channel, role: Option<Role>, question: MessageRequest) -> MessageResponse {
    let question = ServerReflectionRequest { host: String::new(), message_request: Some(question) };
    let answers =
        ServerReflectionClient::new(channel.clone()).server_reflection_info(request(question, role)).await;
    answers.unwrap().into_inner().message().await.unwrap().unwrap().message_response.unwrap()
}

/// The path of each call that the port lists, but for health.
async fn paths(channel: &Channel, role: Option<Role>) -> Vec<String> {
    let MessageResponse::ListServicesResponse(list) =
        reflect(channel, role, MessageRequest::ListServices(String::new())).await
    else {
        panic!("no list of services")
    };
    let mut paths = Vec::new();
    for name in list.service.into_iter().map(|service| service.name).filter(|name| name != HEALTH) {
        let MessageResponse::FileDescriptorResponse(files) =
            reflect(channel, role, MessageRequest::FileContainingSymbol(name.clone())).await
        else {
            panic!("no file for {name}")
        };
        let file: prost_reflect::prost_types::FileDescriptorProto =
            prost::Message::decode(&*files.file_descriptor_proto[0]).unwrap();
        let service =
            file.service.iter().find(|service| name.ends_with(&format!(".{}", service.name()))).unwrap();
        paths.extend(service.method.iter().map(|method| format!("/{name}/{}", method.name())));
    }
    paths
}

/// Sends one empty message, which any call can read.
async fn call(channel: &Channel, path: &str, role: Option<Role>) -> Status {
    let mut grpc = Grpc::new(channel.clone());
    grpc.ready().await.unwrap();
    let answer =
        grpc.streaming(request((), role), path.parse().unwrap(), ProstCodec::<(), ()>::default()).await;
    answer.err().unwrap_or_else(|| Status::ok(""))
}

async fn assert_only(channel: &Channel, path: &str, allowed: &[Role]) {
    let status = patiently(path, call(channel, path, None)).await;
    assert_eq!(status.code(), Code::Unauthenticated, "{path} with no token: {status:?}");
    for role in ROLES.into_iter().filter(|role| !allowed.contains(role)) {
        let status = patiently(path, call(channel, path, Some(role))).await;
        assert_eq!(status.code(), Code::PermissionDenied, "{path} as {role:?}: {status:?}");
    }
}

#[tokio::test]
async fn every_call_is_refused_with_no_token_and_with_each_wrong_role() {
    let mut cluster = Cluster::apart(1).await;
    let (mut channels, mut walked) = (Vec::new(), BTreeSet::new());
    for process in &mut cluster.processes {
        channels.push(Client::connect(&process.ready().await).await.unwrap().transport().clone());
    }
    let (gateway, internal) = channels.split_first().unwrap();

    let mut granted = Vec::new();
    for path in paths(gateway, None).await {
        let may =
            |role: &Role| public_calls(*role).split(' ').any(|name| path.ends_with(&format!("/{name}")));
        let allowed: Vec<Role> = ROLES.into_iter().filter(may).collect();
        assert!(!allowed.is_empty(), "say who may call {path}");
        assert_only(gateway, &path, &allowed).await;
        granted.extend(allowed.into_iter().map(|role| (path.clone(), role)));
        walked.insert(path);
    }
    for channel in internal {
        for path in paths(channel, Some(Service)).await {
            assert_only(channel, &path, &[Service]).await;
            walked.insert(path);
        }
        for path in REFLECTION.into_iter().chain(["/worldkeep.internal.v1.Future/Call"]) {
            assert_only(channel, path, &[Service]).await;
        }
    }
    for channel in &channels {
        assert_eq!(call(channel, &format!("/{HEALTH}/Check"), None).await.code(), Code::Ok);
    }
    let pool = DescriptorPool::decode(INTERNAL_DESCRIPTORS).unwrap();
    let methods = pool.services().flat_map(|service| service.methods().collect::<Vec<_>>());
    let defined = methods.map(|method| format!("/{}/{}", method.parent_service().full_name(), method.name()));
    assert_eq!(walked, defined.collect());

    // The right roles get as far as their empty requests allow. One that is kept waiting was let in.
    let attempts = granted.iter().map(async |(path, role)| {
        if let Ok(status) = timeout(Duration::from_secs(2), call(gateway, path, Some(*role))).await {
            let is_shut_out = matches!(status.code(), Code::Unauthenticated | Code::Unimplemented);
            assert!(!is_shut_out && !status.message().contains("may call"), "{path} as {role:?}: {status:?}");
        }
    });
    join_all(attempts).await;
}
