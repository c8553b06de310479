"""Train a photo locator, use it and evaluate it."""

from typing import Any

import geotopo_core as gt
from geotopo_core.defaults import ghbdbn
from geotopo_core.defaults import locator as defaults
from geotopo_core.defaults.streets import MAX_RADIUS_M
from geotopo_core.errors import GeoTopoError, Option

from ..base import LINES, ON_REQUEST, POINTS, POLYGONS, RARE, Algorithm, Group, Job, form, tr
from .photos import photo_inputs, photo_source

METHODS_HELP = (
    "'geotopo' is the most accurate. 'ghbdbn' is the photo paper's, and 'flat' the same without its "
    "hierarchy. The others are that paper's baselines: 'lmss' uses tags, 'im2gps' and 'gvr' pixels, and "
    "'mapping' both."
)
PHOTO_FIELDS = (
    form.Fields("TAG_FIELDS", "Fields with tags", "PHOTOS", optional=True).help(
        "Words with spaces, commas or semicolons between them. Blank takes a field called tags or keywords, "
        "and the photos' own keywords and captions."
    ),
    form.Field("AUTHOR_FIELD", "Field with the author", "PHOTOS", optional=True).help(
        "Keeps one person's many photos from outvoting others, and makes radii hold for new people. Blank "
        "takes a field called author, uploader, owner, photographer or user."
    ),
    form.Field("TIME_FIELD", "Field with the date or time taken", "PHOTOS", **RARE).help(
        "Blank takes a field called date, time, date_taken or the like, or the photos' own time."
    ),
)
KNOWN_PHOTOS = (
    *photo_inputs("Points, or a table with longitude and latitude. Photos without a location are left out."),
    *PHOTO_FIELDS,
)
NAMES = form.Layers("NAMES", "More place names", optional=True).help(
    "Layers with a field called name, such as a town's places and streets. The world's countries, regions "
    "and towns are built in."
)
TRAINING = (
    form.Choice(
        "FEATURES", "What to make of the pixels", defaults.FEATURES, defaults.FEATURE, advanced=True
    ).help(
        "'dinov2' recognises places, for the method 'geotopo'. 'inception' is Inception's vector, or the "
        "layer's own. 'auto' takes the first of these that it can. 'paper' is the photo paper's gradients, "
        "colours and textures. 'none' uses tags alone."
    ),
    form.Integer(
        "N_NEIGHBOURS",
        "Neighbours to average",
        defaults.N_NEIGHBOURS,
        minimum=1,
        maximum=defaults.MAX_NEIGHBOURS,
        advanced=True,
    ).help("For 'ghbdbn', 'flat' and 'mapping': the paper's m."),
    form.File("WORD_VECTORS", "Word vectors", **RARE).help(
        "For 'ghbdbn' and 'flat': a GloVe or word2vec file. Blank learns them from the collection."
    ),
    form.Choice(
        "PRESET", "Size of the belief network", ghbdbn.PRESETS, ghbdbn.PRESETS[0], advanced=True
    ).help("For 'ghbdbn' and 'flat'. 'auto' suits the collection; 'paper' is meant for a million photos."),
    form.Integer(
        "LEVELS", "Levels of regions", ghbdbn.LEVELS, minimum=2, maximum=ghbdbn.MAX_LEVELS, advanced=True
    ).help("For 'ghbdbn', counting the root."),
    form.seed(defaults.SEED),
)


def reading_options(job: Job) -> dict[str, Any]:
    fields = job.options("TAG_FIELDS", "AUTHOR_FIELD", "TIME_FIELD", "PATH_FIELD", "VECTOR_FIELDS")
    return fields | job.options("NETWORK", "DEVICE") | {"progress": job.progress}


def training_options(job: Job, methods: list[str]) -> dict[str, Any]:
    """Each method's settings are in the dialog all the time, and count only if it is chosen."""
    known = {name for method in methods for name in gt.option_names(method)}
    own = job.options("N_NEIGHBOURS", "WORD_VECTORS", "PRESET", "LEVELS")
    chosen = {name: value for name, value in own.items() if name in known}
    return reading_options(job) | job.options("FEATURES", "SEED") | chosen


