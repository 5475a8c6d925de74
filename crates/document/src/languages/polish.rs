//! Polish.

use super::{USUAL, Words};

pub const WORDS: Words = Words {
    terms: "invoice: faktura, faktury, faktura vat, rachunek; receipt: paragon; quote: oferta;
        order: zamówienie, zamówienia; contract: umowa, umowy; document: dokument, dokumentu;
        original: oryginał; copy: kopia; number: numer, nr.; page: strona; date: data;
        issue: wystawienia; place: miejsce; due date: termin płatności, termin zapłaty;
        delivery: dostawa, dostawy; delivery date: data sprzedaży; birth: urodzenia;
        total: razem, suma, ogółem, łącznie; amount: kwota, wartość; net: netto; gross: brutto;
        subtotal: razem netto, suma netto; to pay: do zapłaty; outstanding: pozostało;
        VAT: vat, ptu; tax: podatek, podatku; tax ID: nip; registration: regon, krs;
        rate: stawka; discount: rabat; shipping: wysyłka; deposit: zaliczka; paid: zapłacono;
        payment: płatność, płatności, zapłaty; method: sposób, forma, metoda; cash: gotówka;
        change: reszta; currency: waluta; price: cena; unit price: cena jednostkowa, cena jedn.;
        quantity: ilość; unit: j.m., jednostka; pos: lp.; days: dni; in words: słownie;
        description: opis, nazwa towaru, nazwa usługi, nazwa towaru lub usługi;
        customer: klient, klienta; buyer: nabywca, nabywcy, kupujący; recipient: odbiorca;
        seller: sprzedawca, sprzedawcy, sprzedający; supplier: dostawca; issuer: wystawca;
        company: firma, firmy; name: nazwa; full name: imię i nazwisko; first name: imię;
        last name: nazwisko; address: adres; postal code: kod pocztowy; city: miasto, miejscowość;
        country: kraj; phone: telefon, telefonu; account: konto, konta, rachunku;
        remark: uwagi; signature: podpis; thank you: dziękujemy; not: nie",
    answers: "yes: tak; no: nie",
    links: "for: dla, za; without: bez; and: i, oraz; including: w tym",
    dated: "z dnia",
    common: "na, się, jest, od, przez, prosimy, lub, ul.",
    months: "stycznia, styczeń; lutego, luty; marca, marzec; kwietnia, kwiecień; maja, maj;
        czerwca, czerwiec; lipca, lipiec; sierpnia, sierpień; września, wrzesień;
        października, październik; listopada, listopad; grudnia, grudzień",
    legal_forms: "sp. z o.o., s.a., sp.j., sp.k., s.c., spółka akcyjna",
    is_head_first: true,
    ..USUAL
};
