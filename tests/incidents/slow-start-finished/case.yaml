question: "lots of probe failed warnings in dune after the deploy, is it broken"
causes: []
