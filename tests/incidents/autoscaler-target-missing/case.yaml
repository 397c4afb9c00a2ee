question: "traffic is up and larch isnt scaling"
causes: [HorizontalPodAutoscaler/tickets]
says: ["tickets-api"]
