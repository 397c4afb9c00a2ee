question: "vetch 里的数据仓库不再收到新订单了，Pod 都正常，怎么回事？"
causes: [Connector/orders-cdc]
says: ["replication slot|orders_slot"]
