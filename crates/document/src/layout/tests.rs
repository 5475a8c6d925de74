//! Each way of saving a table gives the same rows.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Group, Layout};
use crate::{Document, Role};

fn cells(document: &Document, group: &Group) -> Vec<String> {
    let words = |cell: &Option<_>| cell.clone().map_or(String::new(), |it| document.words(it));
    group.cells.iter().map(|row| row.iter().map(words).collect::<Vec<_>>().join("|")).collect()
}

/// The rows of the longest group that has columns.
fn rows(text: &str) -> Vec<String> {
    let document = Document::new(&text.into());
    let groups = Layout::new(&document).groups();
    let rank = |group: &&Group| (group.roles.iter().flatten().count() > 1, group.cells.len());
    groups.iter().rev().max_by_key(rank).map_or(Vec::new(), |group| cells(&document, group))
}

fn text_of(text: &str) -> String {
    Document::new(&text.into()).text
}

const PLANTS: [&str; 3] = ["Fern|2|8.00", "Red maple|1|45.50", "Ivy|12|30.00"];

#[test]
fn separators_titles_and_sums_change_no_row() {
    for text in [
        "Item        Qty   Amount\nFern          2     8.00\n\nRed maple     1    45.50\n\n\n\
         Ivy          12    30.00\nTotal        15    83.50",
        "Item\tQty\tAmount\nFern\t\t2\t8.00\nRed maple\t1\t45.50\nIvy\t\t12\t30.00\n\t\t83.50",
        "Spring order,,\r\n,,\r\nItem,Qty,Amount\r\nFern,2,8.00\r\n,,\r\n\"Red\r\n\
         maple\",1,45.50\r\n\r\nIvy,12,30.00\r\nTotal,,83.50\r\n",
        "Order;PO-7;\nBuyer;Ida Brandt;\n;;\nItem;Qty;Amount\nFern;2;8.00\nRed maple;1;45.50\n\
         Ivy;12;30.00",
        "sep=;\nItem;Qty;Amount\nFern;2;8.00\nRed maple;1;45.50\nIvy;12;30.00",
        "Hello, here it is:\n\nitem, qty, amount\nFern, 2, 8.00\nRed maple, 1, 45.50\n\
         Ivy, 12, 30.00\n\nThanks, Ida",
        "| Item | Qty | Amount |\n|:--|--:|--:|\n| Fern | 2 | 8.00 |\n| Red  maple | 1 | 45.50 |\n\
         | Ivy | 12 | 30.00 |\n| | Tax | 4.00 |",
        "┌──────┬─────┬────────┐\n│ Item │ Qty │ Amount │\n├──────┼─────┼────────┤\n\
         │ Fern │ 2 │ 8.00 │\n│ Red │ 1 │ 45.50 │\n│ maple │ │ │\n│ Ivy │ 12 │ 30.00 │\n\
         └──────┴─────┴────────┘",
        "Item Qty Amount\nFern 2 8.00\nRed maple 1 45.50\nIvy 12 30.00\nSubtotal 83.50\nCash 90.00",
        "Order 7\n\nItem\n\nQty\n\nAmount\n\nFern\n\n2\n\n8.00\n\nRed\nmaple\n\n1\n\n45.50\n\n\
         Ivy\n\n12\n\n30.00\n\nTotal\n\n83.50\n\n15",
        "Item\nFern\nRed maple\nIvy\n\nQty\n2\n1\n12\n\nAmount\n8.00\n45.50\n30.00",
        "Item        Qty   Amount\nSHADE\nFern          2     8.00\nTREES\n\
         Red maple     1    45.50\nSubtotal           53.50\nCLIMBERS\nIvy          12    30.00",
        "Ware        Zahl   Betrag\nFern           2     8.00\nRed maple      1    45.50\n\
         Ivy           12    30.00\nSumme               83.50",
        "Fern          2     8.00\n\nRed maple     1    45.50\n\nIvy          12    30.00",
    ] {
        assert_eq!(rows(text), PLANTS, "{text}\n\n{}", text_of(text));
    }
}

#[test]
fn a_table_goes_on_over_a_page_break() {
    let first = "Item        Qty   Amount\nFern          2     8.00\nRed maple     1    45.50\n";
    for rest in [
        "\nPage 1 of 2\n\u{c}Green Lane Ltd      Order 7\n\nItem   Qty   Amount\n\
         Ivy     12    30.00",
        "Carried forward    53.50\n\nGreen Lane Ltd, Leeds\nTel 0113 496 0000\nVAT 291 4471\n\
         Thank you\n\u{c}Brought forward  53.50\n    Ivy       12      30.00\n\nTotal   83.50",
        "(continued)\n\nITEM        QTY   AMOUNT\nIvy          12    30.00",
    ] {
        let text = format!("{first}{rest}");
        assert_eq!(rows(&text), PLANTS, "{}", text_of(&text));
    }
}

