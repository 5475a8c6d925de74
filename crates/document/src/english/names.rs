//! The words in and around the names of people and places.

use std::collections::HashSet;
use std::sync::LazyLock;

pub const PARTICLES: &str =
    "van von der den de del della di da das dos do du la le el al bin bint binti ibn ben ter ten y";
pub const TITLES: &str = "mr mrs ms miss mx dr prof sir dame rev";
pub const SUFFIXES: &str = "jr sr";
/// Taggers take these into the name that follows.
pub const LEADS: &str = "cc bcc attn fwd ping ask call tell email dear hi hello hey thanks";
pub const FAMILY_LABELS: &str = "last family surname lastname lname maiden";
pub const GREETINGS: &str = "hi hello hey dear thanks thx cheers regards sincerely morning sorry";
/// A name follows each of these.
pub const INTRODUCTIONS: [&str; 5] = ["name is", "name's", "name’s", "my names", "name:"];
/// Keys and headings whose values are always people.
pub const PERSON_LABELS: &str = "first name,last name,middle name,given name,family name,surname,\
    forename,full name,firstname,lastname,fullname,fname,lname,maiden name,patient,patient name,\
    employee name,contact name,contact person,cardholder,card holder,cardholder name,name on card,\
    next of kin,emergency contact,student name,guest name,passenger,passenger name,attn";

/// Common given names that are no ordinary words.
const GIVEN_NAMES: &str = "aaron abdul adam adrian ahmad ahmed aisha alan albert alejandro alex \
    alexander alexandra ali alice alicia alison amanda amelia amir amit amy ana anders andre \
    andrea andreas andrew andy angela anil anita anjali ann anna anne anthony antonio arjun \
    arthur ashley barbara ben benjamin beth betty brandon brenda brian bruce bruno carl carla \
    carlos carmen caroline catherine charles charlie charlotte chen chloe chris christina \
    christine christopher cindy claire clara claudia colin craig cynthia dan daniel daniela \
    danny dave david deborah deepak denise dennis derek diana diane diego dmitri donald donna \
    dorothy douglas dylan eduardo edward elena elizabeth ella ellen emily emma eric erik erin \
    ethan eva fatima felix fernando fiona francesca francisco fred gabriel gary george giovanni \
    giulia gloria gordon greg gregory hannah hans harold harry hassan helen henry hiroshi hugo \
    ian ibrahim igor ines ingrid irene isaac isabel isabella ivan jacob jake james jamie jan \
    jane janet jason javier jean jeff jeffrey jen jennifer jenny jeremy jerry jessica jill jim \
    joan joanna joe johan john jon jonathan jorge jose josé joseph josh joshua joyce juan judith \
    judy julia julian julie justin karen karl kate katherine kathleen kathy katie keith kelly \
    ken kenji kenneth kevin kim kimberly klaus kyle larry lars laura lauren leah lena leo liam \
    linda lisa liz louis louise luca lucas lucia lucy luis luke manuel marco marcus margaret \
    maria maría marie mario marta martha martin mary matt matthew maya megan mehmet mei melissa \
    mia michael michelle miguel mike mohamed mohammed monica muhammad nadia nancy natalie \
    natasha nathan neha neil nicholas nick nicole nina noah olga oliver olivia omar oscar pablo \
    pamela paolo patricia patrick paul paula pedro pete peter phil philip pierre piotr pooja \
    priya rachel rafael rahul raj rajesh ralph ravi raymond rebecca ricardo richard rita robert \
    roberto roger ronald rosa roy ruth ryan sally sam samantha samuel sandra sanjay sara sarah \
    scott sean sergei sharon simon sofia sophia sophie stefan stephanie stephen steve steven \
    stuart sunil susan sven tanya teresa terry thomas tim timothy tina todd tom tomas tony tracy \
    tyler valerie vanessa victor vikram vincent walter wayne wei wendy william yuki yusuf \
    zachary zoe";

