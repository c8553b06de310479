// Find streets by any part of their names, whatever the case, the accents and the abbreviations.
const MAX_FOUND = 8;
const PLAIN_LETTERS = { ß: "ss", ø: "o", ł: "l", đ: "d", æ: "ae", œ: "oe", ı: "i" };
const SHORT_FORMS = new Map(Object.entries({
  saint: "st", sankt: "st", sint: "st", street: "st", sainte: "ste", mount: "mt", fort: "ft", doctor: "dr", drive: "dr",
  avenue: "ave", av: "ave", road: "rd", boulevard: "blvd", north: "n", south: "s", east: "e", west: "w",
}));
const ORDINALS = (
  "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth " +
  "fifteenth sixteenth seventeenth eighteenth nineteenth"
).split(" ");
const TENS = "twent thirt fort fift sixt sevent eight ninet".split(" ");

// Lower case, without accents, punctuation and leading zeros.
const fold = (text) =>
  text.normalize("NFKD").toLowerCase().replace(/[\u0300-\u036f'’]/g, "").replace(/[ßøłđæœı]/g, (letter) => PLAIN_LETTERS[letter])
    .replace(/[^\p{L}\p{M}\p{N}]+/gu, " ").replace(/\b0+(?=\d)/g, "").trim();

function spellOrdinal(number) {
  if (number < 20) return ORDINALS[number];
  const tens = TENS[Math.floor(number / 10) - 2];
  return number % 10 ? `${tens}y ${ORDINALS[number % 10]}` : `${tens}ieth`;
}

// One spelling for "3rd street" and "third st", or for "saint charles avenue" and "st charles ave".
const standardise = (folded) =>
  folded.replace(/\b(\d\d?)(st|nd|rd|th)\b/g, (_, digits) => spellOrdinal(+digits)).replace(/\S+/g, (word) => SHORT_FORMS.get(word) ?? word);

// A name's two search keys: as it is written, and in the standard spelling.
const searchKeys = (name) => [fold(name), standardise(fold(name))].map((key) => ` ${key} `);

const abbreviates = (short, word) => short && short[0] === word[0] && new RegExp([...short].join(".*"), "u").test(word);

// The kinds of match, best first. `key` and `query` begin and end with a space.
const MATCHES = [
  (key, query) => key === query,
  (key, query) => key.startsWith(query),
  (key, query) => key.startsWith(query.trimEnd()),
  (key, query, words) => words.every((word) => key.includes(` ${word} `)),
  (key, query, words) => words.every((word) => key.includes(` ${word}`)),
  (key, query) => key.includes(query.trim()),
  (key, query, words) => key.includes(` ${words[0]} `) && words.every((word) => key.split(" ").some((own) => abbreviates(own, word))),
];

// `streets` have `keys`, and come in the order in which equal matches are listed.
function findStreets(streets, text) {
  const queries = searchKeys(text).map((query) => [query, query.trim().split(" ")]);
  const found = MATCHES.flatMap((matches) =>
    streets.filter(({ keys }) => keys.some((key, form) => matches(key, ...queries[form]))).slice(0, MAX_FOUND),
  );
  return [...new Set(found)].slice(0, MAX_FOUND);
}
