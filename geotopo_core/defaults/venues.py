"""The words by which a venue's category is put into a group, beyond OpenStreetMap's own tags.

They cover Geofabrik's classes and the English names of Overture's and Foursquare's categories. Words are
singular and apart by spaces, and a hyphen joins those of a phrase.
"""

from .osm import FURNITURE

PARKS = "parks"
# A layer is taken for venues if this share of its items fall into groups. Street trees and crimes do not.
KNOWN_SHARE_OF_VENUES = 0.3

# A category that ends in one of these words, or failing that has one, is of its group.
GROUP_WORDS = {
    "restaurants": "diner bistro brasserie eatery steakhouse steak-house pizzeria pizza trattoria osteria "
    "taqueria creperie grill buffet cafeteria canteen burger sushi ramen noodle sandwich sandwich-shop "
    "salad salad-bar snack-bar sushi-bar oyster-bar noodle-bar food-truck food-stand street-food soul-food "
    "takeaway barbecue bbq-joint joint kebab pancake-house noodle-house breakfast brunch fish-and-chip "
    "dining dining-and-drinking eat-and-drink food-and-drink",
    "cafes": "coffee-shop coffeehouse coffee-house tea-room tearoom tea-house teahouse bubble-tea "
    "bubble-tea-shop juice juice-bar smoothie espresso-bar coffee-bar dessert dessert-shop gelato "
    "ice-cream-shop ice-cream-parlor frozen-yogurt frozen-yoghurt frozen-yoghurt-shop frozen-yogurt-shop "
    "donut donut-shop bagel-shop cupcake-shop patisserie",
    "nightlife": "night-club dance-club comedy-club strip-club jazz-club rock-club lounge gastropub tavern "
    "saloon speakeasy brewpub brewery taproom beer-garden beer-hall izakaya sake-bar karaoke cabaret disco "
    "discotheque nightlife-spot adult-entertainment brothel love-hotel pachinko pachinko-parlor pool-hall",
    "everyday shops": "grocer grocery-store delicatessen liquor drugstore drug-store candy chocolate "
    "chocolatier fishmonger market market-place farmers-market bodega minimart off-licence fruit vegetable "
    "rice spice nutrition-supplement",
    "fashion": "clothing apparel shoe footwear jeweller jeweler jewellery watch accessory lingerie bridal "
    "handbag eyewear shopping-center shopping-centre shopping-mall shopping-plaza outlet perfume "
    "beauty-supply",
    "home goods": "home-improvement home-good home-decor home-and-garden mattress garden-center "
    "nursery-and-gardening rug household homeware diy",
    "other shops": "store retail shopping book bookshop bookstore gift souvenir florist flower "
    "mobile-phone electronic computer camera photo stationery toy game video video-game music record "
    "musical-instrument hat candle cookware fishing hifi hobby anime bicycle bike outdoor sporting-good "
    "pet variety-store second-hand thrift charity fabric sewing craft frame ticket lottery erotic cannabis "
    "e-cigarette vape medical-supply hearing-aid baby-good party herbalist",
    "personal services": "salon barber barbershop hair nail nail-bar spa laundromat dry-cleaner cleaner "
    "travel-agent funeral-home funeral-service printing print-shop copy-shop shipping-center veterinarian "
    "groomer piercing beauty-and-spa health-and-beauty-service",
    "finance": "credit-union financial-service currency-exchange insurance-agency accounting investing "
    "mortgage banking-and-finance bookmaker",
    "offices": "office company corporate headquarters agency firm lawyer attorney law legal-service "
    "consultant consulting consultancy architect estate-agent real-estate real-estate-agent coworking "
    "business-center startup software advertising marketing publisher professional-service "
    "business-and-professional-service business-to-business convention-center non-profit nonprofit "
    "association",
    "government": "town-hall city-hall parliament capitol ministry consulate court police-station "
    "police-department fire-department government-building government-office government-service "
    "public-service jail military",
    "education": "academy preschool nursery-school day-care daycare child-care campus institute tutoring "
    "dormitory student-center",
    "health": "doctor physician medical medical-center health health-care dental orthodontist surgeon "
    "surgery chiropractor optometrist therapist therapy physiotherapist psychologist acupuncture "
    "urgent-care emergency-room pediatrician laboratory hospice retirement-home assisted-living "
    "doctor-office dentist-office health-and-medical health-and-medicine",
    "community": "church cathedral chapel mosque synagogue temple shrine christian muslim jewish buddhist "
    "hindu sikh taoist shinto religious religious-organization spiritual-center community-center "
    "community-service social-service senior-center youth-organization homeless-shelter "
    "community-and-government",
    "culture": "theater movie-theater opera opera-house concert-hall performing-art art-center "
    "cultural-center cultural-centre auditorium art-and-entertainment",
    "sights": "attraction landmark monument viewpoint lookout castle palace fort ruin zoo aquarium "
    "theme-park amusement-park water-park lighthouse observation-tower archaeological historic-site "
    "historical-building tour attraction-and-activity",
    "hotels": "inn resort lodge lodging accommodation bed-and-breakfast guesthouse ryokan campground "
    "alpine-hut",
    PARKS: "cemetery graveyard beach forest trail botanical-garden community-garden plaza "
    "landmark-and-outdoor",
    "sport and leisure": "gym fitness fitness-centre yoga yoga-studio pilates pilates-studio dance-studio "
    "fitness-studio martial-art sport-centre sport-center sport-hall sport-club stadium arena bowling "
    "bowling-alley ice-rink climbing marina golf golf-course water-sport recreation recreation-center "
    "arcade escape-game billiard sport-and-recreation active-life",
    "transport": "station train-station railway-station airport terminal pier travel-and-transportation",
    "car services": "garage auto automotive auto-repair auto-body body-shop mechanic tire tyre gas-station "
    "petrol-station fuel-station service-station car-dealer car-dealership motorcycle-repair towing "
    "oil-change truck",
    "workshops and trade": "warehouse factory manufacturer manufacturing industrial industry workshop "
    "wholesaler supplier distribution distribution-center logistics freight storage storage-facility depot "
    "contractor construction carpenter plumber plumbing electrician welder metal machine-shop lumber "
    "building-supply scrap-yard junkyard plant works glaziery",
    "vacant": "brownfield disused",
    FURNITURE: "parking-lot parking-garage car-park bus-stop tram-stop subway-entrance gate bollard "
    "lift-gate cycle-barrier stile toll-booth restroom toilet vending camera-surveillance tourist-info "
    "comms-tower water-tower water-well street-lamp hydrant bike-rack bike-rental bike-sharing "
    "ev-charging-station public-art sculpture statue intersection road bridge swimming-pool private-garden "
    "backyard home-private residential-building apartment-building apartment-or-condo",
}

