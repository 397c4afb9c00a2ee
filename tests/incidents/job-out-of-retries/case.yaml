question: "el import de esta noche falló en kestrel, ¿por qué?"
causes: [Job/import-customers]
says: ["KeyError|postal_code"]
