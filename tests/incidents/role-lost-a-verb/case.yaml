question: "flags stopped updating in quince, pod looks fine"
causes: [Role/flag-reader, RoleBinding/flag-reader, ServiceAccount/flagd]
says: ["configmaps", "\\blist\\b"]
