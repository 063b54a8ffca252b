# promtool test rules monitoring/rules.test.yml
rule_files: [rules.yml]
evaluation_interval: 5s

tests:
  - name: a healthy service raises nothing
    interval: 5s
    input_series:
      - {series: 'up{job="ricecount"}', values: 1x60}
      - {series: ricecount_start_time_seconds, values: 0x60}
      - {series: ricecount_runner_up, values: 0x2 1x57}
      - {series: ricecount_photos_total, values: 0+20x60}
      - {series: 'ricecount_errors_total{cause="bad_input"}', values: 0+1x60}
      - {series: 'ricecount_errors_total{cause="queue_full"}', values: 0x20 30x39}
      - {series: 'ricecount_unusual_photos_total{signal="brightness"}', values: 0+2x60}
      - {series: 'ricecount_request_seconds_bucket{endpoint="/count",status="200",le="0.25"}', values: 0+20x60}
      - {series: 'ricecount_request_seconds_bucket{endpoint="/count",status="200",le="+Inf"}', values: 0+20x60}
    promql_expr_test:
      - {expr: 'last_over_time(ALERTS{alertstate="firing"}[5m])', eval_time: 5m, exp_samples: []}
      - {expr: ALERTS, eval_time: 5m, exp_samples: []}

  - name: trouble raises each alert within two minutes, and all but drift end with it
    interval: 5s
    input_series:
      - {series: 'up{job="ricecount"}', values: 0x23 1x24}
      - {series: ricecount_start_time_seconds, values: 0x48}
      - {series: ricecount_runner_up, values: 0x23 1x24}
      - {series: ricecount_runners_replaced_total, values: 0x20 1x27}
      - {series: ricecount_photos_total, values: 0+20x24 480x23}
      - {series: 'ricecount_errors_total{cause="internal"}', values: 0+5x24 120x23}
      - {series: 'ricecount_errors_total{cause="queue_full"}', values: 0+1x24 24x23}
      - {series: 'ricecount_unusual_photos_total{signal="brightness"}', values: 0+15x24 360x23}
      - {series: 'ricecount_unusual_photos_total{signal="score"}', values: 0+1x24 24x23}
      - {series: 'ricecount_request_seconds_bucket{endpoint="/count",status="200",le="2.5"}', values: 0+10x24 240x23}
      - {series: 'ricecount_request_seconds_bucket{endpoint="/count",status="200",le="5"}', values: 0+20x24 480x23}
      - {series: 'ricecount_request_seconds_bucket{endpoint="/count",status="200",le="+Inf"}', values: 0+20x24 480x23}
    promql_expr_test:
      - expr: count by (alertname, signal) (ALERTS{alertstate="firing"})
        eval_time: 110s
        exp_samples:
          - {labels: '{alertname="RicecountDown"}', value: 1}
          - {labels: '{alertname="RicecountRunnerDown"}', value: 1}
          - {labels: '{alertname="RicecountRunnerReplaced"}', value: 1}
          - {labels: '{alertname="RicecountSlow"}', value: 1}
          - {labels: '{alertname="RicecountErrors"}', value: 1}
          - {labels: '{alertname="RicecountSaturated"}', value: 1}
          - {labels: '{alertname="RicecountDrift",signal="brightness"}', value: 1}
      - expr: count by (alertname) (ALERTS)
        eval_time: 170s
        exp_samples: [{labels: '{alertname="RicecountDrift"}', value: 1}]

  - name: a few odd photos are no drift
    interval: 5s
    input_series:
      - {series: ricecount_start_time_seconds, values: 0x20}
      - {series: ricecount_photos_total, values: 0x10 5x9}
      - {series: 'ricecount_unusual_photos_total{signal="brightness"}', values: 0x10 5x9}
    alert_rule_test:
      - {alertname: RicecountDrift, eval_time: 100s, exp_alerts: []}

  - name: totals are exact across a late first scrape, ten minutes of failed scrapes, and a restart
    interval: 5s
    input_series:
      - {series: ricecount_start_time_seconds, values: _x2 1x9 stale _x120 1x9 710x9}
      - {series: ricecount_photos_total, values: _x2 7x4 9x4 stale _x120 12x9 20x9}
    promql_expr_test:
      - expr: sum(sum_over_time(ricecount:counters:new{metric="photos_total"}[1d]))
        eval_time: 13m
        exp_samples: [{labels: "{}", value: 32}]

  - name: what an old service counted before it was watched belongs to no period
    interval: 5s
    input_series:
      - {series: ricecount_start_time_seconds, values: _x100 1x9}
      - {series: ricecount_photos_total, values: _x100 5000x4 5003x4}
    promql_expr_test:
      - expr: sum(sum_over_time(ricecount:counters:new{metric="photos_total"}[5m]))
        eval_time: 9m
        exp_samples: [{labels: "{}", value: 3}]
