question: "security just put a default-deny in garnet, did it break anything"
causes: []
