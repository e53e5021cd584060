# Prometheus alert rules for Walhouse. Set the job name, and the limits that suit your disk and your readers.
groups:
  - name: walhouse
    rules:
      - alert: WalhouseDown
        expr: up{job="walhouse"} == 0 or absent(up{job="walhouse"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Walhouse is down, and its slot keeps WAL. The end of its log gives the cause and the fix.
      - alert: WalhouseHeldUp
        # An instance that stands by for the slot is not ready, so one that is ready is enough.
        expr: max by (job, source) (walhouse_ready) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.source }} waits for a server. `walhouse status` says which."
      - alert: WalhouseTableHeld
        expr: walhouse_held_since_timestamp_seconds > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.table }} is held. `walhouse status` gives the cause and the fix."
      - alert: WalhouseMapperRefused
        expr: walhouse_mapper_refused == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The changed mapper is not in force, and may stop the next start. `walhouse status` says why.
      - alert: WalhouseTableLeft
        expr: delta(walhouse_left_tables[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "A table of {{ $labels.source }} is no longer replicated. `walhouse status` names it."
      - alert: WalhouseBehind
        expr: walhouse_lag_seconds > 120
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.source }} is {{ $value | humanizeDuration }} behind Postgres."
      - alert: WalhouseSlotGrowing
        expr: walhouse_retained_wal_bytes > 10 * 1024 * 1024 * 1024
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The slot of {{ $labels.source }} keeps {{ $value | humanize1024 }}B of WAL."
      - alert: WalhouseBackfillFailed
        expr: delta(walhouse_backfill_jobs{status="failed"}[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: A backfill failed. `walhouse backfill --list` says why.
      - alert: WalhouseDeadLetters
        expr: walhouse_stored_dead_letters > 0
        labels: {severity: warning}
        annotations:
          summary: Records were set aside, so ClickHouse is not an exact copy. `walhouse status` says how to get them back.
