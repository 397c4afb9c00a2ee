question: "postgres in eddy is full of ERROR and FATAL, is the db dying"
causes: []
