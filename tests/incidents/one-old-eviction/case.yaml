question: "theres an Evicted pod in cobalt??"
causes: []
verdict: recovered
