question: "node upgrade hangs, drain cant get the pods out of marlin"
causes: [PodDisruptionBudget/notifier]
says: ["min.?Available|\\b(0|no|zero) (voluntary )?(disruption|eviction)|disruptions? ?allowed"]
