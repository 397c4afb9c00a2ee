question: "a backup cronjob in dove says SUSPEND true. are we without backups?"
causes: []
