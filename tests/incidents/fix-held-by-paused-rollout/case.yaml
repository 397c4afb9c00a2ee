question: "pushed the fix for vouchers in vale, pipeline green, still same error"
causes: [Deployment/vouchers]
says: ["paused"]
