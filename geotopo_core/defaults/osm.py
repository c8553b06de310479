"""What is taken from an OpenStreetMap extract."""

# Values of the highway tag. A class brings its slip roads (primary_link...) with it.
ROAD_CLASSES = (
    "motorway",
    "trunk",
    "primary",
    "secondary",
    "tertiary",
    "unclassified",
    "residential",
    "living_street",
    "road",
    "busway",
    "pedestrian",
    "service",
)
OTHER_ROAD_CLASSES = ("footway", "cycleway", "path", "steps", "track")
# Without a name, these are driveways and the aisles of car parks.
NAMED_ONLY = ("service",)
# Closed to walkers unless the foot tag opens them.
MOTOR_ONLY_CLASSES = ("motorway", "busway", "bus_guideway", "raceway")
# Open to walkers unless a tag closes them.
WALKABLE_CLASSES = (
    *(name for name in ROAD_CLASSES + OTHER_ROAD_CLASSES if name not in MOTOR_ONLY_CLASSES),
    *("bridleway", "corridor", "platform", "elevator", "crossing"),
)
# From a tag to the category of a transit stop.
STOP_TAGS = {
    "railway=station": "station",
    "railway=halt": "station",
    "amenity=bus_station": "station",
    "amenity=ferry_terminal": "station",
    "railway=tram_stop": "tram stop",
    "highway=bus_stop": "bus stop",
}

# The keys that make a place. One with several takes the first that is not street furniture.
PLACE_KEYS = ("amenity", "shop", "tourism", "leisure", "healthcare", "office", "craft", "historic")
FURNITURE = "street furniture"
# Street furniture that may give a street its theme.
ARTWORK_TAGS = ("tourism=artwork", "amenity=artwork", "historic=memorial")
# The fields of a place that are finer than its category. Several values are separated by semicolons.
DETAIL_FIELDS = (
    *("cuisine", "religion", "denomination", "clothes", "artwork_type", "sport"),
    *("museum", "genre", "origin", "books", "beauty", "lgbtq"),
)

_GROUPS = {
    "restaurants": {"amenity": "restaurant fast_food food_court"},
    "cafes": {"amenity": "cafe ice_cream", "shop": "coffee tea pastry"},
    "nightlife": {
        "amenity": "bar pub biergarten nightclub casino gambling stripclub hookah_lounge karaoke_box",
        "leisure": "adult_gaming_centre dance",
    },
    "everyday shops": {
        "amenity": "pharmacy marketplace",
        "shop": "supermarket convenience grocery kiosk bakery butcher greengrocer deli alcohol beverages "
        "wine cheese seafood confectionery health_food chemist newsagent tobacco general food dairy farm",
    },
    "fashion": {
        "shop": "clothes shoes boutique jewelry watches bag leather fashion fashion_accessories cosmetics "
        "perfumery department_store mall",
    },
    "home goods": {
        "shop": "furniture interior_decoration houseware kitchen bed carpet curtain lighting appliance "
        "doityourself hardware garden_centre paint bathroom_furnishing flooring antiques",
    },
    "other shops": {"shop": "*"},
    "personal services": {
        "amenity": "post_office driving_school internet_cafe veterinary public_bath",
        "shop": "hairdresser beauty massage tattoo optician laundry dry_cleaning tailor travel_agency "
        "funeral_directors copyshop locksmith pet_grooming shoe_repair",
        "craft": "shoemaker tailor dressmaker key_cutter photographer",
        "leisure": "sauna tanning_salon",
    },
    "finance": {
        "amenity": "bank bureau_de_change money_transfer",
        "shop": "pawnbroker money_lender",
        "office": "financial financial_advisor insurance accountant tax_advisor",
    },
    "offices": {"amenity": "coworking_space studio conference_centre", "office": "*"},
    "government": {
        "amenity": "townhall courthouse embassy police fire_station public_building prison",
        "office": "government diplomatic administrative",
    },
    "education": {
        "amenity": "school kindergarten childcare college university language_school music_school "
        "research_institute",
        "office": "educational_institution research",
    },
    "health": {"amenity": "hospital clinic doctors dentist nursing_home", "healthcare": "*"},
    "community": {
        "amenity": "place_of_worship community_centre social_facility social_centre library monastery",
        "office": "religion",
    },
    "culture": {
        "amenity": "theatre cinema arts_centre events_venue music_venue exhibition_centre planetarium",
        "tourism": "museum gallery",
        "shop": "art",
    },
    "sights": {"tourism": "*", "historic": "*"},
    "hotels": {"tourism": "hotel hostel motel guest_house apartment chalet camp_site caravan_site"},
    "parks": {
        "amenity": "grave_yard",
        "leisure": "park garden playground dog_park nature_reserve common",
        "tourism": "picnic_site",
    },
    "sport and leisure": {"amenity": "dojo", "leisure": "*"},
    "transport": {"amenity": "bus_station ferry_terminal"},
    "car services": {
        "amenity": "fuel car_wash car_rental vehicle_inspection",
        "shop": "car car_repair car_parts tyres motorcycle",
    },
    "workshops and trade": {"shop": "trade wholesale storage_rental", "craft": "*"},
    "vacant": {"shop": "vacant", "office": "vacant"},
    "other": {"amenity": "*"},
    FURNITURE: {
        "amenity": "bench waste_basket waste_disposal recycling vending_machine post_box letter_box "
        "parcel_locker telephone atm toilets drinking_water water_point fountain clock shelter grit_bin "
        "life_ring bbq public_bookcase table lounger ashtray artwork luggage_locker photo_booth "
        "parking parking_space parking_entrance loading_dock bicycle_parking motorcycle_parking "
        "bicycle_rental bicycle_repair_station car_sharing charging_station compressed_air taxi "
        "trolley_bay ticket_validator hunting_stand",
        "tourism": "artwork information",
        "historic": "memorial plaque boundary_stone milestone wayside_cross wayside_shrine",
        "leisure": "picnic_table outdoor_seating firepit bleachers fitness_station parklet slipway",
    },
}
# From a tag to its group. `key=*` stands for every other value of the key.
PLACE_GROUPS = {
    f"{key}={value}": group
    for group, tags in _GROUPS.items()
    for key, values in tags.items()
    for value in values.split()
}

