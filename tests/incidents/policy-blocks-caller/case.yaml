question: "timeouts from cart in teal, stock says it's not them"
causes: [NetworkPolicy/allow-stock, NetworkPolicy/default-deny]
says: ["network ?polic"]
