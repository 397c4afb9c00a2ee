question: "settlement in quill keeps failing but its log says done??"
causes: [CronJob/settlement]
says: ["deadline", "tunnel"]
