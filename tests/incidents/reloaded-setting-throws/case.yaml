question: "500s on tax in dahlia, no restarts, was it the newsletter deploy?"
causes: [ConfigMap/tax-settings]
says: ["NumberFormatException|0,19"]
