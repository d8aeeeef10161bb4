# For "promtool test rules". Each rule fires for one series, and stays quiet for a near miss.
rule_files: [/usr/share/sfit/alerts.yml]
evaluation_interval: 1m
tests:
  - name: faults
    interval: 1m
    input_series:
      - {series: 'sfit_metrics_timestamp_seconds{instance="a"}', values: 0x30}
      - {series: 'sfit_metrics_timestamp_seconds{instance="b"}', values: 0+60x30}
      - {series: 'sfit_up{part="slurmdbd"}', values: 0x30}
      - {series: 'sfit_up{part="plugin"}', values: 1x16 0x14}
      - {series: 'sfit_backlog_age_seconds{instance="a"}', values: 0+60x30}
      - {series: 'sfit_backlog_age_seconds{instance="b"}', values: 20x30}
      - {series: 'sfit_recent_jobs{partition="a"}', values: 100x30}
      - {series: 'sfit_recent_jobs{partition="b"}', values: 1000x30}
      - {series: 'sfit_recent_jobs{partition="c"}', values: 1x30}
      - {series: 'sfit_recent_unrecorded_jobs{partition="a"}', values: 6x30}
      - {series: 'sfit_recent_unrecorded_jobs{partition="b"}', values: 6x30}
      - {series: 'sfit_recent_unrecorded_jobs{partition="c"}', values: 1x30}
      - {series: 'sfit_node_fault{node="n1",fault="silent"}', values: _x20 1x10}
      - {series: 'sfit_node_fault{node="n2",fault="not_recording"}', values: 1x30}
      - {series: 'sfit_node_fault{node="n3",fault="not_lending"}', values: 1x30}
      - {series: 'sfit_nodes{instance="a",state="not_lending"}', values: 3x30}
      - {series: 'sfit_nodes{instance="b",state="not_lending"}', values: 3x30}
      - {series: 'sfit_lent_memory_bytes{instance="a"}', values: 1000 0x30}
      - {series: 'sfit_lent_memory_bytes{instance="b"}', values: 0x30}
      - {series: 'sfit_recent_lowered_jobs{partition="a"}', values: 50x30}
      - {series: 'sfit_recent_lowered_jobs{partition="b"}', values: 500x30}
      - {series: 'sfit_recent_evicted_jobs{partition="a"}', values: 5x30}
      - {series: 'sfit_recent_evicted_jobs{partition="b"}', values: 5x30}
    promql_expr_test:
      - expr: count by (alertname, instance, part, partition, node) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="SfitMetricsStale",instance="a"}', value: 1}
          - {labels: '{alertname="SfitPartDown",part="slurmdbd"}', value: 1}
          - {labels: '{alertname="SfitBacklog",instance="a"}', value: 1}
          - {labels: '{alertname="SfitRecordsMissing",partition="a"}', value: 1}
          - {labels: '{alertname="SfitNodeNotRecording",node="n1"}', value: 1}
          - {labels: '{alertname="SfitNodeNotRecording",node="n2"}', value: 1}
          - {labels: '{alertname="SfitNodesNotLending",instance="a"}', value: 1}
          - {labels: '{alertname="SfitManyEvictions",partition="a"}', value: 1}
    alert_rule_test:
      - alertname: SfitNodeNotRecording
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: warning, node: n2, fault: not_recording}
            exp_annotations: {summary: Node n2 is not_recording. Run "sfit doctor" there}

  - name: no metrics at all
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="SfitMetricsStale"}', value: 1}
