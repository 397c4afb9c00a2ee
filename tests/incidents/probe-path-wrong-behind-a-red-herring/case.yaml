question: "first deploy of underwriting is 0/1, i see a redis exception, is that it"
causes: [Deployment/underwriting]
says: ["readiness", "404|/health"]
