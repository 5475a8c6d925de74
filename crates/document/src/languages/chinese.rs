//! Chinese, in simplified and traditional characters.

use super::{USUAL, Words};

pub const WORDS: Words = Words {
    terms: ":: ：; invoice: 发票, 發票, 账单, 帳單; receipt: 收据, 收據; quote: 报价单, 報價單;
        order: 订单, 訂單; contract: 合同, 合約; number: 号码, 號碼, 编号, 編號; code: 代码, 代碼;
        invoice number: 发票号, 發票號, 发票号码, 發票號碼; order number: 订单号, 訂單號, 订单号码;
        date: 日期; invoice date: 开票日期, 開票日期, 開立日期; birth date: 出生日期;
        due date: 到期日, 到期日期, 付款期限, 付款截止日期, 截止日期; delivery date: 交货日期, 交貨日期;
        total: 合计, 合計, 总计, 總計; total amount: 总金额, 總金額, 总额, 總額; amount: 金额, 金額;
        total incl tax: 价税合计, 價稅合計, 含税金额, 含稅金額, 含税总额; subtotal: 小计, 小計;
        amount excl tax: 不含税金额, 未税金额, 未稅金額, 銷售額; amount due: 应付金额, 應付金額;
        tax: 税额, 稅額, 税金, 增值税, 營業稅; tax rate: 税率, 稅率; discount: 折扣, 优惠;
        tax ID: 纳税人识别号, 税号, 統一編號; shipping: 运费, 運費; paid: 已付, 已付款;
        payment method: 付款方式, 支付方式; currency: 币种, 幣別; unit price: 单价, 單價;
        quantity: 数量, 數量; unit: 单位, 單位; description: 品名, 项目名称, 商品名称, 描述;
        customer: 客户, 客戶; buyer: 购买方, 买方, 買方, 買受人; seller: 销售方, 卖方, 賣方;
        supplier: 供应商, 供應商; recipient: 收件人, 收货人; name: 名称, 名稱, 姓名;
        address: 地址; phone: 电话, 電話, 手机; email: 邮箱, 电子邮件, 電子郵件; bank: 开户行;
        account number: 账号, 帳號; remark: 备注, 備註",
    common: "的, 了, 请, 請, 们, 們, 这, 這",
    is_day_first: false,
    ..USUAL
};
