//! Japanese.

use super::{USUAL, Words};

pub const WORDS: Words = Words {
    terms: ":: ：; invoice: 請求書, 御請求書; receipt: 領収書, 領収証; quote: 見積書, 御見積書;
        delivery note: 納品書; purchase order: 注文書, 発注書; order: 注文, 発注; contract: 契約;
        number: 番号; invoice number: 請求番号; tax ID: 登録番号; date: 日付;
        invoice date: 請求日; issue date: 発行日; order date: 注文日, 発注日; birth date: 生年月日;
        due date: 支払期限, お支払期限, お支払い期限, 支払い期限, 支払期日, 振込期限;
        delivery date: 納品日, 納期; total: 合計, 総額; total amount: 合計金額; amount: 金額;
        total to pay: 請求金額, ご請求金額, 御請求金額, 請求額, ご請求額; subtotal: 小計;
        incl tax: 税込, 税込み; excl tax: 税抜, 税抜き, 税別; tax: 消費税, 消費税額, 税額;
        tax rate: 税率; discount: 値引, 値引き, 割引; shipping: 送料; cash: お預り, お預かり;
        change: お釣り; payment method: 支払方法, お支払方法, お支払い方法; unit price: 単価;
        quantity: 数量; unit: 単位; description: 品名, 品目, 摘要, 商品名; customer: 顧客, お客様;
        bill to: 請求先, 宛先; issuer: 発行者, 発行元, 請求元; company name: 会社名;
        name: 氏名, 名前, お名前; contact person: 担当, 担当者; address: 住所;
        postal code: 郵便番号; phone: 電話; email: メール, メールアドレス; bank details: 振込先;
        account: 口座; subject: 件名; remark: 備考",
    answers: "yes: はい; no: いいえ",
    common: "の, を, は, に, ます, です, ください",
    is_day_first: false,
    ..USUAL
};
