//! Writes the PDFs of the tests. The server's tests use it too.

/// The number of the first of a file's further objects.
pub const FIRST_OBJECT: usize = 3;
const FONT: &str = "<</Type/Font/Subtype/Type1/BaseFont/Helvetica\
    /Encoding<</BaseEncoding/WinAnsiEncoding/Differences[1/fi/nameless]>>>>";

pub fn stream(entries: &str, data: &str) -> String {
    format!("<<{entries}/Length {}>>stream\n{data}\nendstream", data.len())
}

/// In type of 10 points, from the bottom left of a page of 600 by 800.
pub fn text(x: impl Into<f64>, y: impl Into<f64>, words: &str) -> String {
    format!("BT /F 10 Tf {} {} Td ({words}) Tj ET\n", x.into(), y.into())
}

/// Each page has entries for its dictionary, and its content. It can draw the first of `objects`
/// as `/X`.
pub fn file(pages: &[(&str, &str)], objects: &[String], trailer: &str) -> Vec<u8> {
    let first_page = FIRST_OBJECT + objects.len();
    let kids: Vec<_> = (0..pages.len()).map(|at| format!("{} 0 R", first_page + 2 * at)).collect();
    let resources = format!("<</Font<</F {FONT}>>/XObject<</X {FIRST_OBJECT} 0 R>>>>");
    let mut all = vec![
        "<</Type/Catalog/Pages 2 0 R>>".to_owned(),
        format!(
            "<</Type/Pages/Kids[{}]/Count {}/MediaBox[0 0 600 800]/Resources{resources}>>",
            kids.join(" "),
            pages.len()
        ),
    ];
    all.extend_from_slice(objects);
    for (entries, content) in pages {
        all.push(format!("<</Type/Page/Parent 2 0 R/Contents {} 0 R{entries}>>", all.len() + 2));
        all.push(stream("", content));
    }
    let mut body = "%PDF-1.7\n".to_owned();
    let mut index = format!("xref\n0 {}\n0000000000 65535 f \n", all.len() + 1);
    for (object, number) in all.iter().zip(1..) {
        index += &format!("{:010} 00000 n \n", body.len());
        body += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let (size, start) = (all.len() + 1, body.len());
    format!("{body}{index}trailer\n<</Size {size}/Root 1 0 R{trailer}>>\nstartxref\n{start}\n%%EOF")
        .into_bytes()
}

pub fn pages(contents: &[&str]) -> Vec<u8> {
    file(&contents.iter().map(|content| ("", *content)).collect::<Vec<_>>(), &[], "")
}
