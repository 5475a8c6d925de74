//! Dutch.

use super::{USUAL, Words};

pub const WORDS: Words = Words {
    terms: "invoice: factuur, nota, verkoopfactuur, fact.; credit note: creditnota, creditfactuur;
        receipt: kassabon, kwitantie, bon; quote: offerte; reminder: herinnering, aanmaning;
        delivery note: pakbon, leveringsbon; statement: afschrift; copy: kopie;
        order: bestelling, bestel, opdracht, order; confirmation: bevestiging;
        contract: overeenkomst, contract; number: nummer, nr.; reference: referentie, kenmerk;
        page: pagina, blad; date: datum; time: tijd, tijdstip; period: periode;
        due date: vervaldatum, vervaldag, uiterste betaaldatum; pay by: betalen voor, voldoen voor;
        payment terms: betalingstermijn, betaaltermijn, betalingsvoorwaarden;
        delivery: levering, lever, aflever, bezorg, bezorging; birth: geboorte; born: geboren;
        start: ingang, begin, aanvang; end: eind, einde; valid: geldig; arrival: aankomst;
        departure: vertrek; booking: boeking, reservering; total: totaal; amount: bedrag;
        grand total: eindtotaal, eindbedrag; invoice total: factuurbedrag, factuurtotaal;
        subtotal: subtotaal; net: netto; gross: bruto; value: waarde;
        taxable amount: grondslag, maatstaf van heffing, belastbaar bedrag;
        to pay: te betalen, te voldoen; outstanding: openstaand; VAT: btw, omzetbelasting;
        tax: belasting; rate: tarief; discount: korting; surcharge: toeslag;
        shipping: verzend, verzending, vracht; costs: kosten; tip: fooi;
        deposit: aanbetaling, voorschot, borg; paid: betaald, voldaan; unpaid: onbetaald;
        prepaid: vooruitbetaald; payment: betaling, betaal;
        payment method: betaalmethode, betaalwijze, betalingswijze; cash: contant;
        change: wisselgeld; balance: saldo; rounding: afronding; currency: valuta;
        incl: inclusief, incl.; excl: exclusief, excl.; price: prijs, prijzen;
        unit price: prijs per stuk, stukprijs, stuksprijs, eenheidsprijs, prijs per eenheid;
        quantity: aantal, hoeveelheid; unit: eenheid; hours: uren; days: dagen; rent: huur;
        description: omschrijving, beschrijving; item: artikel; item number: art nr.;
        service: dienst; weight: gewicht; customer: klant, debiteur, opdrachtgever, afnemer;
        buyer: koper; bill to: factuur aan; attn: t.a.v.; recipient: ontvanger; seller: verkoper;
        supplier: leverancier; sender: afzender; billing address: factuuradres;
        company: bedrijf; contact person: contactpersoon; employee: werknemer, medewerker;
        employer: werkgever; tenant: huurder; landlord: verhuurder; name: naam;
        first name: voornaam; last name: achternaam; address: adres; postal code: postcode;
        city: plaats, woonplaats, stad; country: land; street: straat; phone: telefoon, mobiel;
        account: rekening; registration: kvk; policy: polis; claim: schade; serial: serie;
        subject: onderwerp, betreft; reason: reden; remark: opmerking; signature: handtekening;
        occupation: beroep; nationality: nationaliteit; gender: geslacht; salary: salaris, loon;
        age: leeftijd; thank you: bedankt, dank u; not: niet, geen",
    answers: "yes: ja; no: nee",
    links: "of: van; the: de, het; for: voor; with: met; without: zonder; and: en; on: op;
        by: uiterlijk; until: tot, t/m; within: binnen; your: uw; our: ons, onze; is: bedraagt",
    dated: "d.d.",
    common: "een, wij, je, zijn, aan, bij, naar, wordt, heeft, graag, dit, deze, ik, kunt",
    months: "januari, jan.; februari, feb.; maart, mrt.; april, apr.; mei; juni, jun.; juli, jul.;
        augustus, aug.; september, sep., sept.; oktober, okt.; november, nov.; december, dec.",
    legal_forms: "b.v., n.v., v.o.f., bvba, cvba, vzw, c.v.",
    endings: "s, en, n",
    compound_heads: "nummer, nr, datum, bedrag, totaal, prijs, kosten, tarief, adres, naam,
        periode, factuur",
    ..USUAL
};
