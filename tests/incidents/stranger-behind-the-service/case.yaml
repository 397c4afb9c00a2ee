question: "half the calls to quotes get refused in bluff, quotes pod is healthy and hasnt changed"
causes: [Deployment/quotes-export, Service/quotes]
says: ["quotes-export"]
