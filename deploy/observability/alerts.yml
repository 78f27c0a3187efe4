# Prometheus rules for Worldkeep. docs/telemetry.md says what to do about each alert.
groups:
  - name: worldkeep
    rules:
      - alert: WorldkeepDown
        expr: up{job=~".*worldkeep.*"} == 0
        for: 2m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} does not answer scrapes"}
      - alert: WorldkeepNotReady
        expr: worldkeep_ready == 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} is not ready"}
      - alert: WorldkeepMapUnserved
        expr: max(worldkeep_gateway_unserved_maps) > 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "A map has no shard"}
      - alert: WorldkeepShardUnreachable
        expr: worldkeep_gateway_unreachable_shards > 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "Gateway {{ $labels.instance }} cannot reach a shard"}
      - alert: WorldkeepActionsSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(worldkeep_gateway_action_seconds_bucket[5m]))) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "One action in 100 takes over 250 ms"}
      - alert: WorldkeepActionsFailing
        expr: >-
          sum(rate(worldkeep_gateway_failures_total{code=~"Unavailable|Internal|DataLoss"}[5m]))
          / sum(rate(worldkeep_gateway_action_seconds_count[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "Over 1% of actions fail"}
      - alert: WorldkeepOverloaded
        expr: rate(worldkeep_gateway_overloads_total[5m]) + rate(worldkeep_calls_shed_total[5m]) > 1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "Gateway {{ $labels.instance }} turns requests away"}
      - alert: WorldkeepCommitsSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(worldkeep_persistence_commit_seconds_bucket[5m]))) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "One commit in 100 takes over 100 ms"}
      - alert: WorldkeepCommitsStalled
        expr: worldkeep_shard_waiting_batches > 0 and rate(worldkeep_shard_commit_seconds_count[2m]) == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "Shard {{ $labels.instance }} cannot commit"}
      - alert: WorldkeepLeasesExpiring
        expr: sum(increase(worldkeep_persistence_leases_revoked_total{cause="expired"}[15m])) > 2
        labels: {severity: warning}
        annotations: {summary: "Shards keep losing their leases"}
      - alert: WorldkeepDatabaseLostCommits
        expr: sum(increase(worldkeep_persistence_leases_revoked_total{cause="rollback"}[15m])) > 0
        labels: {severity: critical}
        annotations: {summary: "The database has gone back in time"}
      - alert: WorldkeepStarvedOfCpu
        expr: rate(worldkeep_task_delay_seconds_sum[5m]) / rate(worldkeep_task_delay_seconds_count[5m]) > 0.025
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Tasks of {{ $labels.instance }} wait over 25 ms for a thread"}
      - alert: WorldkeepHistoryBehind
        expr: min(worldkeep_persistence_history_backlog) > 4096
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "The history index is falling behind"}
