question: "enrolment is 500ing since we shipped it, jade ns. revert?"
causes: [StatefulSet/campus-db]
says: ["read.?only"]
