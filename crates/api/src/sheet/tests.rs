use super::{Columns, Role, Sheet, defused, examples_of_csv};

const CLEAN: &str = "text,label\n\"Hello, my café is late\",a\nWhere is it?,b\nIt broke,a\n";

fn read(bytes: impl AsRef<[u8]>, columns: &Columns) -> Result<Vec<String>, String> {
    let rows = examples_of_csv(bytes.as_ref(), columns).map_err(|error| error.to_string())?;
    Ok(rows.into_iter().map(|row| format!("{} > {}", row.text, row.label)).collect())
}

fn texts(file: &str) -> Vec<String> {
    let sheet = Sheet::open(file.as_bytes(), &Columns::default()).unwrap();
    let column = sheet.column(Role::Text, None).unwrap();
    sheet.map(|row| row.unwrap().text(column).unwrap()).collect()
}

#[test]
fn a_file_as_a_spreadsheet_saves_it_gives_the_clean_files_rows() {
    let expected = ["Hello, my café is late > a", "Where is it? > b", "It broke > a"];
    let semicolons = "text;label\nHello, my café is late;a\nWhere is it?;b\nIt broke;a\n";
    let saved = [
        CLEAN.to_owned(),
        format!("\u{feff}{CLEAN}"),
        format!("\n\nTickets, by week\n\n{CLEAN}\n,\n \n"),
        format!("Exported by,Ida\nDate,2027-01-02\n{CLEAN}"),
        format!("Feedback\n{CLEAN}"),
        format!("sep=;\r\n{semicolons}"),
        format!("\nsep=;\n{}", semicolons.replace("text;label\n", "")),
        format!("\u{feff}Tickets;\n;\n{semicolons};\n"),
        semicolons.replace(';', "\t"),
        semicolons.replace(';', " | "),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', ",,\n"),
        CLEAN.replace("text,label", " Text , LABEL"),
        CLEAN.replace("text,label", "Message,Category"),
        CLEAN.replace("text,label\n", ""),
        CLEAN.replace(",b\n", ", \"b\"\n\n,\ntext,label\n"),
        CLEAN.trim_end().to_owned(),
    ];
    for file in saved {
        assert_eq!(read(&file, &Columns::default()).unwrap(), expected, "{file:?}");
    }
    let marked = format!("\u{feff}{CLEAN}");
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let bytes: Vec<u8> = marked.encode_utf16().flat_map(order).collect();
        assert_eq!(read(bytes, &Columns::default()).unwrap(), expected);
    }
}

#[test]
fn what_cannot_be_read_is_named_with_its_line() {
    let cases: [(&[u8], &str); 13] = [
        (b"# Export\n{\"text\": \"x\", \"label\": 1}\n{}", "line 1: expected one JSON object"),
        (b"text,label\r\n\r\ncaf\xe9,a\r\n", "line 3 is not UTF-8"),
        (b"t\0e\0x\0t\0", "line 1 is not UTF-8"),
        (b"PK\x03\x04\x14\0\xff", ".xlsx"),
        (b"text,label\rfine,a\r\"open,b\rmore,a\r", "line 3: a quote"),
        (b"text,label\n\"open,b\n\"Hello, you\",a\n", "line 2: a quote"),
        (b"text,label\n\"two\nlines\",a\nHello, you,b\n", "line 4 has 3 cells"),
        (b"text,label\nfine,a\nalone\n", "line 3 has no label"),
        (b"Frage;Art\nWo ist es?;a\n", "\"Frage\" (1), \"Art\" (2)"),
        (b"body,message,label\nx,y,a\n", "\"body\" (1), \"message\" (2)"),
        (b"text,label\n", "no rows"),
        (b"\xef\xbb\xbf \n", "no rows"),
        (b"[{\"text\": \"x\"}]", "a JSON array"),
    ];
    for (file, cause) in cases {
        let message = read(file, &Columns::default()).unwrap_err();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn columns_are_chosen_by_name_or_number() {
    let choose =
        |text: &str, label: &str| Columns { text: Some(text.into()), label: Some(label.into()) };
    let file = "Survey\nNr;How did you like it all?;Our_Team\n1;Fine;a\n2;Bad;b\n";
    let by_name = read(file, &choose("how did you like it all?", "our team"));
    assert_eq!(by_name.unwrap(), ["Fine > a", "Bad > b"]);
    assert_eq!(read("1,Fine,a\n2,Bad,b\n", &choose("2", "3")).unwrap(), ["Fine > a", "Bad > b"]);
}

#[test]
fn a_label_that_is_also_a_usual_name_makes_no_header() {
    let rows = read("Why so?,question\nIt broke,fault\nHow so?,question\n", &Columns::default());
    assert_eq!(rows.unwrap().len(), 3);
}

#[test]
fn a_usual_name_in_a_title_or_in_a_row_does_not_displace_the_header() {
    for file in [
        "Feedback\nName,Message\nIda,It broke\nBo,Thanks\n",
        "Feedback, March\nName,Message,Day\nIda,It broke,1\nBo,Thanks,2\n",
        "Body,Kind,Way,Mood\nIt broke,ticket,message,feedback\nThanks,a,b,c\n",
        "Team,Support\nid,text\n1,It broke\n2,Thanks\n",
    ] {
        assert_eq!(texts(file), ["It broke", "Thanks"], "{file}");
    }
    assert_eq!(texts("It broke\nHello, team\nThanks\n").len(), 3);
}

#[test]
fn one_column_keeps_its_commas_quotes_and_line_breaks() {
    let rows = "Hello, you\n\"Two\r\nlines\"\n\"Plus\" is dear; why, though?\n";
    let expected = ["Hello, you", "Two\nlines", "\"Plus\" is dear; why, though?"];
    assert_eq!(texts(&format!("Text\n{rows}")), expected);
    assert_eq!(texts(rows), expected);
}

#[test]
fn a_spoilt_line_of_jsonl_leaves_the_others() {
    let file =
        "\u{feff}{\"id\": 1, \"Text\": \"a\"}\r\n\r\n{oops\r\n{\"Text\": \"b\", \"more\": 2}";
    let mut sheet = Sheet::open(file.as_bytes(), &Columns::default()).unwrap();
    assert_eq!(sheet.names(), ["id", "Text", "more"]);
    assert_eq!(sheet.next().unwrap().unwrap().get(0), 1);
    assert_eq!(sheet.next().unwrap().unwrap_err().spoilt_line(), Some(3));
    assert_eq!(sheet.next().unwrap().unwrap().text(1).unwrap(), "b");
}

#[test]
fn a_formula_becomes_text_and_a_negative_number_stays() {
    for formula in ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1", " -cmd", "-inf"] {
        assert_eq!(defused(formula), format!("'{formula}"));
    }
    assert_eq!(defused("a;=1"), "a;'=1");
    for plain in ["-2", "-1.5", "-1.250,50", "-1e-3", "a = b", ""] {
        assert_eq!(defused(plain), plain);
    }
}
