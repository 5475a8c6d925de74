//! German.

use super::{USUAL, Words};

pub const WORDS: Words = Words {
    terms: "invoice: rechnung, handelsrechnung, teilrechnung, schlussrechnung, abschlagsrechnung,
        korrekturrechnung, rechnungskorrektur, mietrechnung, abrechnung, faktura, rechn., rg.;
        credit note: gutschrift; receipt: quittung, kassenbon, kassenbeleg, kassenzettel;
        document: beleg, dokument; quote: angebot, kostenvoranschlag; reminder: mahnung,
        zahlungserinnerung; delivery note: lieferschein, lieferavis; statement: kontoauszug;
        order: bestellung, bestell, auftrag; confirmation: bestätigung; copy: kopie;
        order confirmation: auftragsbestätigung, bestellbestätigung; contract: vertrag;
        invoice number: re nr., rech nr., belegnummer, beleg nr.; number: nummer, nr.;
        reference: referenz, zeichen, aktenzeichen, verwendungszweck; page: seite, blatt;
        date: datum; time: uhrzeit, zeit; period: zeitraum; issue: ausstellung;
        issued: ausgestellt, erstellt; due: fällig, fälligkeit; payable: zahlbar;
        due date: zahlungsziel, zahlungsfrist, zahlungstermin, fällig am, fällig bis;
        delivery: lieferung, liefer; delivery date: liefertermin, leistungsdatum, lieferdatum;
        delivered: geliefert; birth: geburt; born: geboren, geb.; start: beginn, anfang;
        end: ende; expiry: ablauf; valid: gültig; arrival: anreise, ankunft;
        departure: abreise, abfahrt, abflug; deadline: frist; booking: buchung, reservierung;
        total: gesamt, summe, insgesamt, gesamtsumme, gesamtpreis, ges.;
        total amount: gesamtbetrag; grand total: endbetrag, endsumme; amount: betrag;
        invoice total: rechnungsbetrag, rechnungssumme, rechnungsendbetrag; value: wert;
        subtotal: zwischensumme, positionssumme, warenwert; net: netto; gross: brutto;
        net amount: nettobetrag, nettosumme, summe netto, gesamt netto, netto gesamt, nettowert,
        gesamtbetrag netto, gesamtsumme netto, betrag netto, rechnungsbetrag netto, total netto;
        gross total: bruttosumme, bruttobetrag; taxable amount: basisbetrag, bemessungsgrundlage;
        amount due: zahlbetrag, zahlungsbetrag, restbetrag, offener betrag, fälliger betrag;
        total to pay: zu zahlender betrag; to pay: zu zahlen, zu bezahlen; pay: zahlen, überweisen;
        VAT: mwst., ust., umsatzsteuer, mehrwertsteuer; tax: steuer; rate: satz;
        VAT ID: ust id nr., ust id., uid, uid nr., umsatzsteuer id, ust ident nr.,
        umsatzsteuer identifikationsnummer; tax number: st nr.; discount: rabatt, skonto, nachlass,
        abschlag, abschläge; surcharge: zuschlag, zuschläge; shipping: versand, porto, fracht;
        costs: kosten; fee: gebühr; tip: trinkgeld; deposit: anzahlung, kaution, vorauszahlung;
        paid: bezahlt, gezahlt, beglichen; unpaid: unbezahlt; received: erhalten, erhaltene;
        payment: zahlung; payment method: zahlungsart, zahlungsweise, zahlart;
        terms: bedingungen; cash: bar, gegeben; change: rückgeld, wechselgeld; balance: saldo,
        kontostand; carried forward: übertrag; rounding: rundung; currency: währung;
        incl: inkl., inklusive, einschließlich; excl: exkl., exklusive; plus: zzgl., zuzüglich;
        less: abzgl., abzüglich; price: preis; unit price: einzelpreis, stückpreis, e preis;
        quantity: menge, anzahl, anz.; unit: einheit; hours: stunden; days: tage, tagen;
        description: beschreibung, bezeichnung; item: artikel; item number: art nr.;
        service: leistung; product: produkt; weight: gewicht; debit: soll; rent: miete;
        customer: kunde, kunden, auftraggeber, besteller; customer number: kd nr.; buyer: käufer;
        bill to: rechnungsempfänger, rechnung an; recipient: empfänger, leistungsempfänger;
        seller: verkäufer, anbieter, händler; supplier: lieferant, auftragnehmer;
        issuer: aussteller, rechnungssteller, rechnungsaussteller; sender: absender;
        payee: zahlungsempfänger; billing address: rechnungsadresse, rechnungsanschrift;
        company: firma, firmen, unternehmen; contact person: ansprechpartner, ansprechpartnerin;
        prepared by: bearbeiter, sachbearbeiter; manager: geschäftsführer, geschäftsführung;
        employee: mitarbeiter, arbeitnehmer; employer: arbeitgeber; tenant: mieter;
        landlord: vermieter; applicant: antragsteller; name: name; first name: vorname;
        last name: nachname, familienname; address: anschrift, adresse; postal code: plz,
        postleitzahl; city: ort, stadt, wohnort; country: land; street: straße;
        phone: telefon, handy, mobil; email: e mail; account: konto, kto.;
        bank details: bankverbindung; bank code: blz, bankleitzahl; account name: kontoinhaber;
        registration: handelsregister, hrb, hra; policy: versicherungsschein, police;
        claim: schaden; tracking: sendung; serial: serien; subject: betreff; reason: grund;
        remark: bemerkung, anmerkung, hinweis; signature: unterschrift; occupation: beruf;
        nationality: staatsangehörigkeit; gender: geschlecht; salary: gehalt, lohn; age: alter;
        thank you: danke, vielen dank; not: nicht, kein, keine",
    answers: "yes: ja; no: nein",
    links: "of: der, des, von; the: die, das, den, dem; for: für; with: mit; without: ohne;
        and: und; on: am; by: bis zum, bis; before: vor; after: nach; your: ihre, ihr;
        our: unsere, unser; is: ist, beträgt",
    dated: "vom",
    common: "sie, wir, ich, bitte, ein, eine, auf, zu, bei, wird, sind, aus, sehr, oder",
    months: "januar, jänner, jan.; februar, feb.; märz, maerz, mär., mrz.; april, apr.; mai;
        juni, jun.; juli, jul.; august, aug.; september, sep., sept.; oktober, okt.;
        november, nov.; dezember, dez.",
    legal_forms: "ug, ohg, gbr, e.k., e.v., eg, kgaa, mbh, ggmbh, ges.m.b.h., partg",
    endings: "s, es, n, en, e",
    compound_heads: "nummer, nr, datum, betrag, summe, preis, kosten, satz, adresse, anschrift,
        name, zeitraum, gebuhr, bedingungen, frist, beginn, rechnung",
    ..USUAL
};
