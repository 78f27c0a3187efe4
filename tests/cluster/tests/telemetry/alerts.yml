# For `promtool test rules`.
rule_files: [../../../../deploy/observability/alerts.yml]
tests:
  - name: a shard that is always busy is sound, and one that commits nothing is not
    input_series:
      - {series: 'worldkeep_shard_waiting_batches{instance="busy"}', values: 1x10}
      - {series: 'worldkeep_shard_commit_seconds_count{instance="busy"}', values: 0+600x10}
      - {series: 'worldkeep_shard_waiting_batches{instance="stuck"}', values: 1x10}
      - {series: 'worldkeep_shard_commit_seconds_count{instance="stuck"}', values: 600x10}
    alert_rule_test:
      - eval_time: 5m
        alertname: WorldkeepCommitsStalled
        exp_alerts:
          - exp_labels: {severity: critical, instance: stuck}
            exp_annotations: {summary: Shard stuck cannot commit}

  - name: slow actions alert only once they have lasted
    input_series:
      - {series: 'worldkeep_gateway_action_seconds_bucket{le="0.25"}', values: 0+95x20}
      - {series: 'worldkeep_gateway_action_seconds_bucket{le="0.5"}', values: 0+100x20}
      - {series: 'worldkeep_gateway_action_seconds_bucket{le="+Inf"}', values: 0+100x20}
    alert_rule_test:
      - {eval_time: 5m, alertname: WorldkeepActionsSlow, exp_alerts: []}
      - eval_time: 15m
        alertname: WorldkeepActionsSlow
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: One action in 100 takes over 250 ms}

  - name: shards that leave and clients' own mistakes wake nobody, and one rollback does
    input_series:
      - {series: 'worldkeep_persistence_leases_revoked_total{cause="left"}', values: 0+5x10}
      - {series: 'worldkeep_persistence_leases_revoked_total{cause="expired"}', values: 0x10}
      - {series: 'worldkeep_persistence_leases_revoked_total{cause="rollback"}', values: 0x5 1x4}
      - {series: 'worldkeep_gateway_failures_total{code="NotFound"}', values: 0+50x10}
      - {series: 'worldkeep_gateway_failures_total{code="Unavailable"}', values: 0x10}
      - {series: worldkeep_gateway_action_seconds_count, values: 0+100x10}
    alert_rule_test:
      - {eval_time: 10m, alertname: WorldkeepLeasesExpiring, exp_alerts: []}
      - {eval_time: 10m, alertname: WorldkeepActionsFailing, exp_alerts: []}
      - eval_time: 10m
        alertname: WorldkeepDatabaseLostCommits
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: The database has gone back in time}
