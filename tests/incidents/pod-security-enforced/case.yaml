question: "where did the pdf-stamper pod go"
causes: [Namespace/opal, Deployment/pdf-stamper]
says: ["Pod ?Security|restricted"]
