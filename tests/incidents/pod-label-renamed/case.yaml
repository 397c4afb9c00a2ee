question: "aspen 502 bad gateway"
causes: [Deployment/menus, Service/menus]
says: ["label|selector", "tier|component"]
