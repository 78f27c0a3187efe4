# Takes OTLP from the services, and passes the traces to Jaeger. To use another backend, add its exporter.

receivers:
  otlp:
    protocols:
      grpc:
        endpoint: 0.0.0.0:4317
        tls:
          cert_file: /keys/cert.pem
          key_file: /keys/collector/key.pem

processors:
  memory_limiter:
    check_interval: 1s
    limit_mib: 400
  batch: {}

exporters:
  otlp/jaeger:
    endpoint: jaeger:4317
    tls:
      insecure: true
  nop: {}

service:
  pipelines:
    traces:
      receivers: [otlp]
      processors: [memory_limiter, batch]
      exporters: [otlp/jaeger]
    # Prometheus scrapes the same metrics from the services.
    metrics:
      receivers: [otlp]
      exporters: [nop]
