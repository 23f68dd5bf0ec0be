# Prometheus alert rules. They expect one job, named raftlist, that scrapes every node of a cluster.
groups:
  - name: raftlist
    rules:
      # The other rules need a node's metrics, and a dead node has none.
      - alert: RaftlistDown
        expr: absent(raftlist_ready{job="raftlist"} == 1)
        for: 1m
        labels: {severity: critical, job: raftlist}
        annotations:
          summary: No node is ready, or none can be scraped. `raftlist status` and the nodes' logs say why.

      - alert: RaftlistNoLeader
        expr: max by (job) (raftlist_has_leader) == 0
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: No node has a leader, so commands fail. Start or reconnect most of the members.

      - alert: RaftlistMemberDown
        expr: min by (job, member) (raftlist_member_up) == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.member }} does not answer another member. `raftlist status` says why."

      - alert: RaftlistScrapeFailing
        expr: up{job="raftlist"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped. It is down, or the password is wrong."

      - alert: RaftlistFrequentElections
        expr: max by (job) (increase(raftlist_leader_changes_total[15m])) > 5
        labels: {severity: warning}
        annotations:
          summary: The leader keeps changing. Look for packet loss, a slow disk or a starved CPU.

      - alert: RaftlistSlowSyncs
        expr: histogram_quantile(0.99, rate(raftlist_sync_duration_seconds_bucket[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The slowest 1% of syncs on {{ $labels.instance }} take over {{ $value | humanizeDuration }}. Check its disk."

      - alert: RaftlistMemberLagging
        expr: max by (job, member) (raftlist_member_lag_entries) > 1000
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.member }} is {{ $value }} entries behind. Check its disk and network."

      - alert: RaftlistMemoryNearLimit
        expr: max by (job) (raftlist_memory_used_bytes / raftlist_memory_limit_bytes) > 0.85
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Data takes {{ $value | humanizePercentage }} of maxmemory, past which pushes are refused. Drain queues or raise it."

      - alert: RaftlistDiskNearLimit
        expr: max by (job) (raftlist_disk_used_bytes / raftlist_disk_limit_bytes) > 0.85
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The backlog takes {{ $value | humanizePercentage }} of maxdisk, past which pushes to long lists and streams are refused. Drain queues or enlarge the disks."

      - alert: RaftlistUpgradeUnfinished
        expr: max by (job) (raftlist_supported_version) > max by (job) (raftlist_cluster_version)
        for: 1d
        labels: {severity: warning}
        annotations:
          summary: Some members still run an older release, or are down. `raftlist status` names them.

      # The length, unlike a counter, does not jump when a node replays its log. A shallow queue may get its series
      # only with a dead letter, so a new series counts too, unless the whole cluster's are new.
      - alert: RaftlistDeadLettersGrowing
        expr: |
          delta((max by (job, db, queue) (raftlist_queue_dead_letters))[15m:1m]) > 0
          or (
            max by (job, db, queue) (raftlist_queue_dead_letters) > 0
            unless on (job, db, queue) raftlist_queue_dead_letters offset 15m
            and on (job) raftlist_ready offset 15m == 1
          )
        labels: {severity: warning}
        annotations:
          summary: "Jobs from {{ $labels.queue }} keep failing. Read its dead-letter list."

      # A queue that somebody paused is old on purpose. To leave out lists that are not queues, add queue!~"log:.*" or the like.
      - alert: RaftlistQueueStuck
        expr: |
          max by (job, db, queue) (raftlist_queue_oldest_age_seconds) > 900
          unless max by (job, db, queue) (raftlist_queue_paused) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A job has waited in {{ $labels.queue }} for {{ $value | humanizeDuration }}. Its workers are down, or too few."
