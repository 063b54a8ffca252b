groups:
  - name: ricecount
    rules:
      # `increase` and `rate` miss what came before the first scrape, and stretch the rest. These four rules, in this
      # order, record exactly what each counter gained since they last ran. A period's total is the sum of that:
      #     sum(sum_over_time(ricecount:counters:new{metric="photos_total"}[1h]))
      - record: ricecount:run:info # each start of the service is a run, whose counters begin at zero
        expr: count_values by (job, instance) ("run", ricecount_start_time_seconds)
      - record: ricecount:counters:now # only fresh samples: a restarted Prometheus shows the last run's for a while
        expr: |
          label_replace(
            {__name__=~"ricecount_.+_(total|bucket)"} and last_over_time({__name__=~"ricecount_.+_(total|bucket)"}[5s]),
            "metric", "$1", "__name__", "ricecount_(.+)"
          )
          * on (job, instance) group_left (run) count_values by (job, instance) ("run", ricecount_start_time_seconds)
      - record: ricecount:counters:new # a series not seen before is all new, unless its run is old and was not watched
        expr: |
          (
            ricecount:counters:now - ricecount:counters:seen
            or ricecount:counters:now and on (job, instance, run) ricecount:counters:seen
            or ricecount:counters:now and on (job, instance) time() - ricecount_start_time_seconds < 300
          )
          and ignoring (le) (ricecount:counters:now > 0 unless ricecount:counters:now == ricecount:counters:seen)
      - record: ricecount:counters:seen # it outlasts failed scrapes
        expr: |
          ricecount:counters:now
          or ricecount:counters:seen and on (job, instance, run) last_over_time(ricecount:run:info[1h])

      - record: ricecount:photos:sum15m
        expr: sum(sum_over_time(ricecount:counters:new{metric="photos_total"}[15m])) or vector(0)
      - record: ricecount:unusual_photos:share15m
        expr: |
          sum by (signal) (sum_over_time(ricecount:counters:new{metric="unusual_photos_total"}[15m]))
          / on () group_left ricecount:photos:sum15m
          or 0 * sum by (signal) (ricecount_unusual_photos_total)
      - record: ricecount:errors:sum1m # a full queue has its own alert
        expr: sum(sum_over_time(ricecount:counters:new{metric="errors_total", cause!="queue_full"}[1m])) or vector(0)

      # With `last_over_time`, a target from before Prometheus was restarted raises nothing.
      - alert: RicecountDown
        expr: last_over_time(up{job="ricecount"}[10s]) == 0
        for: 30s
        labels: {severity: critical}
        annotations: {summary: The service does not answer.}
      - alert: RicecountRunnerDown
        expr: last_over_time(ricecount_runner_up[10s]) == 0
        for: 30s
        labels: {severity: critical}
        annotations: {summary: "The runner is starting or does not answer, so photos wait."}
      - alert: RicecountRunnerReplaced
        expr: sum(sum_over_time(ricecount:counters:new{metric="runners_replaced_total"}[1m])) > 0
        labels: {severity: warning}
        annotations: {summary: "A runner hung or died in the last minute, and was replaced."}
      - alert: RicecountSlow
        expr: |
          histogram_quantile(0.95, sum by (le) (
            sum_over_time(ricecount:counters:new{metric="request_seconds_bucket", endpoint="/count", status="200"}[30s])
          )) > 2.5
        for: 1m
        labels: {severity: warning}
        annotations: {summary: One photo in twenty takes over 2.5 s. The stage latencies show where.}
      # No waiting time, or it would fire after a short run of errors has ended.
      - alert: RicecountErrors
        expr: |
          ricecount:errors:sum1m >= 3
          and ricecount:errors:sum1m > (sum(sum_over_time(ricecount:counters:new{metric="photos_total"}[1m])) or vector(0)) / 9
          and sum(sum_over_time(ricecount:counters:new{metric="errors_total", cause!="queue_full"}[30s])) > 0
        labels: {severity: warning}
        annotations: {summary: Over a tenth of the last minute's photos failed. The errors by cause show why.}
      - alert: RicecountSaturated
        expr: sum(sum_over_time(ricecount:counters:new{metric="errors_total", cause="queue_full"}[20s])) > 0
        for: 1m
        labels: {severity: warning}
        annotations: {summary: "The queue is full, and turns requests away."}
      # No waiting time: the window is long already, and a flight can be counted within a minute.
      - alert: RicecountDrift
        expr: ricecount:unusual_photos:share15m > 0.3 and on () ricecount:photos:sum15m >= 20
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.signal }} of many photos in the last 15 minutes is outside the baseline. Check their counts."
