question: "cant add to cart, 5xx everywhere in heron"
causes: [Deployment/hold-store]
says: ["maxmemory|OOM|out of memory|memory.{0,30}full"]
