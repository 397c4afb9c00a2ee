question: "grep error in egret gives hundreds of hits. real problem?"
causes: []
