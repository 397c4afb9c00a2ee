question: "payouts stuck in knoll, the other services on that db are fine"
causes: [Secret/payouts-db, Deployment/payouts]
says: ["Access denied|password|credential"]
