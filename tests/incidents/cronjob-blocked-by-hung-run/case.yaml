question: "stock sync in jasper should run every minute and hasnt. nothing failed"
causes: [CronJob/stock-sync]
says: ["Forbid|concurren|still (running|active)|already ?active|hung|stuck|lock"]
