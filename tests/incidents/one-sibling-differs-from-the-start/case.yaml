question: "some parcels never get a label. lichen. it's been like that since launch i think"
causes: [Deployment/labeler-apac]
says: ["vhost|/?parcel\\b"]
