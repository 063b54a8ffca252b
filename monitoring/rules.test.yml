# promtool test rules monitoring/rules.test.yml
rule_files: [rules.yml]
evaluation_interval: 15s

tests:
  - name: a healthy service raises nothing
    interval: 15s
    input_series:
      - {series: 'up{job="ricecount"}', values: 1x80}
      - {series: ricecount_photos_total, values: 0+20x80}
      - {series: 'ricecount_errors_total{cause="bad_input"}', values: 0+1x80}
      - {series: 'ricecount_errors_total{cause="queue_full"}', values: 0x40 30x40}
      - {series: 'ricecount_unusual_photos_total{signal="brightness"}', values: 0+2x80}
      - {series: 'ricecount_request_seconds_bucket{endpoint="/count",status="200",le="0.25"}', values: 0+20x80}
      - {series: 'ricecount_request_seconds_bucket{endpoint="/count",status="200",le="+Inf"}', values: 0+20x80}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 11m, exp_samples: []}
      - {expr: ALERTS, eval_time: 20m, exp_samples: []}

  - name: a service in trouble raises each alert
    interval: 15s
    input_series:
      - {series: 'up{job="ricecount"}', values: 1x70 0x10}
      - {series: ricecount_photos_total, values: 0+20x80}
      - {series: 'ricecount_errors_total{cause="internal"}', values: 0+5x80}
      - {series: 'ricecount_errors_total{cause="queue_full"}', values: 0+1x80}
      - {series: 'ricecount_unusual_photos_total{signal="brightness"}', values: 0+15x80}
      - {series: 'ricecount_unusual_photos_total{signal="score"}', values: 0+1x80}
      - {series: 'ricecount_request_seconds_bucket{endpoint="/count",status="200",le="2.5"}', values: 0+10x80}
      - {series: 'ricecount_request_seconds_bucket{endpoint="/count",status="200",le="5"}', values: 0+20x80}
      - {series: 'ricecount_request_seconds_bucket{endpoint="/count",status="200",le="+Inf"}', values: 0+20x80}
    promql_expr_test:
      - expr: count by (alertname, signal) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="RicecountDown"}', value: 1}
          - {labels: '{alertname="RicecountSlow"}', value: 1}
          - {labels: '{alertname="RicecountErrors"}', value: 1}
          - {labels: '{alertname="RicecountSaturated"}', value: 1}
          - {labels: '{alertname="RicecountDrift",signal="brightness"}', value: 1}

  - name: a few odd photos are no drift
    interval: 15s
    input_series:
      - {series: ricecount_photos_total, values: 0x40 5x40}
      - {series: 'ricecount_unusual_photos_total{signal="brightness"}', values: 0x40 5x40}
    alert_rule_test:
      - {alertname: RicecountDrift, eval_time: 15m, exp_alerts: []}
