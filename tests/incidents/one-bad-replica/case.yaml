question: "about a third of searches fail in mesa, retry usually works"
causes: [StatefulSet/finder, Pod/finder-1]
says: ["finder-1", "corrupt|checksum"]
