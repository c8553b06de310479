"""How frontage is measured, and the classes of buildings and land."""

# The distance between the points of a street at which its frontage is measured.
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

# Heights in feet have this many units to a storey, or more. Heights in metres have about 3.
MIN_FEET_PER_STOREY = 7.0
# In feet, hardly any building is lower than this.
MIN_HEIGHT_FT = 7.5
# The median height from which the unit is feet: in a coordinate system in feet, and in any other.
MEDIAN_HEIGHTS_FT = (12.0, 22.0)
# The second holds only where most buildings are houses, with at most this perimeter.
HOUSE_PERIMETER_M = 60.0

# Where polygons overlap, the cover that comes first counts: a lawn in a campus is campus.
COVERS = (
    *("campus", "hospital", "civic", "school", "attraction", "water", "park", "industry", "railway"),
    *("retail", "commercial", "nature", "farmland", "housing", "verge"),
)
BUILDING_USES = ("homes", "shops", "offices", "hotels", "industry", "institutions")
