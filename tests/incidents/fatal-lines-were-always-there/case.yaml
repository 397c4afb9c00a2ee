question: "deployed boutique in amber and now i see FATAL in the logs. roll back??"
causes: []
