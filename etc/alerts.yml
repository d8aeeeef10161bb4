# Alert rules for the metrics of "sfit metrics". Add this file to rule_files in prometheus.yml.
groups:
  - name: sfit
    rules:
      - alert: SfitMetricsStale
        expr: time() - sfit_metrics_timestamp_seconds > 600 or absent(sfit_metrics_timestamp_seconds)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: '"sfit metrics" has not run lately, so the other alerts of sfit cannot fire'

      - alert: SfitPartDown
        expr: sfit_up == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: 'The part "{{ $labels.part }}" does not work. Run "sfit doctor" on the controller'

      - alert: SfitBacklog
        expr: sfit_backlog_age_seconds > 600
        labels: {severity: warning}
        annotations:
          summary: Reports have waited in the controller's journal for over 10 minutes

      - alert: SfitRecordsMissing
        expr: sfit_recent_unrecorded_jobs >= 5 and sfit_recent_unrecorded_jobs > 0.05 * sfit_recent_jobs
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: 'Over 5% of the jobs in partition {{ $labels.partition }} get no record'

      # sfit has already waited before it names a node, so this rule does not.
      - alert: SfitNodeNotRecording
        expr: sfit_node_fault{fault=~"silent|not_recording"}
        labels: {severity: warning}
        annotations:
          summary: 'Node {{ $labels.node }} is {{ $labels.fault }}. Run "sfit doctor" there'

      # Only on a cluster that has lent memory in the last week.
      - alert: SfitNodesNotLending
        expr: >-
          sfit_nodes{state="not_lending"} > 0
          and ignoring (state) max_over_time(sfit_lent_memory_bytes[7d]) > 0
        for: 15m
        labels: {severity: info}
        annotations:
          summary: '{{ $value }} node(s) cannot lend memory, so no job in their partitions is lowered'

      - alert: SfitManyEvictions
        expr: sfit_recent_evicted_jobs >= 5 and sfit_recent_evicted_jobs > 0.05 * sfit_recent_lowered_jobs
        labels: {severity: warning}
        annotations:
          summary: 'Over 5% of the lowered jobs in partition {{ $labels.partition }} were evicted'
