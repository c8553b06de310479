"""How frontage is measured, and what the values of buildings and land mean."""

SPACING_M = 10.0
# A building further from the centreline than this does not line the street.
REACH_M = 45.0
# Land is read this far to each side: at the front of the plots, and inside them.
LAND_OFFSETS_M = (18.0, 35.0)
# Vector tiles give these heights to buildings that have none.
PLACEHOLDER_HEIGHTS_M = (3.66, 5.0)
# Nothing is taller. A larger number is a slip of the hand, or the height above the sea.
TALLEST_M = 1000.0
# From these sizes a building is a shed or a hall rather than a house, and a block or a tower.
LARGE_FOOTPRINT_M2 = 1000.0
TALL_M = 30.0

# Words are as in the table of venues. Where polygons overlap, the cover that comes first counts:
# a lawn in a campus is campus.
COVER_WORDS = {
    "campus": "university college campus education research",
    "hospital": "hospital medical health",
    "civic": "civic civil government institutional institution public library military barrack prison "
    "religious townhall",
    "school": "school kindergarten schoolyard",
    "attraction": "zoo theme-park stadium attraction aquarium fairground entertainment",
    "water": "water river riverbank lake pond reservoir basin canal bay sea ocean dock marina tidalflat",
    "park": "park garden golf-course golf cemetery grave-yard recreation-ground recreation village-green "
    "common open-space green greenspace pitch playground allotment beach dog-park nature-reserve "
    "sport-centre track",
    "industry": "industrial industry industrial-park manufacturing port harbour harbor works factory "
    "warehouse depot quarry landfill wastewater-plant plant aerodrome airport logistics",
    "railway": "railway rail",
    "retail": "retail shopping mall",
    "commercial": "commercial office business business-park office-park",
    "nature": "forest wood woodland scrub heath grassland wetland marsh saltmarsh swamp reedbed sand "
    "bare-rock scree",
    "farmland": "farm meadow orchard vineyard plant-nursery agriculture agricultural",
    "housing": "residential housing trailer-park",
    "verge": "grass flowerbed",
}
COVERS = tuple(COVER_WORDS)

BUILDING_USE_WORDS = {
    "homes": "residential house apartment detached semidetached-house terrace bungalow dormitory villa "
    "houseboat dwelling flat",
    "shops": "retail supermarket kiosk shop mall department-store restaurant",
    "offices": "office commercial bank",
    "hotels": "hotel hostel",
    "industry": "industrial warehouse factory manufacture hangar storage-tank silo depot workshop",
    "institutions": "university college hospital civic public government townhall courthouse parliament "
    "embassy library museum theatre cathedral palace school",
}
BUILDING_USES = tuple(BUILDING_USE_WORDS)
