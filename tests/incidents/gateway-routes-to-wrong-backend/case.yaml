question: "les factures renvoient des 404 dans brook depuis 5 min"
causes: [ConfigMap/edge-routes, Deployment/edge]
says: ["invoices", "avatars"]
