question: "hotfix for bookings in poplar is not rolling out!!"
causes: [Deployment/policy-agent, Service/policy-agent, ValidatingWebhookConfiguration/poplar-images]
says: ["webhook", "policy-agent|images\\.policy\\.example"]