#[test]
fn a_wrapped_cell_is_whole_wherever_its_figures_stand() {
    let wrapped = ["Fern|2|8.00", "Red maple in a clay pot|1|45.50", "Ivy|12|30.00"];
    for middle in [
        "Red maple in     1    45.50\na clay pot",
        "Red maple in\na clay pot       1    45.50",
        "Red maple\n                 1    45.50\nin a clay pot",
        "Red maple in a clay pot\n                 1    45.50",
        "Red maple in     1\na clay pot            45.50",
    ] {
        let text = format!(
            "                       Line\nItem           Qty    total\n\
             Fern             2     8.00\n\
             {middle}\nIvy             12    30.00\nThank you for your order."
        );
        assert_eq!(rows(&text), wrapped, "{}", text_of(&text));
        assert!(text_of(&text).starts_with("Item | Qty | Line total\n"));
    }
    let last = "Item     Qty   Amount\nFern       2     8.00\nRed        1    45.50\nMaple\n\n\
        Total   53.50";
    assert_eq!(rows(last), ["Fern|2|8.00", "Red Maple|1|45.50"]);
}

#[test]
fn an_empty_cell_keeps_its_neighbours_in_their_columns() {
    let text = "\
Date        Details             Paid out    Paid in     Balance
01/03/2027  Opening balance                              900.00
02/03/2027 Bakery                   7.20                 892.80
            Wages                          1,900.00    2,792.80
04/03/2027  Rent for  March    $  850.00";
    let expected = [
        "02/03/2027|Bakery|7.20||892.80",
        "|Wages||1,900.00|2,792.80",
        "04/03/2027|Rent for March|$ 850.00||",
    ];
    assert_eq!(rows(text), expected, "{}", text_of(text));
    let words = "Name     Role      City\nIda      Nurse     Oslo\nTom                Leeds\n\n\
        Ann      Cook      Bath";
    assert_eq!(rows(words), ["Ida|Nurse|Oslo", "Tom||Leeds", "Ann|Cook|Bath"]);
    let ragged = ",name,sum,note\n0,Brandt, Ida,1,150,ok\n1,Tom,90\n2,Ann,,late";
    assert_eq!(rows(ragged), ["0|Brandt, Ida|1,150|ok", "1|Tom|90|", "2|Ann||late"]);
}

#[test]
fn a_receipts_lines_give_their_counts_and_prices() {
    let text = "CORNER CAFE\n3 Mill Lane\n2 x Green tea @ 3.40   6.80\nScone   2.90 A\n  no cream\n\
        Apples\n  0.5 kg @ 4.00/kg   2.00\n3 Buns 4.50\nJam x2   5.00\nSUBTOTAL   21.20\n\
            Voucher   1.20\nCASH   30.00";
    let expected = [
        "Green tea|2|3.40|6.80", "Scone|||2.90", "Apples|0.5|4.00|2.00", "Buns|3||4.50",
        "Jam|2||5.00",
    ];
    assert_eq!(rows(text), expected);
}

#[test]
fn figures_that_multiply_name_their_columns() {
    let text = "Ware    Preis    Zahl   Betrag\nFarn    4,00 €     2    8,00 €\n\
        Efeu    2,50 €    12   30,00 €";
    let document = Document::new(&text.into());
    let roles = [Role::Thing, Role::UnitPrice, Role::Quantity, Role::Amount].map(Some);
    assert_eq!(Layout::new(&document).groups()[0].roles, roles);
}

#[test]
fn blocks_side_by_side_follow_each_other() {
    let parties = "Bill to            Ship to\nIda Brandt         Tom Reed\n\
        4 Mill Lane        9 Pier Road\nBath";
    assert_eq!(
        text_of(parties),
        "Bill to\nIda Brandt\n4 Mill Lane\nBath\n\nShip to\nTom Reed\n9 Pier Road"
    );
    let head = "Green Lane Ltd          INVOICE\n4 Mill Lane        Number:   77\n\
        Bath               Date:     3 May";
    assert_eq!(
        text_of(head),
        "Green Lane Ltd\n4 Mill Lane\nBath\n\nINVOICE\nNumber: 77\nDate: 3 May"
    );
    let keys = "Name:     Ida Brandt\nAddress:  4 Mill Lane\n          Bath";
    assert_eq!(text_of(keys), "Name: Ida Brandt\nAddress: 4 Mill Lane\nBath");
}

