//! Spanish.

use super::{USUAL, Words};

pub const WORDS: Words = Words {
    terms: "invoice: factura, fra.; billing: facturación; credit note: nota de crédito;
        receipt: recibo, boleta, comprobante; quote: presupuesto, cotización;
        delivery note: albarán, remito; purchase order: orden de compra; statement: extracto;
        order: pedido, orden; purchase: compra; contract: contrato; copy: copia;
        document: documento; number: número, n°, núm., nro., no., folio; code: código, cód.;
        reference: referencia; page: página, pág.; date: fecha; time: hora; period: periodo;
        issue: emisión, expedición; issued: emitida, emitido; due: vencimiento, vence, vto.;
        due date: fecha límite de pago, fecha límite; delivery: entrega; birth: nacimiento;
        start: inicio; end: fin; expiry: caducidad; valid: válido, válida;
        arrival: llegada; departure: salida; booking: reserva; total: total; amount: importe,
        monto, cuota; total amount: importe total, monto total, valor total; value: valor;
        total price: precio total; invoice total: total factura; subtotal: subtotal;
        net: neto; gross: bruto; taxable amount: base imponible; to pay: a pagar, por pagar;
        outstanding: pendiente; VAT: i.v.a., igic, igv; tax: impuesto; withholding: retención, irpf;
        tax ID: n.i.f., c.i.f., rfc, cuit, rut, ruc, nit; rate: tasa, tipo; incl: incluido,
        incluidos; discount: descuento, dto.; surcharge: recargo; shipping: envío, portes;
        costs: gastos, coste, costo; tip: propina; deposit: anticipo, fianza, depósito;
        paid: pagado, pagada; unpaid: impagado, impagada; payment: pago; method: forma, método;
        terms: condiciones; cash: efectivo; change: cambio; balance: saldo; currency: moneda;
        price: precio; unit price: precio unitario, precio unidad, p unitario, valor unitario,
        precio unit.; quantity: cantidad, cant., unidades, uds.; unit: unidad; hours: horas;
        days: días; description: descripción, concepto, detalle; item: artículo;
        service: servicio; product: producto; weight: peso neto; rent: alquiler;
        customer: cliente, receptor; buyer: comprador; bill to: facturar a, facturado a;
        ship to: enviar a; recipient: destinatario; seller: vendedor; supplier: proveedor;
        issuer: emisor; sender: remitente; company: empresa; company name: razón social;
        details: datos; employee: empleado, trabajador; tenant: inquilino, arrendatario;
        landlord: arrendador; applicant: solicitante; patient: paciente; name: nombre;
        full name: nombre completo, nombre y apellidos; last name: apellido, apellidos;
        address: dirección, domicilio; postal code: código postal, c.p.;
        city: ciudad, localidad, población; country: país; place: lugar;
        phone: teléfono, tfno., móvil, celular; email: correo electrónico, correo;
        account: cuenta; bank: banco; policy: póliza; claim: siniestro; tracking: seguimiento;
        subject: asunto; reason: motivo; remark: observaciones; signature: firma;
        occupation: profesión; nationality: nacionalidad; gender: sexo; salary: salario, sueldo;
        age: edad; thank you: gracias",
    answers: "yes: sí",
    links: "of: de, del; the: el, la, los, las; for: para, por; with: con; without: sin; and: y;
        before: antes de, antes del; until: hasta; from: desde; your: su; our: nuestro, nuestra;
        is: es, asciende a",
    dated: "de fecha, con fecha",
    common: "un, una, que, en, se, al, usted, este, esta, muy, lo, le, ha, como, pero",
    months: "enero, ene.; febrero, feb.; marzo, mar.; abril, abr.; mayo, may.; junio, jun.;
        julio, jul.; agosto, ago.; septiembre, setiembre, sep., sept.; octubre, oct.;
        noviembre, nov.; diciembre, dic.",
    ordinal_endings: "°, ro",
    legal_forms: "s.l., s.l.u., s.a., s.a.u., s.a. de c.v., s. de r.l., s.r.l., s.a.s., s.a.c.,
        ltda., s. coop.",
    endings: "s, es",
    is_head_first: true,
    ..USUAL
};