/// Given names that are also words, and count only before a surname.
pub const WORDLIKE_NAMES: &str = "amber april art bill bob carol chase chuck cliff dawn dean \
    drew faith frank gene ginger grace grant hazel holly hope hunter iris ivy jack jade jay joy \
    june lily mark mason max miles olive pat pearl penny ray rich rob robin rose ruby sandy sue \
    violet wade";

/// Large cities, countries and states. Two of them side by side are two places.
const PLACES: &str = "abu dhabi,accra,amsterdam,ankara,antwerp,athens,atlanta,auckland,austin,\
    baltimore,bangalore,bangkok,barcelona,beijing,beirut,belfast,belgrade,berlin,bern,birmingham,\
    bogota,bologna,bordeaux,boston,bratislava,brisbane,bristol,brussels,bucharest,budapest,\
    buenos aires,cairo,calgary,cape town,cardiff,casablanca,chennai,chicago,cleveland,cologne,\
    copenhagen,dallas,delhi,denver,detroit,dhaka,doha,dubai,dublin,edinburgh,florence,frankfurt,\
    geneva,glasgow,hamburg,hanoi,havana,helsinki,hong kong,houston,istanbul,jakarta,jerusalem,\
    johannesburg,karachi,kiev,kolkata,krakow,kuala lumpur,kyiv,kyoto,lagos,las vegas,leeds,lima,\
    lisbon,liverpool,ljubljana,london,los angeles,lyon,madrid,manchester,manila,marseille,\
    melbourne,mexico city,miami,milan,minneapolis,montreal,moscow,mumbai,munich,nairobi,naples,\
    nashville,new delhi,new orleans,new york,orlando,osaka,oslo,ottawa,paris,perth,philadelphia,\
    phoenix,pittsburgh,portland,porto,prague,reykjavik,riga,riyadh,rome,rotterdam,san diego,\
    san francisco,santiago,sao paulo,seattle,seoul,seville,shanghai,singapore,sofia,stockholm,\
    stuttgart,sydney,taipei,tallinn,tehran,tel aviv,tokyo,toronto,tunis,turin,valencia,vancouver,\
    venice,vienna,vilnius,warsaw,wellington,zagreb,zurich,\
    argentina,australia,austria,bangladesh,belgium,brazil,bulgaria,canada,chile,china,colombia,\
    croatia,cuba,denmark,egypt,england,estonia,ethiopia,finland,france,germany,ghana,greece,\
    hungary,iceland,india,indonesia,iran,iraq,ireland,israel,italy,japan,kenya,latvia,lithuania,\
    malaysia,mexico,morocco,netherlands,new zealand,nigeria,norway,pakistan,peru,philippines,\
    poland,portugal,qatar,romania,russia,saudi arabia,scotland,serbia,slovakia,slovenia,\
    south africa,south korea,spain,sweden,switzerland,taiwan,thailand,turkey,uk,ukraine,usa,\
    vietnam,wales,\
    alabama,alaska,arizona,california,colorado,florida,georgia,illinois,indiana,louisiana,\
    maryland,massachusetts,michigan,minnesota,missouri,nevada,new jersey,ohio,ontario,oregon,\
    pennsylvania,quebec,tennessee,texas,utah,virginia,washington,wisconsin";

/// Whether a word such as "Attn" or "Dear" stands before a name, and is no part of it.
pub fn precedes_name(word: &str) -> bool {
    super::is_listed(LEADS, word)
}

pub fn is_given_name(word: &str) -> bool {
    static SET: LazyLock<HashSet<&str>> = LazyLock::new(|| GIVEN_NAMES.split(' ').collect());
    SET.contains(word.to_lowercase().as_str())
}

pub fn is_known_place(words: &str) -> bool {
    static SET: LazyLock<HashSet<&str>> = LazyLock::new(|| PLACES.split(',').collect());
    SET.contains(words.to_lowercase().as_str())
}
