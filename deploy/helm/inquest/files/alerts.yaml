# Prometheus rules about the bot itself. Route them to people, not only to the bot.
groups:
  - name: inquest
    rules:
      - alert: InquestDown
        expr: absent(inquest_store_up)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: No replica of Inquest can be scraped, so mentions may go unanswered.
      - alert: InquestStoreDown
        expr: min(inquest_store_up) == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: Inquest cannot reach its store, and is turning mentions and alerts away.
      - alert: InquestSlackLinkDown
        expr: max(inquest_slack_link_up) == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: No replica of Inquest has a Socket Mode link, so it hears no mentions.
      - alert: InquestBacklog
        expr: max(inquest_queue_depth) > 50
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} threads are waiting for Inquest."
      - alert: InquestGivingUp
        expr: sum(increase(inquest_jobs_total{outcome="abandoned"}[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Inquest gave up on a job. Its log says why.
      - alert: InquestSourceFailing
        expr: |
          sum by (source) (increase(inquest_reads_total{outcome=~"timed_out|unreachable|rejected"}[1h]))
            / sum by (source) (increase(inquest_reads_total[1h])) > 0.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Most reads of {{ $labels.source }} fail. Run `inquest doctor`.
      - alert: InquestModelBudgetUsedUp
        expr: sum(increase(inquest_throttled_total{by="model_budget"}[1h])) > 0
        labels: {severity: info}
        annotations:
          summary: Inquest is answering without its model, because a budget is used up.
