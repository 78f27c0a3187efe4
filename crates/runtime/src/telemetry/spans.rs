//! The spans of traced actions.
//!
//! An action has no task of its own: it lies in queues, and shares messages and commits with others. So a
//! span is a value that lies beside it and ends when it is dropped, and its context travels in the messages.

use std::{fmt::Display, future::poll_fn, pin::pin};

use bytes::Bytes;
use opentelemetry::{
    Context, SpanId, TraceFlags, TraceId, Value,
    trace::{SpanContext, Status, TraceContextExt, TraceState, TracerProvider},
};
use opentelemetry_sdk::trace::{Sampler, SdkTracerProvider};
use tracing::Subscriber;
use tracing_opentelemetry::OpenTelemetrySpanExt;
use tracing_subscriber::{Layer, registry::LookupSpan};

use super::{otlp, sampling};

/// The target of these spans. Those of libraries are not exported.
pub const TARGET: &str = "worldkeep_spans";

pub fn layer<S: Subscriber + for<'a> LookupSpan<'a>>() -> impl Layer<S> {
    let provider =
        SdkTracerProvider::builder().with_sampler(Sampler::AlwaysOn).with_span_processor(otlp::Queue).build();
    tracing_opentelemetry::layer()
        .with_tracer(provider.tracer("worldkeep"))
        .with_context_activation(false)
        .with_tracked_inactivity(false)
        .with_location(false)
        .with_threads(false)
        .with_target(true)
}

/// Names a span of a sampled trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TraceContext {
    pub(crate) trace: u128,
    pub(crate) span: u64,
}

impl TraceContext {
    pub(super) fn new(trace: u128, span: u64) -> Option<Self> {
        (trace != 0 && span != 0).then_some(Self { trace, span })
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let (trace, span) = bytes.split_first_chunk()?;
        Self::new(u128::from_be_bytes(*trace), u64::from_be_bytes(span.try_into().ok()?))
    }

    fn encode(self) -> Bytes {
        [&self.trace.to_be_bytes()[..], &self.span.to_be_bytes()].concat().into()
    }

    /// The span that the running code works for.
    pub(crate) fn current() -> Option<Self> {
        Context::map_current(Self::of)
    }

    fn of(context: &Context) -> Option<Self> {
        let span = context.span();
        let (trace, span) = (span.span_context().trace_id(), span.span_context().span_id());
        Self::new(u128::from_be_bytes(trace.to_bytes()), u64::from_be_bytes(span.to_bytes()))
    }

    fn span_context(self) -> SpanContext {
        let trace = TraceId::from_bytes(self.trace.to_be_bytes());
        let span = SpanId::from_bytes(self.span.to_be_bytes());
        SpanContext::new(trace, span, TraceFlags::SAMPLED, true, TraceState::default())
    }

    fn context(self) -> Context {
        Context::new().with_remote_span_context(self.span_context())
    }
}

/// Runs `future` so that what it logs has the ids of `trace`.
pub async fn within<T>(trace: Option<TraceContext>, future: impl Future<Output = T>) -> T {
    let mut future = pin!(future);
    poll_fn(|task| {
        let _current = trace.map(|trace| trace.context().attach());
        future.as_mut().poll(task)
    })
    .await
}

pub struct Span(tracing::Span);

impl Span {
    fn new(name: &'static str, kind: &'static str, parent: Context) -> Self {
        let span =
            tracing::info_span!(target: TARGET, parent: None, "span", otel.name = name, otel.kind = kind);
        let _ = span.set_parent(parent);
        Self(span)
    }

    /// A service's first span for an action. With no `parent`, it starts a trace.
    pub fn start(name: &'static str, parent: Option<TraceContext>) -> Self {
        Self::new(name, "server", parent.map(TraceContext::context).unwrap_or_default())
    }

    /// Goes on with the trace that a message names, if it names one and this process has a collector.
    pub fn resume(name: &'static str, parent: &[u8]) -> Option<Self> {
        let parent = TraceContext::decode(parent).filter(|_| sampling::is_on())?;
        Some(Self::start(name, Some(parent)))
    }

    pub fn child(&self, name: &'static str) -> Self {
        Self::new(name, "internal", self.0.context())
    }

    fn context(&self) -> Option<TraceContext> {
        TraceContext::of(&self.0.context())
    }

    /// What a message carries, for the next service to [`resume`](Self::resume).
    pub fn encode(&self) -> Bytes {
        self.context().map(TraceContext::encode).unwrap_or_default()
    }

    pub fn note(&self, key: &'static str, value: impl Into<Value>) {
        self.0.set_attribute(key, value);
    }

    pub fn fail(&self, cause: impl Display) {
        self.0.set_status(Status::error(cause.to_string()));
    }

    /// Runs `work` so that what it logs has this span's ids.
    pub fn scope<T>(&self, work: impl FnOnce() -> T) -> T {
        let _current = self.0.context().attach();
        work()
    }
}

/// Work that several traces share, with a span in each. Mostly there are none, and it costs nothing.
pub struct Spans(Vec<Span>);

impl Spans {
    /// The first span links to all the others, and each of those to the first.
    pub fn resume(name: &'static str, parents: &[Bytes]) -> Self {
        let spans: Vec<Span> = parents.iter().filter_map(|parent| Span::resume(name, parent)).collect();
        for (from, to) in spans.iter().skip(1).flat_map(|other| [(&spans[0], other), (other, &spans[0])]) {
            if let Some(to) = to.context() {
                from.0.add_link(to.span_context());
            }
        }
        Self(spans)
    }

    pub fn child(&self, name: &'static str) -> Self {
        Self(self.0.iter().map(|span| span.child(name)).collect())
    }

    pub fn first(&self) -> Option<TraceContext> {
        self.0.first()?.context()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Span> {
        self.0.iter()
    }
}
