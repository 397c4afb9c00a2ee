question: "remessas pro banco pararam no drift, foi o deploy?"
causes: [External/sftp.bancoazul.example]
says: ["host ?key|chave"]
