//! French.

use super::{USUAL, Words};

pub const WORDS: Words = Words {
    terms: "invoice: facture, note d'honoraires; billing: facturation; credit note: avoir;
        receipt: reçu, ticket de caisse, quittance; quote: devis; reminder: rappel, relance;
        delivery note: bon de livraison; purchase order: bon de commande; statement: relevé;
        order: commande; purchase: achat; contract: contrat; copy: copie, duplicata;
        number: numéro, n°, num., no.; reference: référence, réf.; file: dossier; page: page;
        date: date; time: heure; period: période; issue: émission; issued: émise, émis, établie;
        due: échéance; due date: date limite de paiement, date limite de règlement,
        date limite, à régler avant le, à payer avant le; delivery: livraison; birth: naissance;
        born: né le, née le; start: début; end: fin; expiry: expiration; valid: valable;
        arrival: arrivée; departure: départ; booking: réservation; total: total, totaux;
        amount: montant, somme; subtotal: sous total; value: valeur; net: net; gross: brut;
        excl VAT: h.t., hors taxes, hors taxe, hors tva, htva;
        incl VAT: t.t.c., toutes taxes comprises, tvac, tva comprise, tva incluse;
        taxable amount: base ht, base imposable; total to pay: net à payer, total à payer,
        montant à payer, total à régler, total dû, somme à payer; to pay: à payer, à régler;
        amount due: reste à payer, reste dû, solde dû, montant dû; VAT: t.v.a., tps, tvq;
        VAT number: tva intracommunautaire, n° tva intracommunautaire; tax: taxe, impôt;
        rate: taux; discount: remise, rabais, escompte, réduction; shipping: expédition,
        frais de port, frais de livraison, frais d'envoi; costs: frais, coût; tip: pourboire;
        deposit: acompte, caution, arrhes; paid: payé, payée, réglé, réglée, acquittée;
        unpaid: impayé, impayée; payment: paiement, règlement; method: mode, moyen;
        terms: conditions; cash: espèces; change: rendu; balance: solde; currency: devise;
        price: prix; unit price: prix unitaire, p.u., prix unit.; quantity: quantité, qté, nombre;
        unit: unité; hours: heures; days: jours; description: désignation, libellé;
        item: article; service: prestation; product: produit; weight: poids; rent: loyer;
        customer: client, cliente, abonné; buyer: acheteur; bill to: facturé à, facturer à;
        ship to: livré à, livrer à; recipient: destinataire; seller: vendeur;
        supplier: fournisseur, prestataire; issuer: émetteur; sender: expéditeur;
        payee: bénéficiaire; company: société, entreprise; company name: raison sociale;
        registered office: siège social; employee: salarié, employé; employer: employeur;
        tenant: locataire; landlord: bailleur; applicant: demandeur; name: nom;
        first name: prénom; last name: nom de famille; address: adresse; postal code: code postal;
        city: ville; country: pays; place: lieu; phone: téléphone, tél., portable;
        email: courriel; account: compte; bank: banque; bank details: coordonnées bancaires;
        account name: titulaire du compte; registration: siret, siren, rcs; policy: police;
        claim: sinistre; tracking: suivi; serial: série; subject: objet; reason: motif;
        remark: remarque; nationality: nationalité; gender: sexe; salary: salaire; code: code;
        thank you: merci; not: pas, non, aucun, aucune",
    answers: "yes: oui; no: non",
    links: "of: de, du, des, d; the: le, la, les, l; for: pour; with: avec; without: sans, hors;
        and: et; before: avant; after: après; to: au; until: jusqu'au; within: sous;
        your: votre, vos; our: notre, nos; is: est, s'élève à",
    dated: "du, en date du",
    common: "vous, nous, un, une, par, sur, dans, que, qui, ce, cette, je, sera, veuillez",
    months: "janvier, janv.; février, févr., fév.; mars; avril, avr.; mai; juin; juillet, juil.;
        août; septembre, sept.; octobre, oct.; novembre, nov.; décembre, déc.",
    ordinal_endings: "er",
    legal_forms: "s.a.r.l., s.a.s., sasu, eurl, snc, sci, scop, sprl, selarl",
    endings: "s",
    is_head_first: true,
    ..USUAL
};
