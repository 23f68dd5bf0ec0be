rule_files: [../../../../deploy/alerts.yml]
tests:
  - name: a healthy cluster raises nothing
    interval: 1m
    input_series:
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
      - {series: 'raftlist_queue_dead_letters{job="raftlist",instance="a",db="0",queue="jobs"}', values: 0+1x20}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="RaftlistNoLeader"}', value: 1}
          - {labels: '{alertname="RaftlistMemberDown"}', value: 1}
          - {labels: '{alertname="RaftlistScrapeFailing"}', value: 1}
          - {labels: '{alertname="RaftlistFrequentElections"}', value: 1}
          - {labels: '{alertname="RaftlistSlowSyncs"}', value: 1}
          - {labels: '{alertname="RaftlistMemberLagging"}', value: 1}
          - {labels: '{alertname="RaftlistMemoryNearLimit"}', value: 1}
          - {labels: '{alertname="RaftlistDeadLettersGrowing"}', value: 1}
