question: "signup broken in clover. someone was cleaning up earlier"
causes: [Service/captcha]
says: ["captcha"]
