# Prometheus rules for routers and sidecars. Every router reports the cluster's own figures, so rules take the greatest.
groups:
  - name: neki
    rules:
      - alert: NekiShardNotServing
        expr: min by (shard) (neki_shard_serving) == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.shard }} has no primary that takes transactions"
          description: "Run neki status to see why."
      - alert: NekiServerRefused
        expr: max by (shard, server) (neki_server_role{role="refused"}) == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Routers refuse the server {{ $labels.server }} of {{ $labels.shard }}"
          description: "Run neki status to see why."
      - alert: NekiCommitInDoubt
        expr: max by (shard) (neki_commit_in_doubt_age_seconds) > 30
        labels: { severity: critical }
        annotations:
          summary: "A commit across shards has been in doubt on {{ $labels.shard }} for {{ $value | humanizeDuration }}"
          description: "It holds locks and holds up reads of its tables. A router ends it once it reaches all of its shards."
      - alert: NekiGateTimeouts
        expr: sum by (shard) (increase(neki_gate_timeouts_total[5m])) > 0
        labels: { severity: warning }
        annotations:
          summary: "Statements on {{ $labels.shard }} have failed while they waited for a commit across shards"
      - alert: NekiPoolTimeouts
        expr: max by (shard, server, pool) (increase(neki_pool_timeouts_total[5m])) > 0
        labels: { severity: warning }
        annotations:
          summary: "Statements have failed while they waited for a connection to {{ $labels.server }}"
          description: "Look for long transactions in __neki.clients, or raise client_connections."
      - alert: NekiSlotLag
        expr: max by (shard, slot) (neki_slot_lag_bytes) > 10e9
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "The slot {{ $labels.slot }} keeps {{ $value | humanize }}B of WAL on {{ $labels.shard }}"
          description: "The disk fills until its consumer catches up or the slot is dropped."
      - alert: NekiReplicaLag
        expr: max by (shard, server) (neki_replica_lag_seconds) > 60
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The replica {{ $labels.server }} is {{ $value | humanizeDuration }} behind"
      - alert: NekiWorkflowFailed
        expr: max(neki_workflow_stage{stage="failed"}) == 1 unless max(neki_workflow_stage{stage="failed"} offset 1d) == 1
        labels: { severity: warning }
        annotations:
          summary: "The latest workflow has failed"
          description: "__neki.workflows has its error."
      - alert: NekiWorkflowLag
        expr: max(neki_workflow_lag_seconds) > 300
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "The workflow does not keep up with the writes, and so cannot switch"
      - alert: NekiRestorePointOld
        expr: max(neki_restore_point_age_seconds) > 3 * 3600
        labels: { severity: warning }
        annotations:
          summary: "The newest restore point is {{ $value | humanizeDuration }} old"
          description: "A restore would lose all that is newer. The routers' logs say why no point was made."
      - alert: NekiHeavySpill
        expr: rate(neki_spill_bytes_total[10m]) > 50e6
        for: 30m
        labels: { severity: info }
        annotations:
          summary: "The router {{ $labels.instance }} keeps writing rows to disk"
          description: "Look for the statements in __neki.statements, or give it a larger heap."
      - alert: NekiEtcdUnreachable
        expr: neki_etcd_reachable == 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "The router {{ $labels.instance }} cannot reach etcd"
