from geotopo_core.errors import GeoTopoError

from ..base import Algorithm, Group, Job, form, tr
from ..setup.macos import ON_MACOS, cannot_compile, may_compile


class InstallDependencies(Algorithm):
    TITLE = "Install dependencies"
    GROUP = Group.SETUP
    COMPILES = False
    HELP = """
        Installs the Python libraries that GeoTopo needs and this QGIS lacks.

        Run it once, and again after an upgrade of QGIS. It needs the internet, a few minutes and about 1 GB
        of disk (4 GB for the GPU), but no administrator's rights.

        The libraries go into a folder in your QGIS profile. QGIS's own files stay as they are, and its numpy
        stays in use. If anything fails, nothing changes.
        """
    PARAMETERS = (
        form.Choice("PHOTOS", "Describe photos on", ["cpu", "gpu", "none"], "cpu").help(
            "'cpu' suits every computer. 'gpu' needs an NVIDIA card and its driver, and brings CUDA and "
            "cuDNN. With 'none', everything works but reading photos."
        ),
        form.Boolean("CHECK_ONLY", "Only say what is missing").help("Nothing is downloaded or installed."),
        form.Boolean("DASK", "Also install Dask", advanced=True).help(
            "For describing photos and comparing models on a cluster."
        ),
        form.OutputText("MISSING", "Libraries that are still missing"),
        form.OutputText("INSTALLED", "Libraries that were installed"),
    )

    def execute(self, job: Job) -> dict[str, str]:
        from ..setup.installer import Installer, requirements

        if job["PHOTOS"] == "gpu" and ON_MACOS:
            raise GeoTopoError(tr("There is no CUDA for macOS. Choose 'cpu'."))
        extras = [job["PHOTOS"]] * (job["PHOTOS"] in ("cpu", "gpu")) + ["dask"] * job["DASK"]
        installer = Installer(requirements(extras), job.progress)
        missing = ", ".join(installer.missing())
        job.progress.log(
            tr("Missing: {names}").format(names=missing) if missing else tr("Nothing is missing.")
        )
        if job["CHECK_ONLY"] and missing:
            return {"MISSING": missing, "INSTALLED": ""}
        installed = installer.install() if missing else []

        caveats = [] if may_compile() else [cannot_compile()]
        if job["PHOTOS"] == "gpu" and (problem := installer.gpu_problem()):
            caveats.append(tr("{problem} Photos will be described on the CPU.").format(problem=problem))
        if missing and installer.needs_restart():
            caveats.append(tr("Restart QGIS before you use GeoTopo."))
        for caveat in caveats:
            job.progress.warn(caveat)
        if not caveats:
            job.progress.log(tr("GeoTopo is ready."))
        return {"MISSING": "", "INSTALLED": ", ".join(installed)}
