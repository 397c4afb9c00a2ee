question: "Verträge lassen sich in thistle nicht mehr drucken, Pods sind grün"
causes: [Deployment/vertragsdruck]
says: ["vorlagen", "mount|/srv/templates"]