# Whole categories that mean something else inside a longer one. A bare "garden" is nearly always a private
# one, Google adds "establishment" to every venue, and vector tiles call a pitch by its sport.
WHOLE_CATEGORIES = {
    FURNITURE: "garden point-of-interest establishment",
    PARKS: "pitch track tennis basketball baseball soccer volleyball beachvolleyball table-tennis athletic "
    "multi running skateboard american-football field-hockey handball equestrian rowing swimming chess "
    "boule cycling",
    "other shops": "sport",
    "culture": "art",
}

# Venues that can make a street an institution's, where a kindergarten or a dentist cannot.
INSTITUTIONS = (
    "university college campus research-institute hospital medical-center townhall town-hall city-hall "
    "parliament capitol ministry courthouse embassy diplomatic government government-building "
    "government-office public-building prison library museum opera opera-house concert-hall cathedral"
)

# One and several of each group, as a sentence names them.
NOUNS = {
    "restaurants": ("restaurant", "restaurants"),
    "cafes": ("cafe", "cafes"),
    "nightlife": ("bar", "bars"),
    "everyday shops": ("everyday shop", "everyday shops"),
    "fashion": ("fashion shop", "fashion shops"),
    "home goods": ("home goods shop", "home goods shops"),
    "other shops": ("specialist shop", "specialist shops"),
    "personal services": ("personal service", "personal services"),
    "finance": ("bank", "banks"),
    "offices": ("office", "offices"),
    "government": ("public office", "public offices"),
    "education": ("education venue", "education venues"),
    "health": ("clinic", "clinics"),
    "community": ("community venue", "community venues"),
    "culture": ("cultural venue", "cultural venues"),
    "sights": ("sight", "sights"),
    "hotels": ("hotel", "hotels"),
    PARKS: ("open space", "open spaces"),
    "sport and leisure": ("sports venue", "sports venues"),
    "transport": ("station", "stations"),
    "car services": ("garage", "garages"),
    "workshops and trade": ("workshop", "workshops"),
    "vacant": ("vacant site", "vacant sites"),
    "other": ("other venue", "other venues"),
}
GROUPS = tuple(NOUNS)
