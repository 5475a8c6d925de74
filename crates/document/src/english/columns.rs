//! The words that head a table's columns, sum it up, or head a block beside another.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::{is_listed, kind_asked_by};
use crate::{Role, has_digit, letter_runs};

const NAMES: [(Role, &str); 13] = [
    (
        Role::Thing,
        "description,desc,item,items,product,products,service,services,details,detail,particulars,\
         article,name,title,goods,activity,task,work,narrative,memo,item name,product name,\
         item details,product details,product service,service name,line item,transaction,\
         transaction details,material,expense",
    ),
    (
        Role::Code,
        "sku,code,part,part no,part number,item no,item number,item code,item id,product code,\
         product no,product number,product id,article no,article number,art no,stock code,cat no,\
         catalog number,upc,ean",
    ),
    (Role::Position, "no,pos,position,line,line no,line number,sl,sl no,s no,sr no,sn"),
    (
        Role::Quantity,
        "qty,quantity,units,hours,hrs,count,pcs,pieces,days,nights,qty hrs,hrs qty,seats,usage",
    ),
    (Role::Unit, "unit,uom,um,u m,unit of measure"),
    (
        Role::UnitPrice,
        "price,rate,each,cost,unit price,unit cost,unit rate,unit amount,price each,cost each,\
         price per unit,price unit,hourly rate,u price,u p,net price,list price,item price",
    ),
    (
        Role::Amount,
        "amount,amt,total,subtotal,sub total,net,gross,value,sum,charge,charges,fee,line total,\
         line amount,total price,total cost,total amount,net amount,gross amount,extended,\
         extension,ext price,extended price,ext cost,item total",
    ),
    (Role::Tax, "tax,vat,gst,hst,tax rate,vat rate,tax amount,vat amount,sales tax"),
    (Role::Discount, "discount,disc"),
    (Role::Date, "date,day,posted,posting date,transaction date,value date,service date"),
    (Role::Debit, "debit,debits,withdrawal,withdrawals,paid out,money out,out"),
    (Role::Credit, "credit,credits,deposit,deposits,paid in,money in,in"),
    (Role::Balance, "balance,running balance"),
];
/// In a longer name, the first of these words that it has says what the column holds.
const CLUES: [(Role, &str); 9] = [
    (Role::Date, "date"),
    (Role::Thing, "description"),
    (Role::Discount, "discount"),
    (Role::Tax, "tax vat gst"),
    (Role::Quantity, "qty quantity"),
    (Role::Balance, "balance"),
    (Role::Amount, "total"),
    (Role::UnitPrice, "price rate"),
    (Role::Amount, "amount"),
];
/// What follows one of these only qualifies a name, as in "price incl. VAT".
const QUALIFIERS: &str = "incl inc including excl ex exc excluding before after with without \
    usd eur gbp chf cad aud inr rm rs";
pub const MAX_NAME_WORDS: usize = 3;
const MAX_PAGE_MARK_BYTES: usize = 80;

/// Parts of a pattern: what stands before and after the price of one.
pub const PRICE_LINKS: &str = "at|à";
pub const EACH_WORDS: &str = "each|ea|apiece";

/// A label with one of these is a sum wherever it stands.
const SUM_WORDS: &str = "total totals subtotal sum balance forward due payable";
/// These name what is added to a sum or taken from it. They may name a row too.
const ADJUSTMENT_WORDS: &str = "tax taxes vat gst hst pst cgst sgst igst shipping freight postage \
    carriage delivery handling discount tip gratuity rounding cash change tendered paid payment \
    payments deposit net gross card visa mastercard amex amount savings";
const SUM_QUALIFIERS: &str = "sub grand carried brought opening closing beginning ending previous \
    new final invoice order page section sales state of to pay the and for at on now less plus \
    items item qty charge charges cost price received adjustment outstanding credit debit rate \
    hours earnings deductions this period month";
const DOCUMENT_TITLES: &str = "invoice receipt statement quote quotation estimate order note bill";
const BLOCK_HEADINGS: &str = "to,from,bill to,billed to,bill from,ship to,shipped to,ship from,\
    sold to,sold by,deliver to,invoice to,remit to,pay to,issued to,issued by,billing address,\
    shipping address,delivery address,invoice address,seller,buyer,vendor,supplier,customer,client,\
    shipper,consignee,sender,recipient";

