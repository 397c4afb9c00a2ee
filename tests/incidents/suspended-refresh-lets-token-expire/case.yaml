question: "tracking updates 401 in wren. did the carrier revoke us?"
causes: [CronJob/token-refresh]
says: ["suspend"]
