global:
  scrape_interval: 10s
  evaluation_interval: 10s

rule_files:
  - /etc/observability/alerts.yml

scrape_configs:
  - job_name: worldkeep
    scheme: https
    tls_config:
      ca_file: /keys/ca.pem
      server_name: worldkeep
    # Docker answers a service's name with the address of each of its containers.
    dns_sd_configs:
      - names: [gateway, persistence, power, shard]
        type: A
        port: 7409
        refresh_interval: 10s
    relabel_configs:
      - source_labels: [__meta_dns_name]
        target_label: service
