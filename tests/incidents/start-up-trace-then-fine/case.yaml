question: "huge stack trace in claims-api after the restart, is it actually up"
causes: []
