question: "logins failing in yarrow, no deploys today"
causes: [Secret/identity-tls, Deployment/identity]
says: ["expired", "identity"]
