question: "scaled ingest to 3 in zephyr, only one runs. node has plenty of room"
causes: [Deployment/ingest]
says: ["spread", "minDomains|maxSkew|hostname"]
