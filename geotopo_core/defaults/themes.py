"""Words that make no theme."""

# Categories that name no subject.
VAGUE_CATEGORIES = (
    "yes, other, unknown, shop, store, shopping, retail, office, company, building, amenity, general, "
    "professional services, brownfield, greenfield, construction, structure and geography"
)

# A text with one of these words advertises a job or a place to stay. So does one with a code such as "2br".
ADVERT_WORDS = (
    "hiring job jobs vacancy vacancies careerarc recruiting recrute emploi cdi stellenangebot vacature "
    "empleo vaga 求人 募集 招聘 "
    "apartment apt aptmt flat condo studio loft suite suites bedroom bedrooms bdrm bd br bed beds room rooms "
    "rm bath furnished sublet rent rental lease sleeps "
    "appartement appart chambre chambres meublé pièces wohnung ferienwohnung zimmer kamer apartamento "
    "habitación piso appartamento stanza bilocale monolocale quarto 賃貸 民泊 公寓"
)
