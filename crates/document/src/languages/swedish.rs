//! Swedish.

use super::{USUAL, Words};

pub const WORDS: Words = Words {
    terms: "invoice: faktura; credit note: kreditfaktura; receipt: kvitto; quote: offert;
        order: beställning, order; contract: avtal; number: nummer, nr.; reference: referens;
        page: sida; date: datum; due date: förfallodatum, förfallodag, betalas senast;
        delivery: leverans; birth: födelse; total: totalt, summa, totalsumma, total;
        amount: belopp; subtotal: delsumma, nettobelopp; net: netto; gross: brutto;
        taxable amount: momsunderlag; to pay: att betala; VAT: moms, mervärdesskatt; tax: skatt;
        VAT number: momsreg nr., momsregistreringsnummer; rate: sats; discount: rabatt;
        registration number: org nr., organisationsnummer; shipping: frakt; fee: avgift;
        rounding: öresavrundning, avrundning; paid: betald, betalt; payment: betalning;
        terms: villkor; cash: kontant; currency: valuta; incl: inkl., inklusive;
        excl: exkl., exklusive; price: pris; unit price: à pris, styckpris, enhetspris;
        quantity: antal; unit: enhet; hours: timmar; days: dagar; item: artikel;
        description: beskrivning, benämning; customer: kund; buyer: köpare; recipient: mottagare;
        seller: säljare; supplier: leverantör; sender: avsändare; company: företag; name: namn;
        billing address: fakturaadress; first name: förnamn; last name: efternamn;
        address: adress; postal code: postnummer; city: ort, stad; country: land; phone: telefon;
        account: konto, bankgiro, plusgiro; signature: underskrift; thank you: tack; not: inte, ej",
    answers: "yes: ja; no: nej",
    links: "of: av; for: för; with: med; without: utan; and: och; by: senast; your: er; our: vår",
    common: "att, är, på, till, vi, det, som, ett, från, vid",
    months: "januari, jan.; februari, feb.; mars; april, apr.; maj; juni; juli; augusti, aug.;
        september, sep.; oktober, okt.; november, nov.; december, dec.",
    legal_forms: "hb, kb, aktiebolag",
    endings: "s, en, et",
    compound_heads: "nummer, nr, datum, belopp, summa, pris, sats, adress, namn, villkor, avgift",
    ..USUAL
};