class TrainLocator(Algorithm):
    TITLE = "Train photo locator"
    GROUP = Group.PHOTOS
    HELP = f"""
        Learns from the photos that have a location, so that 'Locate photos' can place those that have none.

        It learns from tags, from pixels or from both. The default method recognises a place that a training
        photo shows, and knows the world's place names. Its first run downloads the network DINOv2 (88 MB)
        from huggingface.co. It needs
        {defaults.MIN_PHOTOS} located photos ('ghbdbn' and 'flat' need more), and takes up to
        {defaults.MAX_PHOTOS:,}.

        The model file holds the location, tags and name of each training photo, but no addresses or handles.
        It holds no authors or times, unless you keep the timeline.
        """
    PARAMETERS = (
        *KNOWN_PHOTOS,
        NAMES,
        *TRAINING,
        form.Choice("METHOD", "Method", defaults.METHODS, defaults.METHOD, advanced=True).help(METHODS_HELP),
        form.Boolean("KEEP_TIMELINE", "Keep the timeline in the locator").help(
            "It can then place your other photos by their time. Anybody who has the file can find out where "
            "each photographer was, and when."
        ),
        form.OutputFile("MODEL", "Photo locator", form.MODEL_FILES).help(
            "For 'Locate photos'. Save it to a file: a temporary one is gone when QGIS closes."
        ),
        form.OutputLayer("REGIONS", "Regions", POLYGONS, **ON_REQUEST).help(
            "For 'geotopo' and 'ghbdbn': nested polygons, each with its photo count and characteristic tags."
        ),
        form.OutputFile("ONNX", "Deep belief network", "ONNX files (*.onnx)", **ON_REQUEST).help(
            "For 'ghbdbn' and 'flat': the network alone, for other tools."
        ),
        form.OutputNumber("PHOTO_COUNT", "Photos learned from"),
    )

    def execute(self, job: Job) -> dict[str, int]:
        method = job["METHOD"]
        methods_with = {"REGIONS": defaults.REGION_METHODS, "ONNX": defaults.BELIEF_NETWORK_METHODS}
        for output, methods in methods_with.items():
            if job.has(output) and method not in methods:
                message = tr(" is no output of the method '{method}'. Skip it, or choose one of: {methods}.")
                raise GeoTopoError(Option(output), message.format(method=method, methods=", ".join(methods)))
        options = training_options(job, [method])
        locator = gt.train_locator(photo_source(job), method, names=job["NAMES"], **options)
        locator.save(job.file("MODEL"), keep_timeline=job["KEEP_TIMELINE"])
        if job.has("REGIONS"):
            regions = gt.region_layer(locator.regions_)
            job.write("REGIONS", regions, qml=gt.region_style(regions))
        if job.has("ONNX"):
            locator.export_onnx(job.file("ONNX"))
        return {"PHOTO_COUNT": len(locator.rows_)}


class LocatePhotos(Algorithm):
    TITLE = "Locate photos"
    GROUP = Group.PHOTOS
    HELP = f"""
        Puts photos without a location on the map, and says how far to trust each answer.

        It goes by place names in the tags, by the same person's or camera's photos nearby in time, by a GPX
        track, and by what a locator has learned. gt_radius_m holds the true place {defaults.COVERAGE:.0%} of
        the time. Where gt_basis says 'no evidence', the point is only where the other photos tend to be.

        To correct a guess, move its point, type over gt_lon and gt_lat, or tick gt_confirmed. It is then a
        known location when you locate, train or export from that layer. Street typing uses radii of at most
        {MAX_RADIUS_M:g} m. The photo files are never changed. Place names are from GeoNames (CC BY 4.0).
        """
    PARAMETERS = (
        form.File("MODEL", "Photo locator", form.MODEL_FILES, optional=True).help(
            "From 'Train photo locator'. Without one, place names, time and the track are used alone."
        ),
        *photo_inputs("A table or a layer. Photos that have a location keep it."),
        *PHOTO_FIELDS,
        NAMES,
        form.File(
            "TRACK",
            "GPS track",
            "Tracks (*.gpx *.GPX *.kml *.kmz *.tcx *.fit *.FIT *.nmea *.log *.json *.gz)",
            optional=True,
        ).help("Photos that have a time of day are put on it."),
        form.Number(
            "CLOCK_OFFSET", "Seconds by which the camera is ahead of UTC", minimum=-1e9, decimals=0, **RARE
        ).help(
            "Blank works it out from located photos on the track, or else covers each time zone that fits."
        ),
        form.Boolean("RELOCATE", "Also guess for photos that have a location").help(
            "The output then shows the guess in place of their own location."
        ),
        form.Integer(
            "N_ALTERNATIVES",
            "Alternatives for each photo",
            defaults.N_ALTERNATIVES,
            minimum=1,
            maximum=defaults.MAX_ALTERNATIVES,
            advanced=True,
        ).help("The most places to list, with the method 'geotopo'."),
        form.OutputLayer("OUTPUT", "Located photos", POINTS).help(
            "Every photo, coloured by confidence, with gt_lon, gt_lat, gt_radius_m, gt_confidence, gt_basis, "
            "gt_confirmed, and the tags and similar photos behind the answer in gt_tags and gt_similar. "
            "gt_match is the training photo that shows the same place."
        ),
        form.OutputLayer("RADII", "Radii", POLYGONS, **ON_REQUEST).help(
            "A circle around each guess that rests on evidence."
        ),
        form.OutputLayer("ALTERNATIVES", "Alternatives", POINTS, **ON_REQUEST).help(
            "Each photo's likeliest places, with the probability that it was taken within gt_reach_m of each."
        ),
        form.OutputNumber("LOCATED_COUNT", "Photos placed by evidence"),
        form.OutputNumber("SURE_COUNT", f"Guesses within {MAX_RADIUS_M:g} m"),
        form.OutputNumber("NO_EVIDENCE_COUNT", "Photos with no evidence"),
    )

    def execute(self, job: Job) -> dict[str, int]:
        options = job.options("NAMES", "TRACK", "CLOCK_OFFSET", "RELOCATE", "N_ALTERNATIVES")
        located = gt.locate_photos(job["MODEL"], photo_source(job), **options, **reading_options(job))
        if earlier := job.replaced_layer("OUTPUT"):
            located.check_keeps_corrections(earlier)
        job.write("OUTPUT", located.layer(), qml=gt.located_style())
        if job.has("RADII"):
            job.write("RADII", located.radii(), qml=gt.radii_style())
        if job.has("ALTERNATIVES"):
            job.write("ALTERNATIVES", located.alternatives(), qml=gt.alternatives_style())
        guess = located.guess
        return {
            "LOCATED_COUNT": int(guess.informed.sum()),
            "SURE_COUNT": int((guess.radius_m <= MAX_RADIUS_M).sum()),
            "NO_EVIDENCE_COUNT": int((~guess.informed).sum()),
        }


