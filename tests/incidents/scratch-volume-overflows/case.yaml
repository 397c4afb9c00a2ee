question: "transcoder pods in rowan keep dying and getting replaced"
causes: [Deployment/transcoder]
says: ["evict", "20Mi|scratch"]
