//! The English that other languages are put into.

pub const DATED: &str = "dated";
pub const LEGAL_FORM: &str = "Ltd";
pub const ORDINAL_ENDING: &str = "th";
/// One of these before one of [`MODIFIERS`] goes after it, as in "invoice number".
pub const HEADS: &str = "number date name address amount price rate code method terms id costs";
pub const MODIFIERS: &str = "invoice order customer seller buyer supplier issuer delivery shipping \
    issue due payment birth contract account phone fax tax vat discount item product company bank \
    quote receipt document policy claim serial tracking booking start end expiry billing net gross \
    purchase employee patient recipient sender service arrival departure registration file";
pub const NUMBER: &str = "number";
pub const TITLES: &str = "invoice receipt quote";
pub const OF: &str = "of the";
/// Another language has these too, so they speak for neither. They are spelt without accents.
pub const LOOKALIKES: &str = "die den pays data note notes art sum tot van per net son sous ton \
    met war hat man bin pas plus via non con come dove era sin solo mars mar marco mayo may jan \
    feb apr jun jul aug sep sept oct nov dec set ago out gen mag sale tag ort pos position \
    positions article articles commission designation reference references piece pieces resume \
    lieu nation pension prime rue port ref tel mail mobile portable cell client clients contact \
    incl excl inclusive exclusive datum nr num no ca id iban bic vendor concept fin final dates \
    provincia region base abono credit debit profession post mat med men till fax rest cap ht et \
    el la le de du des di da do al am an en es um im ne na op os un st th ex ad ab se si so lo ma \
    me mi para nom pa po ta te za ze tax taxes sex status information informations signature \
    comment comments observations echeance cause motif object objet assure transport emission \
    fiscal nature balance solder remise bon ben dan als ans ii iii sur sub pre pro cod code codes \
    dat multiple annual termin terminus lager gross patient quota sigma genre format formation";
