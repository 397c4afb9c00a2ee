question: "restarted renderer in nettle and it never came back, no pods at all"
causes: [LimitRange/defaults, Deployment/renderer]
says: ["256Mi", "512Mi"]
