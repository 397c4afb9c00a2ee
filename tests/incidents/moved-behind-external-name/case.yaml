question: "we moved the geo service out of fern and its deployment is gone. did anything break?"
causes: []
