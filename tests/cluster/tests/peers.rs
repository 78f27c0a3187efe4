//! Connections between services.

use tokio::{io::AsyncReadExt, net::TcpListener};
use worldkeep_api::internal::{GetRoutesRequest, persistence_service_client::PersistenceServiceClient};
use worldkeep_cluster_tests::patiently;
use worldkeep_runtime::{Live, Platform};

/// HTTP/2's preface, and the first byte of a frame.
const OPENING_BYTES: usize = 25;

#[tokio::test]
async fn a_connection_to_a_silent_peer_is_given_up_even_with_no_call_on_it() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let mut client = PersistenceServiceClient::new(Live.connect(&listener.local_addr().unwrap().to_string()));
    for _ in 0..2 {
        let accepting = async {
            let (mut stream, _) = listener.accept().await.unwrap();
            stream.read_exact(&mut [0; OPENING_BYTES]).await.unwrap();
            stream
        };
        let calling = async { while client.get_routes(GetRoutesRequest::default()).await.is_err() {} };
        let mut stream = tokio::select! {
            stream = patiently("a connection", accepting) => stream,
            () = calling => panic!("a silent peer answered"),
        };
        // A reset is an end too.
        let _ = patiently("the connection to end", stream.read_to_end(&mut Vec::new())).await;
    }
}