#[test]
fn a_letterhead_is_no_header() {
    let text = "Green Lane Ltd      TAX INVOICE\n4 Mill Lane      Number    77\n\
        Bath             Date      3 May\n\n\
        Item        Qty   Amount\nFern          2     8.00\nRed maple     1    45.50\n\
            Ivy          12    30.00";
    assert_eq!(rows(text), PLANTS);
    assert!(
        text_of(text)
            .starts_with("Green Lane Ltd\n4 Mill Lane\nBath\n\nTAX INVOICE\nNumber | 77\n")
    );
}

#[test]
fn a_header_names_the_cells_under_it_and_not_its_neighbours() {
    let document = Document::new(&"Ticket,Subject,Notes,Owner\n88,No light,Tried twice,".into());
    let text = |range: &std::ops::Range<usize>| &document.text[range.clone()];
    let pairs = Layout::new(&document).pairs();
    let pairs: Vec<_> = pairs.iter().map(|pair| [text(&pair.key), text(&pair.value)]).collect();
    assert_eq!(pairs, [["Ticket", "88"], ["Subject", "No light"], ["Notes", "Tried twice"]]);
}

#[test]
fn names_with_figures_head_a_row_of_amounts() {
    let document = Document::new(
        &"Current   1-30 days   Over 30 days\n  645.00      340.50       0.00".into(),
    );
    let group = &Layout::new(&document).groups()[0];
    assert!(group.is_table);
    assert_eq!(cells(&document, group), ["645.00|340.50|0.00"]);
}

#[test]
fn commas_in_prose_and_addresses_make_no_table() {
    for text in [
        "Green Lane Ltd\nLot 5,Mill Lane,\nOld Town,Bath,\nTotal 1,200\nTax 2,400",
        "Rent: 1.250,- €\nDeposit: 2.500,- €",
        "Green Lane Ltd\nNo.41G,Mill Lane,Old Town\nNorth,47400 Bath,Avon\nWest,12 Row,Kent\n\
         Thanks",
        "Order number\nOrder date\nDue date\n\n2027-118\n2027-04-09\n2027-05-09",
        "Dear Ida, hello\nWell, it came\nThanks, Tom",
    ] {
        assert_eq!(text_of(text), text);
    }
}

#[test]
fn records_of_several_lines_are_rows() {
    let text = "Order: 7\n\nItem: Fern\nCount: 2\n\nItem: Ivy\nCount: 12\nTotal: 38.00";
    let document = Document::new(&text.into());
    let groups = Layout::new(&document).groups();
    let records = groups.iter().find(|group| group.is_list).unwrap();
    let rows: Vec<&str> = records.rows.iter().map(|row| &document.text[row.clone()]).collect();
    assert_eq!(rows, ["Item: Fern\nCount: 2", "Item: Ivy\nCount: 12"]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn a_printed_table_reads_back(
        table in prop::collection::vec(("[A-Z][qxz]{3,6}( [qxz]{2,6}){0,5}", "([1-9][0-9]?)?", "[1-9][0-9]{0,3}\\.[0-9]{2}"), 1..12),
        gap in 2..6_usize,
        spacing in "\n{1,2}",
    ) {
        let line = |thing: &str, count: &str, amount: &str| {
            format!("{thing:<20}{:gap$}{count:>3}{:gap$}{amount:>8}", "", "")
        };
        let mut text = line("Description", "Qty", "Amount");
        for (thing, count, amount) in &table {
            let words: Vec<&str> = thing.split(' ').collect();
            let mut pieces = words.chunks(3).map(|words| words.join(" "));
            text += &(spacing.clone() + &line(&pieces.next().unwrap(), count, amount));
            pieces.for_each(|piece| text += &format!("\n{piece}"));
        }
        let expected: Vec<String> = table.iter().map(|(a, b, c)| format!("{a}|{b}|{c}")).collect();
        prop_assert_eq!(rows(&text), expected, "{}", text);
    }

    #[test]
    fn no_letter_or_digit_is_lost(
        text in "(Item|Qty|Total|Bill to|Date:|fern|Ivy|2|8\\.00|\\$|\"|,|;|\\||\t| |   |\n|\n|\r\n|\u{c}|----|é){0,60}",
    ) {
        let kept = |text: &str| {
            let mut kept: Vec<char> = text.chars().filter(|c| c.is_alphanumeric()).collect();
            kept.sort_unstable();
            kept
        };
        let document = Document::new(&text.as_str().into());
        prop_assert_eq!(kept(&document.text), kept(&text));
        let layout = Layout::new(&document);
        prop_assert!(layout.groups().iter().all(|group| !group.rows.is_empty()));
        prop_assert!(layout.pairs().iter().all(|pair| document.text.get(pair.value.clone()).is_some()));
    }
}
