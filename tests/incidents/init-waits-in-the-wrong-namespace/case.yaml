question: "new service onboarding-ui has never come up, no errors"
causes: [Deployment/onboarding-ui]
says: ["wait-for-directory|init", "directory"]
