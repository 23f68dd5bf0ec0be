rule_files: [../../../../deploy/alerts.yml]
tests:
  - name: a healthy cluster raises nothing
    interval: 1m
    input_series:
      - {series: 'raftlist_ready{job="raftlist",instance="a"}', values: 1+0x20}
      - {series: 'raftlist_ready{job="raftlist",instance="b"}', values: 0+0x20}
      - {series: 'raftlist_has_leader{job="raftlist",instance="a"}', values: 1+0x20}
      - {series: 'raftlist_member_up{job="raftlist",instance="a",member="b"}', values: 1+0x20}
      - {series: 'up{job="raftlist",instance="a"}', values: 1+0x20}
      - {series: 'raftlist_leader_changes_total{job="raftlist",instance="a"}', values: 9+0x20}
      - {series: 'raftlist_sync_duration_seconds_bucket{job="raftlist",instance="a",le="0.064"}', values: 0+60x20}
      - {series: 'raftlist_sync_duration_seconds_bucket{job="raftlist",instance="a",le="0.256"}', values: 0+60x20}
      - {series: 'raftlist_sync_duration_seconds_bucket{job="raftlist",instance="a",le="+Inf"}', values: 0+60x20}
      - {series: 'raftlist_member_lag_entries{job="raftlist",instance="a",member="b"}', values: 3+0x20}
      - {series: 'raftlist_memory_used_bytes{job="raftlist",instance="a"}', values: 50+0x20}
      - {series: 'raftlist_memory_limit_bytes{job="raftlist",instance="a"}', values: 100+0x20}
      - {series: 'raftlist_disk_used_bytes{job="raftlist",instance="a"}', values: 50+0x20}
      - {series: 'raftlist_disk_limit_bytes{job="raftlist",instance="a"}', values: 100+0x20}
      - {series: 'raftlist_queue_dead_letters{job="raftlist",instance="a",db="0",queue="jobs"}', values: 7+0x20}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 20m, exp_samples: []}

  - name: each fault raises its alert
    interval: 1m
    input_series:
      - {series: 'raftlist_has_leader{job="raftlist",instance="a"}', values: 0+0x20}
      - {series: 'raftlist_member_up{job="raftlist",instance="a",member="b"}', values: 0+0x20}
      - {series: 'up{job="raftlist",instance="a"}', values: 0+0x20}
      - {series: 'raftlist_leader_changes_total{job="raftlist",instance="a"}', values: 0+1x20}
      - {series: 'raftlist_sync_duration_seconds_bucket{job="raftlist",instance="a",le="0.064"}', values: 0+30x20}
      - {series: 'raftlist_sync_duration_seconds_bucket{job="raftlist",instance="a",le="0.256"}', values: 0+60x20}
      - {series: 'raftlist_sync_duration_seconds_bucket{job="raftlist",instance="a",le="+Inf"}', values: 0+60x20}
      - {series: 'raftlist_member_lag_entries{job="raftlist",instance="a",member="b"}', values: 5000+0x20}
      - {series: 'raftlist_memory_used_bytes{job="raftlist",instance="a"}', values: 90+0x20}
      - {series: 'raftlist_memory_limit_bytes{job="raftlist",instance="a"}', values: 100+0x20}
      - {series: 'raftlist_disk_used_bytes{job="raftlist",instance="a"}', values: 90+0x20}
      - {series: 'raftlist_disk_limit_bytes{job="raftlist",instance="a"}', values: 100+0x20}
      - {series: 'raftlist_queue_dead_letters{job="raftlist",instance="a",db="0",queue="jobs"}', values: 0+1x20}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="RaftlistDown"}', value: 1}
          - {labels: '{alertname="RaftlistNoLeader"}', value: 1}
          - {labels: '{alertname="RaftlistMemberDown"}', value: 1}
          - {labels: '{alertname="RaftlistScrapeFailing"}', value: 1}
          - {labels: '{alertname="RaftlistFrequentElections"}', value: 1}
          - {labels: '{alertname="RaftlistSlowSyncs"}', value: 1}
          - {labels: '{alertname="RaftlistMemberLagging"}', value: 1}
          - {labels: '{alertname="RaftlistMemoryNearLimit"}', value: 1}
          - {labels: '{alertname="RaftlistDiskNearLimit"}', value: 1}
          - {labels: '{alertname="RaftlistDeadLettersGrowing"}', value: 1}

  - name: the death of every node is critical
    interval: 1m
    input_series:
      - {series: 'up{job="raftlist",instance="a"}', values: 1 1 0+0x5}
      - {series: 'raftlist_ready{job="raftlist",instance="a"}', values: 1 1 stale}
      - {series: 'raftlist_has_leader{job="raftlist",instance="a"}', values: 1 1 stale}
    promql_expr_test:
      - {expr: 'ALERTS{severity="critical"}', eval_time: 1m, exp_samples: []}
      - expr: count by (alertname, job) (ALERTS{severity="critical", alertstate="firing"})
        eval_time: 3m
        exp_samples: [{labels: '{alertname="RaftlistDown", job="raftlist"}', value: 1}]

  - name: so is the loss of every target
    interval: 1m
    input_series:
      - {series: 'up{job="raftlist",instance="a"}', values: 1 1 stale}
      - {series: 'raftlist_ready{job="raftlist",instance="a"}', values: 1 1 stale}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{severity="critical", alertstate="firing"})
        eval_time: 3m
        exp_samples: [{labels: '{alertname="RaftlistDown"}', value: 1}]

  - name: a queue that appears with its dead letter raises the alert for a while, and old dead letters never do
    interval: 1m
    input_series:
      - {series: 'raftlist_ready{job="raftlist",instance="a"}', values: 1+0x60}
      - {series: 'raftlist_queue_dead_letters{job="raftlist",instance="a",db="0",queue="old"}', values: 7+0x60}
      - {series: 'raftlist_queue_dead_letters{job="raftlist",instance="a",db="0",queue="shallow"}', values: _x20 1+0x40}
      - {series: 'raftlist_queue_dead_letters{job="raftlist",instance="a",db="0",queue="sound"}', values: _x20 0+0x40}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 5m, exp_samples: []}
      - expr: count by (alertname, queue) (ALERTS{alertstate="firing"})
        eval_time: 21m
        exp_samples: [{labels: '{alertname="RaftlistDeadLettersGrowing", queue="shallow"}', value: 1}]
      - {expr: ALERTS, eval_time: 40m, exp_samples: []}

  - name: an old job raises the alert until it is taken, unless its queue is paused
    interval: 1m
    input_series:
      - {series: 'raftlist_ready{job="raftlist",instance="a"}', values: 1+0x40}
      - {series: 'raftlist_queue_oldest_age_seconds{job="raftlist",instance="a",db="0",queue="stuck"}', values: 0+60x30 0+0x10}
      - {series: 'raftlist_queue_oldest_age_seconds{job="raftlist",instance="b",db="0",queue="stuck"}', values: 0+60x30 0+0x10}
      - {series: 'raftlist_queue_paused{job="raftlist",instance="a",db="0",queue="stuck"}', values: 0+0x40}
      - {series: 'raftlist_queue_oldest_age_seconds{job="raftlist",instance="a",db="0",queue="paused"}', values: 0+60x40}
      - {series: 'raftlist_queue_paused{job="raftlist",instance="a",db="0",queue="paused"}', values: 1+0x40}
      - {series: 'raftlist_queue_oldest_age_seconds{job="raftlist",instance="a",db="0",queue="busy"}', values: 300+0x40}
    alert_rule_test:
      - {alertname: RaftlistQueueStuck, eval_time: 20m, exp_alerts: []}
      - alertname: RaftlistQueueStuck
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, job: raftlist, db: "0", queue: stuck}
            exp_annotations: {summary: "A job has waited in stuck for 25m 0s. Its workers are down, or too few."}
      - {alertname: RaftlistQueueStuck, eval_time: 35m, exp_alerts: []}

  - name: an upgrade may take a day
    interval: 4m
    input_series:
      - {series: 'raftlist_ready{job="raftlist",instance="a"}', values: 1+0x400}
      - {series: 'raftlist_supported_version{job="raftlist",instance="a"}', values: 2+0x400}
      - {series: 'raftlist_cluster_version{job="raftlist",instance="a"}', values: 1+0x370 2+0x30}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 23h, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 24h20m
        exp_samples: [{labels: '{alertname="RaftlistUpgradeUnfinished"}', value: 1}]
      - {expr: ALERTS, eval_time: 26h, exp_samples: []}
