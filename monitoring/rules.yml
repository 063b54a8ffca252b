groups:
  - name: ricecount
    rules:
      - record: ricecount:photos:rate5m
        expr: sum(rate(ricecount_photos_total[5m]))
      - record: ricecount:request_seconds:p95_5m
        expr: histogram_quantile(0.95, sum by (le, endpoint) (rate(ricecount_request_seconds_bucket{status="200"}[5m])))
      # A full queue has its own alert.
      - record: ricecount:errors:share5m
        expr: |
          sum(rate(ricecount_errors_total{cause!="queue_full"}[5m]))
          / (sum(rate(ricecount_errors_total{cause!="queue_full"}[5m])) + ricecount:photos:rate5m)
      - record: ricecount:unusual_photos:share15m
        expr: sum by (signal) (increase(ricecount_unusual_photos_total[15m])) / on () group_left sum(increase(ricecount_photos_total[15m]))

      - alert: RicecountDown
        expr: up{job="ricecount"} == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: The service does not answer.}
      - alert: RicecountSlow
        expr: ricecount:request_seconds:p95_5m{endpoint="/count"} > 2.5
        for: 5m
        labels: {severity: warning}
        annotations: {summary: One photo in twenty takes over 2.5 s. The stage latencies show where.}
      - alert: RicecountErrors
        expr: ricecount:errors:share5m > 0.1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: Over a tenth of photos fail. The errors by cause show why.}
      - alert: RicecountSaturated
        expr: sum(rate(ricecount_errors_total{cause="queue_full"}[1m])) > 0
        for: 3m
        labels: {severity: warning}
        annotations: {summary: The queue has been turning requests away for three minutes.}
      # No waiting time: the window is long already, and a flight can be counted within a minute.
      - alert: RicecountDrift
        expr: ricecount:unusual_photos:share15m > 0.3 and on () sum(increase(ricecount_photos_total[15m])) >= 20
        labels: {severity: warning}
        annotations: {summary: "The {{ $labels.signal }} of many photos is outside the baseline. Check their counts."}
