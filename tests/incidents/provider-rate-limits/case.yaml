question: "sms-dispatcher: customers not getting their codes"
causes: [Deployment/sms-dispatcher, External/api.textrelay.example]
says: ["429|rate.?limit|too many requests", "CONCURRENCY"]
