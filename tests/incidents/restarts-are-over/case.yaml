question: "got paged for restarts on scheduler in alder, do I need to get up?"
causes: []
verdict: recovered
