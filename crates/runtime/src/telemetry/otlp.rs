//! Sends spans and metrics to a collector, by OTLP over gRPC. What it does not take is dropped, never retried.

mod metrics;

use std::{sync::Mutex, time::Duration};

use opentelemetry::{Context, KeyValue};
use opentelemetry_proto::{
    tonic::collector::{
        metrics::v1::metrics_service_client::MetricsServiceClient,
        trace::v1::{ExportTraceServiceRequest, trace_service_client::TraceServiceClient},
    },
    transform::{
        common::tonic::ResourceAttributesWithSchema, trace::tonic::group_spans_by_resource_and_scope,
    },
};
use opentelemetry_sdk::{
    Resource,
    error::OTelSdkResult,
    trace::{Span, SpanData, SpanProcessor},
};
use tokio::{sync::oneshot, time::timeout};
use tonic::{
    Code, Status,
    transport::{Certificate, Channel, ClientTlsConfig, Endpoint},
};

use super::{health, metrics::process::SPANS_DROPPED, spans::TARGET};
use crate::{
    KEEP_ALIVE_INTERVAL, KEEP_ALIVE_TIMEOUT, Live, Platform,
    peers::{Outage, within},
    tls::{self, Authority},
};

/// Also keeps one export below the 4 MiB that collectors accept.
const MAX_QUEUED_SPANS: usize = 4096;
const ROUND: Duration = Duration::from_secs(1);
const ROUNDS_PER_METRICS: u64 = 10;
const TIMEOUT: Duration = Duration::from_secs(5);

static QUEUE: Mutex<Vec<SpanData>> = Mutex::new(Vec::new());

fn with_queue<T>(work: impl FnOnce(&mut Vec<SpanData>) -> T) -> T {
    work(&mut QUEUE.lock().expect("a panic ends the process"))
}

/// Where spans go when they end.
#[derive(Debug)]
pub struct Queue;

impl SpanProcessor for Queue {
    fn on_start(&self, _: &mut Span, _: &Context) {}

    fn on_end(&self, mut span: SpanData) {
        let is_ours = |each: &KeyValue| each.key.as_str() == "target" && each.value.as_str() == TARGET;
        let Some(target) = span.attributes.iter().position(is_ours) else { return };
        span.attributes.remove(target);
        with_queue(
            |queue| if queue.len() < MAX_QUEUED_SPANS { queue.push(span) } else { SPANS_DROPPED.add(1) },
        );
    }

    fn force_flush(&self) -> OTelSdkResult {
        Ok(())
    }

    fn shutdown_with_timeout(&self, _: Duration) -> OTelSdkResult {
        Ok(())
    }
}

pub struct Collector(Channel);

impl Collector {
    /// Connects on first use, and again after a failure. Errors never repeat the URL, which may hold a secret.
    /// `authority` is trusted beside the system's roots.
    pub fn at(url: &str, authority: Option<&Authority>) -> Result<Self, String> {
        let is_sound = |endpoint: &Endpoint| {
            let uri = endpoint.uri();
            matches!(uri.scheme_str(), Some("http" | "https"))
                && uri.authority().is_some_and(|place| !place.as_str().contains('@'))
                && uri.path() == "/"
        };
        let mut endpoint = (Endpoint::from_shared(url.to_owned()).ok().filter(is_sound))
            .ok_or("write http://HOST:PORT or https://HOST:PORT, with the collector's port for gRPC")?;
        if endpoint.uri().scheme_str() == Some("https") {
            let roots = tls::outside_roots_pem(authority);
            if roots.is_empty() {
                return Err("the system has no root certificates, and there is no --tls-ca".into());
            }
            let config = ClientTlsConfig::new().ca_certificate(Certificate::from_pem(roots));
            endpoint = endpoint.tls_config(config).map_err(|error| format!("cannot use TLS: {error:?}"))?;
        }
        let endpoint = endpoint
            .connect_timeout(TIMEOUT)
            .http2_keep_alive_interval(KEEP_ALIVE_INTERVAL)
            .keep_alive_timeout(KEEP_ALIVE_TIMEOUT);
        Ok(Self(endpoint.connect_lazy()))
    }

    /// Exports until `stop` is dropped, and then once more.
    pub(super) async fn export(self, mut stop: oneshot::Receiver<()>) {
        let (resource, started) = (resource(), Live.since_unix_epoch());
        let (mut of_spans, mut of_metrics) = (Outage::default(), Outage::default());
        for round in 0u64.. {
            let is_last = timeout(ROUND, &mut stop).await.is_ok();
            let spans = with_queue(std::mem::take);
            if !spans.is_empty() {
                note(&mut of_spans, "export traces", self.send_spans(spans, &resource).await);
            }
            if is_last || round.is_multiple_of(ROUNDS_PER_METRICS) {
                let request = metrics::request(&resource, started, Live.since_unix_epoch());
                match within(TIMEOUT, MetricsServiceClient::new(self.0.clone()).export(request)).await {
                    // A trace viewer takes no metrics, and that is no fault.
                    Err(status) if status.code() == Code::Unimplemented => {}
                    sent => note(&mut of_metrics, "export metrics", sent.map(drop)),
                }
            }
            if is_last {
                return;
            }
        }
    }

    async fn send_spans(
        &self,
        spans: Vec<SpanData>,
        resource: &ResourceAttributesWithSchema,
    ) -> Result<(), Status> {
        let count = spans.len() as u64;
        let request =
            ExportTraceServiceRequest { resource_spans: group_spans_by_resource_and_scope(spans, resource) };
        let sent = within(TIMEOUT, TraceServiceClient::new(self.0.clone()).export(request)).await;
        sent.map(drop).inspect_err(|_| SPANS_DROPPED.add(count))
    }
}

fn note(outage: &mut Outage, what: &str, sent: Result<(), Status>) {
    match sent {
        Ok(()) => outage.ended(what),
        Err(status) => outage.failed(what, &status),
    }
}

/// The builder adds `OTEL_RESOURCE_ATTRIBUTES`.
fn resource() -> ResourceAttributesWithSchema {
    let resource = Resource::builder()
        .with_service_name(health::name())
        .with_attribute(KeyValue::new("service.version", env!("CARGO_PKG_VERSION")))
        .with_attribute(KeyValue::new("service.instance.id", format!("{:016x}", Live.random())))
        .build();
    (&resource).into()
}
