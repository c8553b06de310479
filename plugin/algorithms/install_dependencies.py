from ..base import Algorithm, Group
from ..job import Job
from ..translation import tr


class InstallDependencies(Algorithm):
    ID = "installdependencies"
    TITLE = "Install dependencies"
    GROUP = Group.SETUP
    COMPILES = False
    HELP = """
        Installs the Python libraries that GeoTopo needs and this QGIS lacks.

        Run it once, and again after an upgrade of QGIS. It needs the internet, a few minutes and under 1 GB
        of disk, but no administrator's rights.

        The libraries go into a folder in your QGIS profile. QGIS's own files stay as they are, and its numpy
        stays in use. If anything fails, nothing changes.
        """

    def define(self) -> None:
        self.add_choice(
            "PHOTOS",
            "Describe photos on",
            "'cpu' suits every computer. 'gpu' needs an NVIDIA card with CUDA and cuDNN. With 'none', "
            "everything works but reading photos.",
            ("cpu", "gpu", "none"),
            "cpu",
        )
        self.add_boolean("CHECK_ONLY", "Only say what is missing", "Nothing is downloaded or installed.")
        self.add_boolean(
            "DASK",
            "Also install Dask",
            "For describing photos and comparing models on a cluster.",
            advanced=True,
        )
        self.add_output_text("MISSING", "Libraries that are still missing")
        self.add_output_text("INSTALLED", "Libraries that were installed")

    def execute(self, job: Job) -> dict[str, str]:
        from ..setup.installer import Installer, requirements

        extras = [job["PHOTOS"]] * (job["PHOTOS"] in ("cpu", "gpu")) + ["dask"] * job["DASK"]
        installer = Installer(requirements(extras), job.progress)
        missing = ", ".join(installer.missing())
        job.progress.log(
            tr("Missing: {names}").format(names=missing) if missing else tr("Nothing is missing.")
        )
        if job["CHECK_ONLY"] or not missing:
            return {"MISSING": missing, "INSTALLED": ""}
        installed = installer.install()
        if installer.needs_restart():
            job.progress.warn(tr("Installed. Restart QGIS before you use GeoTopo."))
        else:
            job.progress.log(tr("Installed. GeoTopo is ready."))
        return {"MISSING": "", "INSTALLED": ", ".join(installed)}
