question: "basket in willow is throwing errors, we didnt deploy anything"
causes: [Deployment/pricing]
says: ["nil pointer|panic", "tansy"]
