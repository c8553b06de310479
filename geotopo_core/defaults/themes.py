"""Words that make no theme, and categories that make one together."""

import re

# The usual names of the field that says who wrote a text.
AUTHOR_FIELDS = re.compile(
    r"^(?:(?:author|user|owner|reviewer|host)_?id|author|user(?:_?name)?|screen_name)$"
)

# A category of these words alone names no subject, or only one of the many parts of a site.
VAGUE_CATEGORIES = (
    "yes other unknown general multi regional local international shop store shopping retail office company "
    "building public amenity "
    "professional service structure and geography brownfield greenfield construction "
    "park garden playground pitch picnic site swimming pool fuel ticket platform parking "
    "sculpture statue bust installation relief stone plaque memorial fountain "
    "tennis soccer basketball baseball volleyball table field hockey athletics boules chess"
)

# The categories of one line are one subject, so their venues count together.
RELATED_CATEGORIES = (
    "bar, pub, nightclub, night club, dance club, cocktail bar, wine bar, beer bar, dive bar, lounge",
    "clothes, clothing, clothing store, fashion, boutique, shoe, shoe store, fashion accessory",
    "art, gallery, art gallery, antique, antique store",
    "jewelry, jewelry store, jeweller, watch",
    "computer, computer store, electronic, hifi, radiotechnic",
    "furniture, furniture store, interior decoration, carpet, lighting, bed",
    "fabric, fabric store, sewing, haberdashery",
    "gift, gift shop, souvenir, souvenir shop",
    "erotic, adult store, brothel, stripclub, strip club",
    "hotel, hostel, guest house, motel",
    "cemetery, grave yard, graveyard",
    "university, college, dormitory",
    "doctor, clinic, hospital",
    "car, car dealer, car repair, car part, tyre, automotive repair",
    "mural, graffiti, street art",
    "lgbtq bar, lgbtq pub, lgbtq nightclub, gay bar",
    "indian restaurant, pakistani restaurant, bangladeshi restaurant, sri lankan restaurant",
)

# Every neighbourhood has some of these, so it takes far more of them to make a street known for it.
EVERYDAY_CATEGORIES = (
    "fast food, convenience, convenience store, supermarket, grocery store, kiosk, chemist, pharmacy, "
    "doityourself, laundry, dry cleaning, hairdresser, hair salon, beauty, beauty salon, nail salon, "
    "bank, doctor, dentist, school, kindergarten, place of worship, christian place of worship, hotel"
)

# A phrase of text with one of these words is an address.
STREET_WORDS = (
    "street st avenue ave road rd boulevard blvd drive lane rue calle carrer avenida rua via viale strasse "
    "straat gasse"
)

# A text with one of these words advertises a job or a place to stay. So does one with a code such as "2br".
ADVERT_WORDS = (
    "hiring vacancy vacancies careerarc recruiting recrute cdi stellenangebot vacature 求人 招聘 "
    "apt condo bedroom bedrooms bdrm furnished sublet sleeps "
    "appart meublé ferienwohnung bilocale monolocale 賃貸 民泊"
)
# These have other meanings too, so it takes two of them, or one in a layer that is full of adverts.
WEAK_ADVERT_WORDS = (
    "job jobs apply emploi empleo vaga 募集 flat studio loft suite suites bd br bed beds room rooms "
    "rm bath rent rental lease appartement chambre chambres pièces wohnung zimmer kamer apartamento "
    "habitación piso appartamento stanza quarto apartment 公寓"
)

# The qualities of a street that a search measures, and the words for each.
QUALITY_WORDS = {
    "quiet": "quiet calm peaceful tranquil sleepy",
    "busy": "busy lively bustling vibrant active",
    "leafy": "leafy green tree-lined shady",
    "waterside": "waterside waterfront riverside canalside seaside",
    "high-rise": "high-rise tall skyscraper skyscrapers",
    "low-rise": "low-rise",
    "narrow": "narrow alley alleys",
    "wide": "wide broad",
}
# A layer of categories is one of trees if its name or its field has one of these words.
TREE_WORDS = "tree trees species genus taxon arbres essence baum bäume baumart bomen boomsoort árboles"
