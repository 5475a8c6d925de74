//! The words that announce personal data. Phrases are parted by commas, and have no digits.

/// For each subject: the phrases that name it, in a text or as a caller's type, and then those
/// that only hint at it in a text.
pub type Spellings = (&'static str, &'static str);

pub const CARD: Spellings = (
    "card,credit card,creditcard,debit card,cardnumber,cc,ccn,primary account number",
    "visa,mastercard,amex,american express,discover,maestro,jcb,diners,unionpay",
);
pub const PAN: Spellings = ("pan", "");
pub const CARD_EXPIRY: Spellings = (
    "card expiry,card expiration,card expiry date,card expiration date,card exp",
    "exp,expiry,expires,expiration,expiring,valid thru",
);
pub const SECURITY_CODE: Spellings =
    ("cvv,cvc,csc,security code,card verification,card cvv,card cvc", "");
pub const IBAN: Spellings = ("iban,international bank account", "");
pub const ACCOUNT: Spellings = (
    "account number,account no,account num,bank account,bank number,acct,bban",
    "account,acc,a c,checking,savings",
);
pub const BANK_DETAILS: Spellings = ("bank detail,banking detail,bank information", "");
pub const ROUTING: Spellings = ("routing,aba,rtn,transit number", "");
pub const SORT_CODE: Spellings = ("sort code,sortcode,s c,bsb", "");
pub const BIC: Spellings = ("bic,swift code,swift bic", "swift");
pub const WALLET: Spellings =
    ("crypto,crypto wallet,wallet address,bitcoin address,ethereum address", "wallet,bitcoin,btc");
pub const IP: Spellings = (
    "ip,ipv,ipaddress,ipaddr,internet protocol,network address",
    "host,server,gateway,dns,addr,inet,ping,src,dst,proxy,resolver,nameserver",
);
pub const MAC: Spellings = ("mac,macaddress,hardware address,bssid", "ether,hwaddr");
pub const PHONE: Spellings = (
    "phone,telephone,tel,mobile,fax,cellphone,phonenumber,cell number,contact number,contact no,\
    landline,msisdn,whatsapp,callback number",
    "call,called,calling,caller,callback,ring,dial,dialed,dialled,text me,txt,sms,reach,reached,\
    contact,cell,mob,ph,my number,his number,her number,new number,our number,hotline,helpline",
);
pub const SSN: Spellings = ("ssn,social security,ss number,socialsecuritynumber", "social,ss");
pub const ITIN: Spellings = ("itin,individual taxpayer", "");
pub const EIN: Spellings = ("ein,fein,employer identification,employer id", "");
pub const NINO: Spellings = ("nino,national insurance,ni number,ni no", "ni");
pub const NHS: Spellings = ("nhs,national health service", "");
pub const CANADIAN_SIN: Spellings = ("sin,social insurance", "");
pub const AADHAAR: Spellings = ("aadhaar,aadhar,aadhaar card,aadhar card,uidai", "");
pub const INDIAN_PAN: Spellings = ("pan card,in pan,indian pan,permanent account number", "");
pub const CPF: Spellings = ("cpf", "");
pub const CNPJ: Spellings = ("cnpj", "");
pub const DNI: Spellings = ("dni,nie,nif", "");
pub const AUSTRALIAN_TFN: Spellings = ("tfn,tax file", "");
pub const DUTCH_BSN: Spellings = ("bsn,burgerservicenummer", "");
pub const PESEL: Spellings = ("pesel", "");
pub const PERSONNUMMER: Spellings = ("personnummer", "");
pub const CODICE_FISCALE: Spellings = ("codice fiscale,fiscal code", "");
pub const FRENCH_NIR: Spellings = ("nir,insee,sécurité sociale", "");
pub const GERMAN_TAX_ID: Spellings = ("steuer id,steueridentifikationsnummer,idnr", "");
pub const NRIC: Spellings = ("nric", "fin");
pub const CHINESE_ID: Spellings = ("resident id,resident identity,resident identity card", "");
pub const CURP: Spellings = ("curp", "");
pub const NATIONAL_ID: Spellings = (
    "national id,national identity,national identification,national identifier,national number,\
    id card,identity card,identity number,personal id,personal identity,citizen id",
    "",
);
pub const GOVERNMENT_ID: Spellings = (
    "government id,government issued id,government identifier,government identification,gov id,\
    govt id,identity document,id document",
    "",
);
pub const TAX_ID: Spellings = (
    "tax id,taxid,tax number,tax no,tax identification,tax identifier,taxpayer id,taxpayer number,\
    taxpayer identification,tax reference,tin,utr,vat number,vat id,vat no",
    "",
);
pub const PASSPORT: Spellings = ("passport", "");
pub const DRIVING_LICENCE: Spellings = (
    "driver license,driver licence,driver s license,driver s licence,driving licence,\
    driving license,license number,licence number,driverlicense,dl,dln",
    "license,licence,lic",
);
pub const PLATE: Spellings = (
    "license plate,licence plate,number plate,plate number,registration plate,vehicle registration",
    "plate,reg",
);
pub const MEDICAL_RECORD: Spellings =
    ("mrn,medical record number,medical record no,patient id,patient number", "medical record");