STOREY_M = 3.0
# Values of the building tag for what has no walls along a street.
NOT_BUILDINGS = (
    "no",
    "roof",
    "canopy",
    "carport",
    "bridge",
    "underground",
    "demolished",
    "destroyed",
    "razed",
    "proposed",
)
# Where the building tag says only "yes", the first of these keys tells its use.
BUILDING_USE_KEYS = ("building:use", "amenity", "shop", "office", "tourism")

_LAND = {
    "industrial": "port",
    "aeroway": "aerodrome",
    "amenity": "school university college hospital kindergarten grave_yard prison marketplace",
    "tourism": "zoo theme_park camp_site",
    "leisure": "park garden golf_course pitch marina nature_reserve playground dog_park common stadium "
    "sports_centre recreation_ground",
    "man_made": "works wastewater_plant water_works",
    "power": "plant",
    "natural": "water wood beach scrub heath grassland wetland",
    "waterway": "riverbank dock",
    "landuse": "*",
}
# The tags that make an area land, the most telling first.
LAND_TAGS = {key: tuple(values.split()) for key, values in _LAND.items()}
# How a layer of land is drawn.
WATER = ("water", "riverbank", "dock", "basin", "reservoir", "marina")
GREEN_LAND = (
    *("park", "garden", "golf_course", "pitch", "playground", "dog_park", "common", "recreation_ground"),
    *("village_green", "grass", "allotments", "cemetery", "grave_yard", "nature_reserve", "forest", "wood"),
    *("scrub", "heath", "grassland", "meadow", "wetland"),
)
# Land that may hold most of a town's streets.
BUILT_UP_LAND = ("residential", "commercial", "retail", "industrial")

OVERPASS_SERVER = "https://overpass-api.de/api/interpreter"
SERVER_VARIABLE = "GEOTOPO_OVERPASS"
# A city such as San Francisco. The public servers are shared, and ask that more be taken from an extract.
MAX_DOWNLOAD_KM2 = 250
CACHE_DAYS = 7

# The field of an extract's streets that holds its other walkable ways. See osm/town.py.
PATHS_FIELD = "osm_paths"
