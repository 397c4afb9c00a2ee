question: "elm is a mess, several alerts at once. what's going on"
causes: [Deployment/attachments, Deployment/chat]
says: ["read.?only", "already in use|in use"]
