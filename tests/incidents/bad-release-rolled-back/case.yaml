question: "we had a bad deploy of wishlist in basalt, are we ok now?"
causes: []
