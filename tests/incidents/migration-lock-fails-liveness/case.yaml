question: "rentals keeps getting restarted in upland, do i just bump the liveness timeout"
causes: [Job/reindex-leases]
says: ["\\block"]
