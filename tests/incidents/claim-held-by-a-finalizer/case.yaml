question: "wiki down after a helm reinstall in yew"
causes: [PersistentVolumeClaim/pages]
says: ["finalizer|snapshot-hold"]