class EvaluateLocator(Algorithm):
    TITLE = "Evaluate photo locator"
    GROUP = Group.EVALUATION
    HELP = """
        Shows how well photos of your collection can be located, and by which method.

        It hides the locations of some authors, trains on the rest, and measures the distance from each
        guess to the truth, until every author has had a turn. The report gives the errors, plots whether
        the radii keep their promise, and shows the error by photo density.

        Each method is trained once for each fold. 'ghbdbn' and 'flat' take about ten times as long as the
        others. A method that lacks its kind of input is skipped.
        """
    PARAMETERS = (
        *KNOWN_PHOTOS,
        *TRAINING,
        form.Choices("METHODS", "Methods", defaults.METHODS, defaults.COMPARED_METHODS).help(METHODS_HELP),
        form.Boolean("STUDIES", "Also study content and training size").help(
            "Tags against pixels and both, and the error with less to learn from. It takes about twice "
            "as long."
        ),
        form.Integer(
            "N_FOLDS", "Folds", defaults.N_FOLDS, minimum=2, maximum=defaults.MAX_FOLDS, advanced=True
        ).help("The authors are split into this many groups."),
        form.Integer(
            "MAX_TEST_PHOTOS",
            "Most photos to test in a fold",
            defaults.MAX_TEST_PHOTOS,
            minimum=1,
            advanced=True,
        ).help("A larger fold is sampled at random."),
        form.OutputLayer("OUTPUT", "Locator errors").help(
            "For each method, the errors, the shares within set distances and the coverage."
        ),
        form.OutputLayer("LINES", "Truth to guess", LINES, optional=True).help(
            "For the first method, a line from each photo to its guess."
        ),
        form.OutputLayer("STUDY_TABLE", "Studies", **ON_REQUEST).help("The figures behind the plots."),
        form.REPORT.help("The tables and plots."),
        form.OutputNumber("MEAN_ERROR_KM", "Mean error of the first method"),
        form.OutputNumber("MEDIAN_ERROR_KM", "Median error of the first method"),
    )

    def execute(self, job: Job) -> dict[str, float]:
        methods = job["METHODS"] or list(defaults.COMPARED_METHODS)
        options = job.options("N_FOLDS", "MAX_TEST_PHOTOS", "STUDIES") | training_options(job, methods)
        evaluation = gt.evaluate_locator(photo_source(job), methods, **options)
        for line in repr(evaluation).splitlines():
            job.progress.log(line)
        job.write("OUTPUT", evaluation.table())
        job.write("STUDY_TABLE", evaluation.studies())
        if job.has("LINES"):
            job.write("LINES", evaluation.lines(), qml=evaluation.lines_style())
        job.write_report(evaluation)
        first = next(iter(evaluation.scores.values()))
        return {"MEAN_ERROR_KM": first["mean_km"], "MEDIAN_ERROR_KM": first["median_km"]}
