question: "geocoder in sorrel was running fine, now Pending. nobody touched it"
causes: [Deployment/backfill, Deployment/geocoder, PriorityClass/sorrel-batch, PriorityClass/sorrel-standard]
says: ["preempt", "backfill"]
