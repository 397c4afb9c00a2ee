question: "help center gives 503 from outside, pods in ulmus all ready"
causes: [Ingress/help, Service/helpdesk-web]
says: ["helpdesk-web"]
