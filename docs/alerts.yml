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
        expr: increase(walhouse_dead_letters_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: Records were set aside, so ClickHouse is not an exact copy.
