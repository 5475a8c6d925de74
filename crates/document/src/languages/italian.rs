//! Italian.

use super::{USUAL, Words};

pub const WORDS: Words = Words {
    terms: "invoice: fattura, fatt., parcella; billing: fatturazione; credit note: nota di credito;
        receipt: ricevuta, scontrino; quote: preventivo; statement: estratto conto;
        delivery note: documento di trasporto, ddt; purchase order: ordine di acquisto;
        order: ordine; purchase: acquisto; contract: contratto; copy: copia; document: documento;
        number: numero, n°, num., nr., n.; code: codice, cod.; reference: riferimento, rif.;
        page: pagina, pag.; date: data; time: ora; period: periodo; issue: emissione;
        issued: emessa, emesso; due: scadenza, dovuto; delivery: consegna; birth: nascita;
        born: nato il, nata il; start: inizio, decorrenza; end: fine; valid: valido, valida;
        arrival: arrivo; departure: partenza; booking: prenotazione; total: totale, tot.;
        amount: importo, ammontare; total amount: importo totale; total price: prezzo totale;
        invoice total: totale fattura, totale documento; subtotal: subtotale, totale parziale,
        totale merce; value: valore; net: netto; gross: lordo; taxable amount: imponibile;
        total to pay: netto a pagare; to pay: da pagare, a pagare; VAT: i.v.a.;
        tax: imposta, imposte; VAT number: partita iva, p iva; tax code: codice fiscale, c.f.;
        rate: aliquota; withholding: ritenuta; stamp duty: bollo; incl: inclusa, incluso, compresa;
        excl: esclusa, escluso; discount: sconto; shipping: spedizione, trasporto;
        costs: spese, costo; tip: mancia; deposit: acconto, caparra, cauzione;
        paid: pagato, pagata, saldata; payment: pagamento; method: modalità, metodo;
        terms: condizioni, termini; cash: contanti, contante; change: resto; balance: saldo;
        rounding: arrotondamento; currency: valuta; price: prezzo;
        unit price: prezzo unitario, prezzo unit.; quantity: quantità, q.tà; unit: unità, u.m.;
        hours: ore; days: giorni; description: descrizione; item: articolo; service: servizio;
        product: prodotto; weight: peso; rent: affitto, canone;
        customer: cliente, committente, cessionario, intestatario; buyer: acquirente;
        bill to: spett.le, spettabile; recipient: destinatario; seller: venditore, cedente;
        supplier: fornitore, prestatore; issuer: emittente; sender: mittente;
        company: azienda, società, ditta; company name: ragione sociale, denominazione;
        registered office: sede legale; details: dati; employee: dipendente; tenant: inquilino,
        conduttore; landlord: locatore; applicant: richiedente; patient: paziente; name: nome;
        full name: nome e cognome; last name: cognome; address: indirizzo; postal code: c.a.p.;
        city: città, comune; country: paese, nazione; place: luogo; phone: telefono, cellulare;
        account: conto; bank: banca; policy: polizza; claim: sinistro; subject: oggetto;
        reason: motivo, causale; signature: firma; occupation: professione; gender: sesso;
        nationality: nazionalità, cittadinanza; salary: stipendio; thank you: grazie; not: non",
    answers: "yes: sì",
    links: "of: di, del, della, dello, dell, dei, delle, d; the: il, lo, la, le, gli, l; for: per;
        with: con; without: senza; and: e; by: entro il, entro; from: dal; to: al;
        your: vostro, vostra, vs.; our: nostro, nostra, ns.",
    dated: "del, in data",
    common: "un, una, che, sono, da, alla, nel, questo, questa, anche, più, ha, gentile",
    months: "gennaio, gen.; febbraio, feb.; marzo, mar.; aprile, apr.; maggio, mag.; giugno, giu.;
        luglio, lug.; agosto, ago.; settembre, set.; ottobre, ott.; novembre, nov.; dicembre, dic.",
    ordinal_endings: "°",
    legal_forms: "s.r.l., s.r.l.s., s.p.a., s.n.c., s.a.s., soc. coop.",
    is_head_first: true,
    ..USUAL
};
