question: "loyalty says db connection refused but the db is up (prairie)"
causes: [Deployment/loyalty]
says: ["6432", "5432"]
