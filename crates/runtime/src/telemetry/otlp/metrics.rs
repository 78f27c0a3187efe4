//! Metrics as OTLP has them, under the names that a scrape shows.

use std::time::Duration;

use opentelemetry_proto::{
    tonic::{
        collector::metrics::v1::ExportMetricsServiceRequest,
        metrics::v1::{self as otlp, metric::Data, number_data_point::Value},
        resource::v1::Resource,
    },
    transform::common::tonic::{Attributes, ResourceAttributesWithSchema},
};

use crate::telemetry::{
    health,
    instruments::{Metric, Reading},
};

const CUMULATIVE: i32 = otlp::AggregationTemporality::Cumulative as i32;

/// Both times are since the Unix epoch.
pub fn request(
    resource: &ResourceAttributesWithSchema,
    started: Duration,
    now: Duration,
) -> ExportMetricsServiceRequest {
    let convert = |metric: &Metric| otlp::Metric {
        name: metric.name.into(),
        description: metric.help.into(),
        data: Some(data((metric.read)(), started.as_nanos() as u64, now.as_nanos() as u64)),
        ..Default::default()
    };
    let scope =
        otlp::ScopeMetrics { metrics: health::metrics().map(convert).collect(), ..Default::default() };
    let metrics = otlp::ResourceMetrics {
        resource: Some(Resource { attributes: resource.attributes.0.clone(), ..Default::default() }),
        scope_metrics: vec![scope],
        ..Default::default()
    };
    ExportMetricsServiceRequest { resource_metrics: vec![metrics] }
}

fn data(reading: Reading, start_time_unix_nano: u64, time_unix_nano: u64) -> Data {
    let point = |value| otlp::NumberDataPoint {
        start_time_unix_nano,
        time_unix_nano,
        value: Some(Value::AsDouble(value)),
        ..Default::default()
    };
    let counter = |data_points| {
        Data::Sum(otlp::Sum { data_points, aggregation_temporality: CUMULATIVE, is_monotonic: true })
    };
    match reading {
        Reading::Counter(value) => counter(vec![point(value)]),
        Reading::Counters(label, counts) => {
            let labelled = |(value, count): (String, u64)| otlp::NumberDataPoint {
                attributes: Attributes::from([opentelemetry::KeyValue::new(label, value)]).0,
                ..point(count as f64)
            };
            counter(counts.into_iter().map(labelled).collect())
        }
        Reading::Gauge(value) => Data::Gauge(otlp::Gauge { data_points: vec![point(value)] }),
        Reading::Histogram { bounds, counts, sum } => {
            let point = otlp::HistogramDataPoint {
                start_time_unix_nano,
                time_unix_nano,
                count: counts.iter().sum(),
                sum: Some(sum),
                bucket_counts: counts,
                explicit_bounds: bounds,
                ..Default::default()
            };
            Data::Histogram(otlp::Histogram { data_points: vec![point], aggregation_temporality: CUMULATIVE })
        }
    }
}