fn words(label: &str) -> Vec<String> {
    let outside = label.split('(').next().filter(|it| it.contains(char::is_alphabetic));
    letter_runs(outside.unwrap_or(label)).map(str::to_lowercase).collect()
}

fn role_of_words(words: &[String]) -> Option<Role> {
    static ROLES: LazyLock<HashMap<&str, Role>> = LazyLock::new(|| {
        NAMES.iter().flat_map(|(role, names)| names.split(',').map(|name| (name, *role))).collect()
    });
    ROLES.get(words.join(" ").as_str()).copied()
}

/// The role of which `name` is a usual name, and no more than that.
pub fn role_named(name: &str) -> Option<Role> {
    let mut words = words(name);
    if name.ends_with('#') {
        words.push("no".to_owned());
    }
    role_of_words(&words)
}

/// What a column or a field of this name holds.
pub fn role_of(name: &str) -> Option<Role> {
    role_named(name).or_else(|| {
        let mut words = words(name);
        words.truncate(words.iter().take_while(|word| !is_listed(QUALIFIERS, word)).count());
        let clue = CLUES.iter().find(|(_, clues)| words.iter().any(|word| is_listed(clues, word)));
        role_of_words(&words).or(clue.map(|(role, _)| *role))
    })
}

/// Whether a name says what stands under it or beside it.
pub(crate) fn is_known_name(name: &str) -> bool {
    role_of(name).is_some() || kind_asked_by(name).is_some()
}

/// Whether a name leaves it open if it is the price of one or of all.
pub fn is_bare_price(name: &str) -> bool {
    matches!(&words(name)[..], [word] if is_listed("price cost", word))
}

/// Whether the name of a tax or a discount is that of its rate or of its amount, if it says.
pub fn speaks_of_rate(name: &str) -> Option<bool> {
    let has = |list| words(name).iter().any(|word| is_listed(list, word));
    (name.contains('%') || has("rate percent percentage pct"))
        .then_some(true)
        .or(has("amount").then_some(false))
}

/// What a label says of the figure beside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Summary {
    Sum,
    Adjustment,
}

pub fn summary_named(label: &str) -> Option<Summary> {
    let words = words(label);
    let has = |list: &str| words.iter().any(|word| is_listed(list, word));
    let is_known = |word: &String| {
        [SUM_WORDS, ADJUSTMENT_WORDS, SUM_QUALIFIERS, QUALIFIERS]
            .iter()
            .any(|it| is_listed(it, word))
    };
    let sums_a_part = matches!(&words[..], [first, ..] if first == "subtotal")
        || matches!(&words[..], [first, link, ..] if first == "total" && (is_listed("for of", link) || (link.len() < 4 && words.len() == 2)))
        || matches!(&words[..], [.., last] if last == "subtotal" || last == "total");
    match words.iter().all(is_known) {
        true if has(SUM_WORDS) => Some(Summary::Sum),
        true if has(ADJUSTMENT_WORDS) => Some(Summary::Adjustment),
        _ => sums_a_part.then_some(Summary::Adjustment),
    }
}

/// Whether a label is a balance, which has a date as the rows around it do.
pub fn is_balance(label: &str) -> bool {
    words(label).iter().any(|word| is_listed("balance forward", word))
}

pub fn titles_a_document(label: &str) -> bool {
    words(label).last().is_some_and(|last| is_listed(DOCUMENT_TITLES, last))
}

/// Whether a label stands over a party's name and address.
pub fn heads_a_party(label: &str) -> bool {
    let name = words(label).join(" ");
    BLOCK_HEADINGS.split(',').any(|heading| heading == name)
}

/// Whether a line says that a page ends or starts here.
pub fn marks_a_page(line: &str) -> bool {
    if line.len() > MAX_PAGE_MARK_BYTES {
        return false;
    }
    let words = words(&line.replace('(', " "));
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let is_numbered = matches!(words[..], ["page"] | [.., "page", "of"] | ["page", "of", ..]);
    (is_numbered && has_digit(line))
        || words.iter().any(|word| is_listed("continued contd", word))
        || words.windows(2).any(|pair| matches!(pair, ["carried" | "brought", "forward"]))
}
