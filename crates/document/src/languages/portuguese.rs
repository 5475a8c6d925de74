//! Portuguese.

use super::{USUAL, Words};

pub const WORDS: Words = Words {
    terms: "invoice: fatura, factura, nota fiscal, fatura recibo, nf e, nfs e;
        billing: faturação, faturamento, cobrança; credit note: nota de crédito;
        receipt: recibo, comprovante, cupom fiscal; quote: orçamento; statement: extrato;
        delivery note: guia de remessa; purchase order: ordem de compra, pedido de compra;
        order: pedido, encomenda; purchase: compra; contract: contrato; copy: cópia;
        document: documento; number: número, n°, núm., nr., no.; code: código, cód.;
        reference: referência; page: página, pág.; date: data; time: hora; period: período;
        issue: emissão; issued: emitida, emitido; due: vencimento, vence;
        due date: data limite de pagamento, data limite; delivery: entrega; birth: nascimento;
        start: início; end: fim, término; expiry: validade; valid: válido, válida;
        arrival: chegada; departure: partida, saída; booking: reserva; total: total;
        amount: valor, montante; total amount: valor total, montante total;
        total price: preço total; grand total: total geral; net: líquido; gross: bruto;
        subtotal: subtotal, total ilíquido; taxable amount: base tributável, base de cálculo,
        incidência, base de incidência; to pay: a pagar; outstanding: em dívida, pendente;
        VAT: i.v.a., icms, iss; tax: imposto; tax ID: n.i.f., nipc, cnpj, cpf, contribuinte;
        rate: taxa, alíquota; withholding: retenção; incl: incluído, incluso; discount: desconto;
        shipping: envio, portes, frete; costs: custo, despesas; tip: gorjeta;
        deposit: adiantamento, caução; paid: pago, paga; payment: pagamento;
        method: forma, método, meio; terms: condições; cash: dinheiro, numerário; change: troco;
        balance: saldo; currency: moeda; price: preço; unit price: preço unitário, preço unit.,
        valor unitário, valor unit.; quantity: quantidade, qtd., qtde., quant.; unit: unidade;
        hours: horas; days: dias; description: descrição, designação, discriminação;
        item: artigo; service: serviço; product: produto; weight: peso; rent: aluguel, renda;
        customer: cliente, tomador, adquirente; buyer: comprador; bill to: faturar a, faturado a;
        recipient: destinatário; seller: vendedor; supplier: fornecedor, prestador;
        issuer: emitente, emissor; sender: remetente; company: empresa;
        company name: razão social; details: dados; employee: funcionário, empregado;
        tenant: inquilino, locatário; landlord: senhorio, locador; applicant: requerente;
        patient: paciente; name: nome; full name: nome completo; last name: sobrenome, apelido;
        address: endereço, morada; postal code: código postal, cep;
        city: cidade, localidade, município; country: país; phone: telefone, telemóvel, celular;
        account: conta; bank: banco; policy: apólice; claim: sinistro; tracking: rastreio;
        subject: assunto; reason: motivo; remark: observações; signature: assinatura;
        occupation: profissão; nationality: nacionalidade; gender: sexo; salary: salário;
        age: idade; thank you: obrigado, obrigada; not: não",
    answers: "yes: sim; no: não",
    links: "of: de, do, da, dos, das; the: o, os; for: para, por; with: com, c; without: sem, s;
        and: e; before: antes de; by: até; on: em; your: seu, sua; our: nosso, nossa",
    common: "um, uma, que, na, ao, pelo, pela, você, este, esta, foi, são, muito, mais",
    months: "janeiro, jan.; fevereiro, fev.; março, mar.; abril, abr.; maio, mai.; junho, jun.;
        julho, jul.; agosto, ago.; setembro, set.; outubro, out.; novembro, nov.; dezembro, dez.",
    ordinal_endings: "°",
    legal_forms: "lda., ltda., s.a., eireli, unipessoal lda., epp",
    endings: "s, es",
    is_head_first: true,
    ..USUAL
};
