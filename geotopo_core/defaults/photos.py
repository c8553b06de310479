"""Defaults and limits of photos."""

INCEPTION_REPOSITORY = "timm/inception_v3.tv_in1k"
INCEPTION_REVISION = "393d84cc85c467d8fbc0dc81a65c04e87a32572c"  # pragma: allowlist secret (a commit)
INCEPTION_NAME = f"{INCEPTION_REPOSITORY}@{INCEPTION_REVISION[:12]}"
# pragma: allowlist nextline secret (a checksum)
INCEPTION_SHA256 = "9c452c63a67fd03a38a78c401ba12d4be0e926df63c93403de3a29f6df20fefb"
INCEPTION_FILE = INCEPTION_REPOSITORY, INCEPTION_REVISION, INCEPTION_SHA256
INCEPTION_SIDE = 299
INCEPTION_DIMENSIONS = 2048

DINOV2_REPOSITORY = "facebook/dinov2-small"
DINOV2_REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"  # pragma: allowlist secret (a commit)
DINOV2_NAME = f"{DINOV2_REPOSITORY}@{DINOV2_REVISION[:12]}"
# pragma: allowlist nextline secret (a checksum)
DINOV2_SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
DINOV2_FILE = DINOV2_REPOSITORY, DINOV2_REVISION, DINOV2_SHA256
# The columns and rows of patches in a landscape photo. A portrait has them swapped.
PATCH_GRID = (24, 18)
# A photo's patch codes are 64 bits of each attention head for each patch, head by head, then 8 bytes of which
# the first is the grid's width. The lowest third of the patches, mostly road and cars, is left out.
N_HEADS, N_PATCHES = 4, 288
PATCH_BYTES = 8 * (N_HEADS * N_PATCHES + 1)

# The default input of a user's own network: ImageNet's channel statistics and usual size in pixels.
OWN_MEAN = (0.485, 0.456, 0.406)
OWN_STD = (0.229, 0.224, 0.225)
OWN_SIDE = 224

PRECISIONS = ("auto", "float32", "float16", "int8")
PRECISION = "auto"
DEVICES = ("auto", "cpu", "gpu")
DEVICE = "auto"
# "auto" takes a lower precision only if its vectors stay this close to those of float32.
MIN_COSINE = 0.99

# A photo counts for every street within this distance, as in the street paper.
MAX_DISTANCE_M = 10.0
# A value of Inception's vector becomes a word above this size.
INCEPTION_THRESHOLD = 1.0
# With other vectors, the threshold is the size that this share of the values exceeds.
WORD_SHARE = 0.05
TYPICAL_PHOTOS = 4

MAX_PIXELS = 150_000_000
MAX_FILE_BYTES = 1_000_000_000
