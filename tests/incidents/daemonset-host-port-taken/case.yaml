question: "no logs arriving from the node, shipper lives in indigo"
causes: [DaemonSet/shipper, DaemonSet/hostmon]
says: ["29100", "port"]
