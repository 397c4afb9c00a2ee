question: "kv update in hazel has been at 1 of 2 forever"
causes: [StatefulSet/kv]
says: ["allkeys-lur|maxmemory-policy"]
