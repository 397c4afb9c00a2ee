question: "Im Namespace flint steht ein Deployment auf 0/0. Ist da was kaputt?"
causes: []