pub const POSTCODE: Spellings = ("zip,zipcode,postcode,post code,postal code,pin code,pincode", "");
pub const PIN: Spellings = ("pin,pin code,card pin,otp,one time code,verification code", "");
pub const PASSWORD: Spellings = ("password,passwd,pwd,passcode,passphrase", "pw,pass");
pub const API_KEY: Spellings = (
    "api key,apikey,api token,access token,auth token,access key,secret key,client secret",
    "token,bearer",
);
pub const SECRET: Spellings = ("secret,credential", "");
pub const USERNAME: Spellings = ("username,user name,login name,screen name", "user,login");
pub const BIRTH_DATE: Spellings =
    ("date of birth,dob,d o b,birth date,birthdate,birthday,dateofbirth,birth", "born,bday");
pub const ANY_PERSONAL: Spellings = (
    "pii,personal data,personal information,personally identifiable information,sensitive data,\
    sensitive information",
    "",
);
/// The numbers of things, which look like those of people.
pub const REFERENCE: Spellings = (
    "order,invoice,inv,ticket,case,tracking,ref,reference,sku,serial,part,model,item,product,po,\
    booking,confirmation,transaction,txn,receipt,shipment,parcel,claim,policy,batch,lot,isbn,imei,\
    ean,upc,barcode,gift card,loyalty card,sim card,graphics card,timestamp,ts,epoch,amount,total,\
    balance,price,trace,request id,session,job,rma,quote,awb",
    "",
);
pub const VERSION: Spellings = (
    "version,ver,v,build,firmware,release,released,rev,revision,patch,upgrade,upgraded,update,\
    updated,downgrade,downgraded,installed,driver,sdk,section,clause,chapter,paragraph,oid",
    "",
);

/// They may stand between a cue and its value, or end a type's name, and change nothing.
pub const FILLERS: &str = "number no nr num nbr id identifier identification code address addr \
    detail info value is was are s it its my the a an of me us him her at on to as new old \
    correct now be should reads date digit";
/// After one of these, a phrase no longer says what a type is, but whose or what for.
pub const LINKS: &str = "of for that which to on by from with as such like used not except";
pub const LIST_JOINTS: [&str; 5] = ["", "or", "and", "to", "then"];
/// They lead from a value to what it is: "… is my number".
pub const BACK_LINKS: [&str; 5] = ["(", "is my", "is her", "is his", "is the"];
pub const SETTING_VERBS: [&str; 4] = ["is", "was", "to", "now"];
/// A type that is named with these alone takes any identifier.
pub const GENERIC_IDS: &str = "id identifier identification number no code unique";
/// A type that is named with these alone takes any person.
pub const PERSON_TYPES: &str = "name full person personal people per human individual s";
pub const ROLES: &str = "patient contact guest student child parent recipient caller staff";
pub const EXTENSION: &str = r"x|ext\.?:?|extn\.?|extension";
/// The ends of a street's name that are seldom anything else, even in lower case.
pub const PLAIN_STREETS: &str =
    "street|st|road|rd|avenue|ave|lane|ln|boulevard|blvd|terrace|crescent|parkway|pkwy|drive|dr";
/// "A 20 minute drive" and "a 2 tb hard drive" are no addresses.
pub const JOURNEY_UNITS: &str =
    "min mins minute minutes hour hours hr day days mile miles km wheel lane gb tb usb hard flash";
pub const FLATS: &str = "apt|apartment|flat|unit|suite|ste|floor|room";
