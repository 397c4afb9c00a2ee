question: "lag alert fired for canyon a few min ago, still a thing?"
causes: []
