question: "coupons in zircon cant talk to redis but redis is up"
causes: [Deployment/janitor, Deployment/redis]
says: ["max number of clients|maxclients", "janitor"]
