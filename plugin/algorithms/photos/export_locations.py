import geotopo_core as gt
from geotopo_core.defaults.streets import MAX_RADIUS_M

from ...base import Algorithm, Group, Job


class ExportLocations(Algorithm):
    ID = "exportlocations"
    TITLE = "Export locations to sidecars"
    GROUP = Group.PHOTOS
    HELP = """
        Writes the locations that you confirmed or moved, and the sure guesses, beside the photos as XMP
        sidecars such as photo.jpg.xmp, which exiftool and photo managers read.

        No photo is changed. A photo that already has another program's sidecar is skipped and counted. A
        guess that you have not confirmed is marked as one, so GeoTopo never takes it for a known location.
        """

    def define(self) -> None:
        self.add_layer("PHOTOS", "Located photos", "From 'Locate photos', with your corrections.")
        self.add_number(
            "MAX_RADIUS",
            "Largest radius of a sure guess (m)",
            "0 exports only what you confirmed or moved.",
            MAX_RADIUS_M,
            minimum=0,
        )
        self.add_output_number("WRITTEN_COUNT", "Sidecars written")
        self.add_output_number("SKIPPED_COUNT", "Photos skipped")

    def execute(self, job: Job) -> dict[str, int]:
        layer = job.layer("PHOTOS")
        export = gt.export_locations(layer, max_radius=job["MAX_RADIUS"], progress=job.progress)
        return {"WRITTEN_COUNT": len(export.written), "SKIPPED_COUNT": len(export.skipped)}
